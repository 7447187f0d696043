// Package window is the gate that lets changes and removals reach a target only within its windows.
package window

import (
	"time"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/core/window"
)

// Gate comes after the approval, so that a change is proposed at any time, and a merged one waits too.
type Gate struct {
	Now func() time.Time
}

// Admit holds a change while the target is closed. A missing copy counts as one: the repair gate knows whether it was there.
func (g *Gate) Admit(a *state.Attempt, next *plan.Item) *plan.Item {
	if next == nil || next.Entry == nil || !next.Hold.IsZero() {
		return next
	}
	if c := a.Result.Copy; c != nil && c.Digest == next.Entry.Digest() {
		return next
	}
	if why := g.await(a); !why.IsZero() {
		return state.Delayed(next, why)
	}
	return next
}

// AdmitRemoval holds a deletion or a release while the target is closed. A proposal and orphaning disturb nothing there.
func (g *Gate) AdmitRemoval(a *state.Attempt, _ *apply.Copy, evidence prune.Case, d prune.Decision) prune.Decision {
	if d.Action < prune.Release || evidence.Reviewed || evidence.Orphaned() {
		return d
	}
	if why := g.await(a); !why.IsZero() {
		return prune.Decision{Action: prune.Hold, Why: why.Within("its removal waits: "), Waiting: true}
	}
	return d
}

// await says why the target is closed, if it is, and comes back when it opens.
func (g *Gate) await(a *state.Attempt) problem.Problem {
	now := g.Now()
	why, until := a.Closed(now)
	if a.Result.Until = until; !until.IsZero() {
		a.Queue.Remind(a.ID, window.Recheck(now, until))
	}
	return why
}
