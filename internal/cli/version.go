package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// A release sets these with -ldflags. Otherwise what Go recorded is used.
var releaseVersion, releaseCommit string

type buildInfo struct {
	Version   string `json:"version"`
	Commit    string `json:"commit,omitempty"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

func thisBuild() buildInfo {
	b := buildInfo{Version: releaseVersion, Commit: releaseCommit, GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if recorded, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, recorded.Main.Version)
		for _, setting := range recorded.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = cmp.Or(b.Commit, setting.Value)
			}
		}
	}
	b.Version = cmp.Or(b.Version, "(devel)")
	return b
}

func newVersion() *cobra.Command {
	var format outputFormat
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Example: `  syncset version
  syncset version -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b := thisBuild()
			return format.print(b, cmd.OutOrStdout(), func(s *screen) {
				s.line(plainSpan("syncset %s, commit %.12s, %s, %s", b.Version, cmp.Or(b.Commit, "unknown"), b.GoVersion, b.Platform))
			})
		},
	}
	format.register(cmd, "json", "yaml")
	return cmd
}
