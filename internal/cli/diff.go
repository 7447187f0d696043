package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/preview"
	"syncset.dev/syncset/internal/infra/tenant"
)

// The exit codes of `kubectl diff`.
const (
	exitDiffers    = 1
	exitDiffFailed = 2
)

type diffOptions struct {
	preview.DiffOptions
	files  previewFlags
	format outputFormat
	shards knownShards
}

func newDiff(c connection) *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff -f FILE...",
		Short: "Preview what applying files to the hub would do on every target",
		Long: "Show what would be created, changed, adopted and pruned on each target if the files were applied to\n" +
			"the hub. Only reads and dry runs are sent, and a Secret's values are masked. The result is where things\n" +
			"would settle: a review, a canary, a batch, a pause or a closed window may delay it.\n\n" +
			"It exits with 0 if nothing would change, 1 if something would, and 2 on an error.",
		Example: `  syncset diff -f syncset.yaml
  syncset diff -n shop -f overlays/prod
  syncset diff -f app.yaml -o json | jq '.targets[].differences[] | select(.action == "prune")'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch report, err := o.run(cmd, args, c); {
			case err != nil:
				return exitError{exitDiffFailed, err}
			case report.Failed():
				return exitError{exitDiffFailed, errors.New("some targets could not be compared, or would not take an object; the output says why")}
			case len(report.Targets) > 0:
				return exitError{code: exitDiffers}
			}
			return nil
		},
	}
	o.registerAccess(cmd)
	o.files.register(cmd)
	o.format.register(cmd, "json", "yaml", "name")
	cmd.Flags().StringVar(&o.FieldManager, "field-manager", "", "Who would apply the files on the server's side; by default, whoever applied each object last")
	return cmd
}

// registerAccess adds the flags that say how the hub and its targets are asked.
func (o *diffOptions) registerAccess(cmd *cobra.Command) {
	o.shards.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.HubID, "hub-id", "", "The controller's --hub-id, if it has one")
	addExecFlags(cmd, &o.Exec)
	flags.DurationVar(&o.Patience, "connect-timeout", 10*time.Second, "How long the hub and each target have for their first answer")
}

func (o *diffOptions) run(cmd *cobra.Command, args []string, c connection) (*preview.Report, error) {
	namespace, _, _ := c.ToRawKubeConfigLoader().Namespace() // hub words a bad kubeconfig better
	files, err := o.files.read(cmd, args, namespace)
	if err != nil {
		return nil, err
	}
	return o.compare(cmd, c, files)
}

// compare prints what the files would change.
func (o *diffOptions) compare(cmd *cobra.Command, c connection, files preview.Files) (*preview.Report, error) {
	hub, err := c.hub()
	if err != nil {
		return nil, err
	}
	trust := o.shards.trust(hub.Config.Host)
	report, err := preview.Diff(tenant.WithTrust(cmd.Context(), trust.allows), hub.Config, files, o.DiffOptions)
	if err != nil {
		return nil, trust.explain(err)
	}
	printWarnings(cmd, report.Warnings)
	return report, o.format.print(report, cmd.OutOrStdout(), func(s *screen) {
		for _, target := range report.Targets {
			o.show(s, target)
		}
	})
}

var diffInks = map[byte]ink{'+': inks[v1alpha1.Healthy], '-': inks[v1alpha1.Failed], '@': inkFaint}

func (o *diffOptions) show(s *screen, target preview.TargetReport) {
	heading := func(ink ink, format string, args ...any) {
		s.line(span{target.Name + ": " + fmt.Sprintf(format, args...), ink})
	}
	if target.Error != "" {
		heading(inks[v1alpha1.Failed], "not compared: %s", target.Error)
	} else if target.Review {
		heading(inks[v1alpha1.Held], "its changes are proposed in git first")
	}
	for _, d := range target.Differences {
		heading(inkBold, "%s", strings.TrimSuffix(fmt.Sprintf("%s %s: %s", d.Action, d.Object, d.Reason), ": "))
		if o.format.name == "name" {
			continue
		}
		for line := range strings.Lines(d.Diff) {
			s.line(span{strings.TrimSuffix(line, "\n"), diffInks[line[0]]})
		}
	}
}
