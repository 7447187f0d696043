package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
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

func (b buildInfo) format(output string) ([]byte, error) {
	switch output {
	case "":
		return fmt.Appendf(nil, "syncset %s, commit %.12s, %s, %s\n", b.Version, cmp.Or(b.Commit, "unknown"), b.GoVersion, b.Platform), nil
	case "json":
		text, err := json.MarshalIndent(b, "", "  ")
		return append(text, '\n'), err
	case "yaml":
		return yaml.Marshal(b)
	default:
		return nil, usagef("--output: %q is neither json nor yaml", output)
	}
}

func newVersion() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Example: `  syncset version
  syncset version -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := thisBuild().format(output)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "The format: json or yaml")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
