package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

type pruneOptions struct {
	confirm          bool
	targets, syncSet []string
	reasons          []string
}

var holdReasons = []string{
	string(v1alpha1.HoldDeselected), string(v1alpha1.HoldNothingSelected), string(v1alpha1.HoldSourcesVanished),
	string(v1alpha1.HoldSyncSetMissing), string(v1alpha1.HoldNotReviewed),
}

func newPrune(c connection) *cobra.Command {
	var o pruneOptions
	cmd := &cobra.Command{
		Use:   "prune [TARGET...]",
		Short: "List the removals that await confirmation, or confirm them",
		Long: "List the copies whose removal looks like an accident and is held. With --confirm, exactly the\n" +
			"listed copies are deleted, each only if it is still unwanted. Later holds need a new confirmation.",
		Example: `  syncset prune
  syncset prune eu-1 --syncset shop --reason Deselected --confirm`,
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, reason := range o.reasons {
				if !slices.Contains(holdReasons, reason) {
					return usagef("there is no hold %q; use one of %s", reason, strings.Join(holdReasons, ", "))
				}
			}
			hub, err := c.hub()
			if err != nil {
				return err
			}
			o.targets = args
			return o.run(cmd.Context(), hub.Client, cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&o.confirm, "confirm", false, "Let the listed copies be deleted")
	cmd.Flags().StringSliceVar(&o.syncSet, "syncset", nil, "Only the holds of these SyncSets")
	cmd.Flags().StringSliceVar(&o.reasons, "reason", nil, "Only the holds with these reasons")
	_ = cmd.RegisterFlagCompletionFunc("reason", cobra.FixedCompletions(holdReasons, cobra.ShellCompDirectiveNoFileComp))
	cmd.ValidArgsFunction = c.completeTargets
	_ = cmd.RegisterFlagCompletionFunc("syncset", c.completeSyncSets)
	return cmd
}

func (o *pruneOptions) run(ctx context.Context, hub client.Client, out io.Writer) error {
	inventories, err := o.inventories(ctx, hub)
	if err != nil {
		return err
	}
	held, unlisted := map[string][]types.UID{}, 0
	rows := [][]span{cellsIn(inkBold, "TARGET", "OBJECT", "REASON", "SYNCSET")}
	for _, inventory := range inventories {
		for _, hold := range inventory.Status.Holds {
			if len(o.syncSet) > 0 && !slices.Contains(o.syncSet, hold.SyncSet) || len(o.reasons) > 0 && !slices.Contains(o.reasons, string(hold.Reason)) {
				continue
			}
			unlisted += int(hold.Count) - len(hold.Copies)
			for _, c := range hold.Copies {
				rows = append(rows, []span{{text: inventory.Name}, {text: c.Object}, {text: string(hold.Reason)}, {text: hold.SyncSet}})
				held[inventory.Name] = append(held[inventory.Name], c.UID)
			}
		}
	}
	listed := len(rows) - 1
	if listed > 0 {
		var s screen
		s.table(rows)
		if _, err := io.WriteString(out, s.String()); err != nil {
			return err
		}
	}

	switch {
	case listed == 0:
		fmt.Fprintln(out, "No removal awaits confirmation.")
	case !o.confirm:
		fmt.Fprintf(out, "\nHeld: %d. Undo what caused that to keep them, or add --confirm to delete them.\n", listed)
	default:
		for target, uids := range held {
			if err := confirm(ctx, hub, target, uids); err != nil {
				return fmt.Errorf("confirming on %s: %w", target, err)
			}
		}
		fmt.Fprintf(out, "\nConfirmed: %d.\n", listed)
	}
	if unlisted > 0 {
		fmt.Fprintf(out, "%d more are held, and are listed once these are gone.\n", unlisted)
	}
	return nil
}

func (o *pruneOptions) inventories(ctx context.Context, hub client.Client) ([]v1alpha1.Inventory, error) {
	var list v1alpha1.InventoryList
	if err := hub.List(ctx, &list); err != nil {
		return nil, err
	}
	for _, name := range o.targets {
		if !slices.ContainsFunc(list.Items, func(i v1alpha1.Inventory) bool { return i.Name == name }) {
			return nil, fmt.Errorf("there is no target %q; `kubectl get inventories` lists them", name)
		}
	}
	return slices.DeleteFunc(list.Items, func(i v1alpha1.Inventory) bool {
		return len(o.targets) > 0 && !slices.Contains(o.targets, i.Name)
	}), nil
}

func confirm(ctx context.Context, hub client.Client, target string, uids []types.UID) error {
	return editInventory(ctx, hub, target, func(spec *v1alpha1.InventorySpec) {
		spec.Confirmed = slices.Compact(slices.Sorted(slices.Values(append(spec.Confirmed, uids...))))
	})
}
