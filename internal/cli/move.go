package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
)

type moveOptions struct {
	v1alpha1.Move
	placement, group string
	timeout          time.Duration
}

func newMove(c connection) *cobra.Command {
	var o moveOptions
	cmd := &cobra.Command{
		Use:   "move SYNCSET --from TARGET",
		Short: "Move a SyncSet's groups off a target",
		Long: "Choose another target for the groups that a placement with a count has put on one. The old copies\n" +
			"stay until their whole group is healthy on the new target. No data is copied, so the old copy of a\n" +
			"StatefulSet or a custom resource stays until `syncset prune --confirm`.",
		Example: `  syncset move shop --from eu-1
  syncset move shop --from eu-1 --to eu-2 --group checkout`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			hub, err := c.hub()
			if err != nil {
				return err
			}
			return o.run(cmd.Context(), hub.Client, args[0], cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&o.From, "from", "", "The target to leave")
	cmd.Flags().StringVar(&o.To, "to", "", "The target to go to; by default, the one with the fewest groups")
	cmd.Flags().StringVar(&o.placement, "placement", "", "Only the groups of this placement")
	cmd.Flags().StringVar(&o.group, "group", "", "Only this group, as 'kubectl get syncchoices' names it")
	cmd.Flags().DurationVar(&o.timeout, "timeout", time.Minute, "How long to wait for the controller's answer")
	_ = cmd.MarkFlagRequired("from")
	cmd.ValidArgsFunction = firstArgument(c.completeSyncSets)
	_ = cmd.RegisterFlagCompletionFunc("from", c.completeTargets)
	_ = cmd.RegisterFlagCompletionFunc("to", c.completeTargets)
	return cmd
}

func (o *moveOptions) run(ctx context.Context, hub client.Client, set string, out io.Writer) error {
	var list v1alpha1.SyncChoiceList
	if err := hub.List(ctx, &list); err != nil {
		return err
	}
	choices := slices.DeleteFunc(list.Items, func(c v1alpha1.SyncChoice) bool {
		return c.Spec.SyncSet != set || !slices.Contains(c.Status.Targets, o.From) ||
			cmp.Or(o.placement, c.Spec.Placement) != c.Spec.Placement || cmp.Or(o.group, c.Spec.Group) != c.Spec.Group
	})
	if len(choices) == 0 {
		return fmt.Errorf("SyncSet %s has no such group on %s; only a placement with a count has groups to move, and `kubectl get syncchoices` lists them", set, o.From)
	}
	for i := range choices { // all are asked for first, so that a timeout leaves none out
		choice := &choices[i]
		patch := client.MergeFrom(choice.DeepCopy())
		choice.Spec.Move = o.DeepCopy()
		if err := hub.Patch(ctx, choice, patch); err != nil {
			return fmt.Errorf("%s: %w", groupName(choice), err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	var refusals []error
	for i := range choices {
		choice, name := &choices[i], groupName(&choices[i])
		if err := awaitAnswer(ctx, hub, choice); err != nil {
			return errors.Join(append(refusals, fmt.Errorf("%s: %w", name, err))...)
		}
		if choice.Status.Refusal != "" {
			refusals = append(refusals, fmt.Errorf("%s stays: %s", name, choice.Status.Refusal))
		} else {
			fmt.Fprintf(out, "%s moves from %s, and is now placed on %s\n", name, o.From, strings.Join(choice.Status.Targets, ", "))
		}
	}
	if len(refusals) < len(choices) && guardsData(ctx, hub, set) {
		fmt.Fprintf(out, "old copies that may hold data will be held on %s; %s\n", o.From, prune.Hint(o.From, v1alpha1.HoldDeselected, set))
	}
	return errors.Join(refusals...)
}

// guardsData reports whether a move may leave copies of a SyncSet that await confirmation.
func guardsData(ctx context.Context, hub client.Client, name string) bool {
	var set v1alpha1.SyncSet
	if err := hub.Get(ctx, client.ObjectKey{Name: name}, &set); err != nil {
		return true
	}
	return set.Spec.PruneGuard != v1alpha1.PruneGuardDisabled &&
		slices.ContainsFunc(plan.Compile(&set).TargetKinds(), func(kind schema.GroupVersionKind) bool { return prune.MayHoldData(kind.GroupKind()) })
}

func groupName(choice *v1alpha1.SyncChoice) string {
	return printers.EscapeTerminal(strings.TrimSuffix(choice.Spec.SyncSet+"/"+choice.Spec.Placement+"/"+choice.Spec.Group, "/"))
}

// awaitAnswer leaves the controller's answer in choice.
func awaitAnswer(ctx context.Context, hub client.Client, choice *v1alpha1.SyncChoice) error {
	err := wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		key := client.ObjectKeyFromObject(choice)
		*choice = v1alpha1.SyncChoice{}
		err := hub.Get(ctx, key, choice)
		return choice.Spec.Move == nil, err
	})
	if err != nil && ctx.Err() != nil {
		return errors.New("the controller has not answered, and will make the move when it can; see that it runs and that the SyncSet is valid and not suspended")
	}
	return err
}
