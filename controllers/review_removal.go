package controllers

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// proposeRemoval lets the evidence decide, as it would about the copy itself, and says why the file is still there.
func (v *visit) proposeRemoval(ctx context.Context) (hold string, err error) {
	if !v.hub.settled() {
		v.comeBack(v.loop.Postpone)
		return "", nil
	}
	file := cmp.Or(v.gate.file, v.gate.sealed)
	c := standIn(file)
	if v.result.copy != nil {
		c.UID, c.Born = v.result.copy.UID, v.result.copy.Born
	}
	evidence := v.evidence(ctx, c)
	evidence.Reviewed = true
	decision := v.decide(c, evidence)
	v.note(decision, c)
	switch decision.Action {
	case prune.Delete, prune.Release:
		v.ledger.Proposed.Set(v.id, review.ProposedChange{SyncSets: file.SyncSets, Reason: decision.Reason})
		return "its removal is " + v.gate.awaiting(v.name, file.SyncSets), nil
	case prune.Wait, prune.Retry:
		return decision.Reason, loop.ErrRetry
	default:
		v.ledger.Proposed.Delete(v.id)
		return decision.Reason, nil
	}
}

// standIn is the copy that a file stands for.
func standIn(file *inventory.Entry) *apply.Copy {
	return &apply.Copy{
		Marks:  apply.Marks{Source: file.Source, SyncSets: file.SyncSets, Prune: file.Policy.Prune},
		Marked: true, UID: types.UID("file:" + inventory.Source{ID: file.ID()}.Ref()),
	}
}

// weigh adds git's word to the evidence about a copy that has no file.
func (g *gate) weigh(id inventory.ID, e prune.Case) prune.Case {
	switch {
	case g.withdrawn && e.Orphaned(): // the merged proposal was to release it, before its SyncSet came back
		return prune.Case{Marked: e.Marked, Prune: inventory.PruneDisabled, Withdrawn: true}
	case g.withdrawn:
		return prune.Case{Marked: e.Marked, Prune: e.Prune, Withdrawn: true}
	case !g.Whole || g.closed != "":
		e.Hold = "not pruned: " + cmp.Or(g.closed, "git: "+g.Message)
	case g.Removed(id):
		e.Confirmed = true
	default:
		e.Unreviewed = true
	}
	return e
}
