package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview"
)

type promoteOptions struct {
	placement, group, revision string
	timeout                    time.Duration
}

func newRolloutPromote(c connection) *cobra.Command {
	var o promoteOptions
	cmd := &cobra.Command{
		Use:   "promote SYNCSET",
		Short: "Skip the present soak or batch",
		Long: "Skip the rest of a soak, or stop waiting for the targets of the present batch, also if they have failed.\n" +
			"It covers the present content only. It never skips a review, a window, a pause or an unhealthy canary.\n\n" +
			"The exit code is 0 if something was skipped, 3 if there is nothing to promote, 4 at the timeout, and 1 on an error.",
		Example: `  syncset rollout promote shop
  syncset rollout promote shop --placement production --revision 5f0c2b7e91aa`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.timeout <= 0 {
				return usagef("--timeout must be positive, such as 1m")
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), o.timeout)
			defer cancel()
			hub, err := c.hub()
			if err != nil {
				return err
			}
			feed, err := overview.Follow(ctx, hub)
			if err != nil {
				return err
			}
			return o.run(ctx, hub.Client, feed.Hub(), args[0], cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&o.placement, "placement", "", "Only the groups of this placement")
	cmd.Flags().StringVar(&o.group, "group", "", "Only this group, as 'syncset rollout status' names it")
	cmd.Flags().StringVar(&o.revision, "revision", "", "Only if the content is still this, as 'syncset rollout status' has shown it")
	cmd.Flags().DurationVar(&o.timeout, "timeout", time.Minute, "How long to wait for the controller's answer")
	_ = cmd.RegisterFlagCompletionFunc("placement", c.completeRollouts(func(r *v1alpha1.SyncRollout) string { return r.Spec.Placement }))
	_ = cmd.RegisterFlagCompletionFunc("group", c.completeRollouts(func(r *v1alpha1.SyncRollout) string { return r.Spec.Group }))
	_ = cmd.RegisterFlagCompletionFunc("revision", c.completeRollouts(func(r *v1alpha1.SyncRollout) string { return r.Status.Revision }))
	return cmd
}

// completeRollouts offers a field of the SyncRollouts of the SyncSet that has been typed, and nothing on an error.
func (c connection) completeRollouts(field func(*v1alpha1.SyncRollout) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) (words []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var list v1alpha1.SyncRolloutList
		if hub, err := c.hub(); err == nil {
			_ = hub.Client.List(ctx, &list)
		}
		for _, record := range list.Items {
			if word := field(&record); slices.Contains(args, record.Spec.SyncSet) && word != "" && strings.HasPrefix(word, prefix) {
				words = append(words, harmless(word))
			}
		}
		slices.Sort(words)
		return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
	}
}

func (o *promoteOptions) covers(placement, group string) bool {
	return cmp.Or(o.placement, placement) == placement && cmp.Or(o.group, group) == group
}

func (o *promoteOptions) run(ctx context.Context, hub client.Client, seen overview.Hub, set string, out io.Writer) error {
	rollout, err := rolloutOf(seen, set, time.Now())
	if err != nil {
		return err
	}
	stages := slices.DeleteFunc(rollout.Stages, func(s overview.Stage) bool { return !o.covers(s.Placement, s.Group) })
	if len(stages) == 0 && o.placement+o.group != "" {
		return exitError{exitNotReady, fmt.Errorf("SyncSet %s has no such placement, or no such group under way; `syncset rollout status %[1]s` lists them", set)}
	}
	shown, err := o.promotable(seen, set)
	if err != nil {
		return err
	}
	var refusals []error
	var asked []*v1alpha1.SyncRollout
	for _, record := range shown { // all are asked for first, so that a timeout leaves none out
		if err := askPromotion(ctx, hub, record); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", rolloutName(record), err))
		} else {
			asked = append(asked, record)
		}
	}
	for _, record := range asked {
		answer, err := awaitPromotion(ctx, hub, record)
		if err != nil {
			return errors.Join(append(refusals, fmt.Errorf("%s: %w", rolloutName(record), err))...)
		}
		if what, err := skipped(record.Status, answer.Status); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", rolloutName(record), err))
		} else {
			fmt.Fprintln(out, harmless(fmt.Sprintf("%s: revision %s is promoted: %s", rolloutName(record), record.Status.Revision, what)))
		}
	}
	for _, line := range neverSkipped(rollout.Name, stages) {
		fmt.Fprintln(out, harmless(line))
	}
	if len(shown) == 0 {
		return exitError{exitNotReady, fmt.Errorf("there is nothing to promote: SyncSet %s waits for no soak and no batch", set)}
	}
	return errors.Join(refusals...)
}

// promotable returns the rollouts that have a soak or a batch to skip.
func (o *promoteOptions) promotable(seen overview.Hub, set string) (records []*v1alpha1.SyncRollout, _ error) {
	batched := map[string]bool{}
	for _, obj := range seen.SyncSets {
		for _, p := range obj.Spec.Placements {
			batched[p.Name] = batched[p.Name] || obj.Name == set && p.Rollout != nil
		}
	}
	for _, r := range seen.Rollouts {
		inBatch := batched[r.Spec.Placement] && (r.Status.Phase == v1alpha1.RolloutProgressing || r.Status.Phase == v1alpha1.RolloutStopped)
		if r.Spec.SyncSet == set && o.covers(r.Spec.Placement, r.Spec.Group) && (inBatch || r.Status.Phase == v1alpha1.RolloutSoaking) {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b *v1alpha1.SyncRollout) int { return cmp.Compare(rolloutName(a), rolloutName(b)) })
	named := slices.DeleteFunc(slices.Clone(records), func(r *v1alpha1.SyncRollout) bool { return cmp.Or(o.revision, r.Status.Revision) != r.Status.Revision })
	if len(named) == 0 && len(records) > 0 {
		return nil, fmt.Errorf("%s is at revision %s, and not at %s; %w", rolloutName(records[0]), records[0].Status.Revision, o.revision, errLookAgain)
	}
	return named, nil
}

var errLookAgain = errors.New("look at `syncset rollout status`, and promote again if you still want to")

func rolloutName(record *v1alpha1.SyncRollout) string {
	return strings.TrimSuffix(record.Spec.SyncSet+"/"+record.Spec.Placement+"/"+record.Spec.Group, "/")
}

// batchOf names the targets that have the change, and that the rollout waits for.
func batchOf(status v1alpha1.SyncRolloutStatus) (names []string) {
	for _, t := range status.Targets {
		if t.State == v1alpha1.TargetUpdating || t.State == v1alpha1.TargetFailed {
			names = append(names, t.Name)
		}
	}
	return names
}

// askPromotion writes the request only while the rollout has the content, the phase and the batch that were seen.
func askPromotion(ctx context.Context, hub client.Client, seen *v1alpha1.SyncRollout) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var live v1alpha1.SyncRollout
		if err := hub.Get(ctx, client.ObjectKeyFromObject(seen), &live); client.IgnoreNotFound(err) != nil {
			return err
		}
		was, now := seen.Status, live.Status
		if now.Revision != was.Revision || now.Phase != was.Phase || !sets.New(batchOf(was)...).HasAll(batchOf(now)...) {
			return fmt.Errorf("it has moved on meanwhile, and is not promoted; %w", errLookAgain)
		}
		patch := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
		live.Spec.Promote = was.Revision
		return hub.Patch(ctx, &live, patch)
	})
}

// awaitPromotion returns the record once the controller has taken the request out. It is empty if the rollout has ended and gone.
func awaitPromotion(ctx context.Context, hub client.Client, asked *v1alpha1.SyncRollout) (answer v1alpha1.SyncRollout, err error) {
	err = wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		answer = v1alpha1.SyncRollout{}
		err := hub.Get(ctx, client.ObjectKeyFromObject(asked), &answer)
		return answer.Spec.Promote == "", client.IgnoreNotFound(err)
	})
	if err != nil && ctx.Err() != nil {
		err = exitError{exitTimedOut, fmt.Errorf("the controller has not answered, and will promote revision %s when it can; see that it runs and that the SyncSet is valid", asked.Status.Revision)}
	}
	return answer, err
}

// skipped says what a promotion has done. The controller also takes out a request that has come too late.
func skipped(was, now v1alpha1.SyncRolloutStatus) (string, error) {
	switch batch := batchOf(was); {
	case now.Phase == "":
		return "the rollout has ended", nil
	case now.Revision != was.Revision:
		return "", fmt.Errorf("its content has changed to revision %s, which is not promoted; %w", now.Revision, errLookAgain)
	case was.Phase == v1alpha1.RolloutSoaking && now.Soak != nil && now.Soak.Promoted:
		return "the rest of its soak is skipped", nil
	case was.Phase == v1alpha1.RolloutSoaking && now.Phase == v1alpha1.RolloutComplete:
		return "its soak is over", nil
	case was.Phase != v1alpha1.RolloutSoaking && len(batch) > 0 && !sets.New(batchOf(now)...).HasAny(batch...):
		return "it no longer waits for " + someOf(batch, fewNames), nil
	}
	return "", fmt.Errorf("nothing was skipped, and it is %s now: %s", now.Phase, now.Message)
}

// neverSkipped says what waits in spite of any promotion, once for each cause and placement.
func neverSkipped(set string, stages []overview.Stage) (lines []string) {
	causes := map[overview.Obstacle]string{
		overview.ForPause: "a pause", overview.ForPlacement: "an unhealthy canary", overview.ForReview: "a review", overview.ForWindow: "a window",
	}
	type hold struct {
		placement string
		obstacle  overview.Obstacle
	}
	var holds []hold
	turns := map[hold]map[string]string{}
	for _, stage := range stages {
		for _, t := range stage.Turns {
			if w := (hold{stage.Placement, t.WaitsFor}); causes[w.obstacle] != "" {
				if turns[w] == nil {
					holds, turns[w] = append(holds, w), map[string]string{}
				}
				turns[w][t.Name] = t.Message
			}
		}
	}
	for _, w := range holds {
		names := slices.Sorted(maps.Keys(turns[w]))
		lines = append(lines, fmt.Sprintf("%s/%s: %s is never skipped, and holds %s: %s", set, w.placement, causes[w.obstacle], someOf(names, fewNames), turns[w][names[0]]))
	}
	return lines
}
