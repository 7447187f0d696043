package approval

import (
	"cmp"
	"context"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// proposeRemoval lets the evidence decide, as it would about the copy itself, and says why the file is still there.
func (g *Gate) proposeRemoval(ctx context.Context, a *state.Attempt) (hold problem.Problem, err error) {
	file := cmp.Or(a.Review.File, a.Review.Sealed)
	c := state.StandIn(file)
	if !a.MayRemove(c) {
		a.ComeBack(a.Queue.Postpone)
		return hold, nil
	}
	if a.Result.Copy != nil {
		c.UID, c.Born = a.Result.Copy.UID, a.Result.Copy.Born
	}
	switch d := g.Decide(ctx, a, c); d.Action {
	case prune.Delete, prune.Release:
		a.Git.Proposed.Set(a.ID, review.ProposedChange{SyncSets: file.SyncSets, Reason: d.Why.Error()})
		return state.Private(awaiting(a, file.SyncSets)).Within("its removal is "), nil
	case prune.Wait, prune.Retry:
		return d.Why, loop.ErrRetry
	default:
		a.Git.Proposed.Delete(a.ID)
		return d.Why, nil
	}
}

// Weigh adds git's word to the evidence about a copy that has no file.
func (*Gate) Weigh(a *state.Attempt, c *apply.Copy, e prune.Case) prune.Case {
	switch r := a.Review; {
	case r == nil, e.Reviewed:
	case len(c.SyncSets) == 0 && state.IsNamespace(a.ID): // one that was made for its contents has no file
	case r.Withdrawn && e.Orphaned(): // the merged proposal was to release it, before its SyncSet came back
		return prune.Case{Marked: e.Marked, Prune: inventory.PruneDisabled, Withdrawn: true}
	case r.Withdrawn:
		return prune.Case{Marked: e.Marked, Prune: e.Prune, Withdrawn: true}
	case !r.Whole || !r.Closed.IsZero():
		e.Hold = cmp.Or(r.Closed, fromGit(r.State)).Within("not pruned: ")
	case r.Removed(a.ID):
		e.Confirmed = true
	default:
		e.Unreviewed = true
	}
	return e
}

// mirrorAbsence removes the file of an object that has neither an entry nor a copy.
func (g *Gate) mirrorAbsence(a *state.Attempt) {
	if _, filed := a.Git.Files.Get(a.ID); !filed || a.GitMode() != v1alpha1.GitMirror {
		return
	}
	if !a.Planned() || g.Plans.Deferred.Len() > 0 || !a.Recorded.Load() || !a.Sees(a.ID.GroupKind()) {
		a.Queue.Remind(a.ID, time.Second)
		return
	}
	a.Git.Proposed.Set(a.ID, review.ProposedChange{Reason: "no SyncSet wants it here"})
}
