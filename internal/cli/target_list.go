package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview"
)

// listedTarget is a row of `target list`. Its JSON is a promise.
type listedTarget struct {
	overview.Target
	Way               string          `json:"way"`
	Namespaces        []string        `json:"namespaces,omitempty"`
	Labels            labels.Set      `json:"labels,omitempty"`
	ClusterID         string          `json:"clusterID,omitempty"`
	KubernetesVersion string          `json:"kubernetesVersion,omitempty"`
	Git               string          `json:"git,omitempty"`
	Copies            v1alpha1.Counts `json:"copies"`
}

func newTargetList(c connection) *cobra.Command {
	var (
		format   outputFormat
		selector string
	)
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the targets, with their state and their copies",
		Example: `  syncset target list
  syncset target list -l region=eu -o name`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			matching, err := labels.Parse(selector)
			if err != nil {
				return usagef("--selector: %w", err)
			}
			feed, err := c.followHub(cmd.Context())
			if err != nil {
				return err
			}
			targets := listTargets(feed.Hub(), matching)
			if len(targets) == 0 && !format.structured() {
				cmd.PrintErrln("No target found; `syncset target add` registers one.")
				return nil
			}
			return format.print(map[string]any{"targets": targets}, cmd.OutOrStdout(), func(s *screen) {
				if format.name != "name" {
					s.targets(targets)
					return
				}
				for _, t := range targets {
					s.line(span{text: t.Name})
				}
			})
		},
	}
	format.register(cmd, "json", "yaml", "wide", "name")
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "Only the targets that match this label selector")
	return cmd
}

func listTargets(hub overview.Hub, selector labels.Selector) []listedTarget {
	targets := []listedTarget{}
	for _, t := range overview.Of(hub, overview.Scope{}).Targets {
		obj := hub.SyncTargets[slices.IndexFunc(hub.SyncTargets, func(obj *v1alpha1.SyncTarget) bool { return obj.Name == t.Name })]
		row := listedTarget{Target: t, Way: "Kubeconfig", Namespaces: obj.Spec.Namespaces, Labels: obj.Labels, ClusterID: obj.Status.ClusterID, KubernetesVersion: obj.Status.KubernetesVersion}
		if obj.Spec.Agent != nil {
			row.Way = "Agent"
		}
		if obj.Spec.Git != nil {
			row.Git = string(obj.Spec.Git.Mode)
		}
		if i := slices.IndexFunc(hub.Inventories, func(i *v1alpha1.Inventory) bool { return i.Name == t.Name }); i >= 0 {
			row.Copies = hub.Inventories[i].Status.Counts
		}
		if selector.Matches(row.Labels) {
			targets = append(targets, row)
		}
	}
	return targets
}

func (s *screen) targets(targets []listedTarget) {
	rows := [][]span{cellsIn(inkBold, "NAME", "STATUS", "MODE", "HEALTHY", "GIT", "VERSION", "WAY", "LABELS")}
	if s.wide {
		rows[0] = append(rows[0], cellsIn(inkBold, "CLUSTER", "MESSAGE")...)
	}
	for _, t := range targets {
		row := slices.Concat(cellsIn("", t.Name), []span{readinessSpan(t.Readiness)}, cellsIn("", t.Mode),
			[]span{plainSpan("%d/%d", t.Copies.Healthy, t.Copies.Total)}, cellsIn("", t.Git, t.KubernetesVersion, t.Way, t.Labels.String()))
		if s.wide {
			row = append(row, cellsIn("", t.ClusterID, t.Message)...)
		}
		rows = append(rows, row)
	}
	s.table(rows)
}
