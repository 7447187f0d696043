// Package repair is the gate that keeps a copy as it was last given, while its change or its removal waits at another.
// The hub no longer has that content, so this package remembers it, and stores it where a wait can be foreseen.
package repair

import (
	"cmp"
	"context"
	"slices"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// repairAgain is when a copy whose removal waits gets another try at a repair.
const repairAgain = 10 * time.Second

// Gate comes after the gates that make an item wait.
type Gate struct {
	Hub   apply.Hub
	API   *state.API
	Plans *state.Plans
	Store *Store
}

// Admit puts what the copy was last given in the place of an item that waits. A copy whose removal waits has no
// item, so it gets that content for one attempt whenever it has changed. A Job or a Pod is never run again.
func (g *Gate) Admit(a *state.Attempt, next *plan.Item) *plan.Item {
	given, c := &a.Memory.Given, a.Result.Copy
	waits, leaves := next != nil && next.Waiting, next == nil && given.Leaving && given.Unrepaired == nil && !a.Suspended()
	if !waits && !leaves || state.RunsOnce(a.ID) || a.Outside(a.ID) || c != nil && !c.Marked {
		return next
	}
	if c != nil && c.Terminating && (leaves || c.Digest != given.Digest) { // we may have pruned it
		return next
	}
	entry := g.recall(a, next)
	switch {
	case leaves && (entry == nil || g.converged(a, entry)):
		return nil
	case leaves:
		a.Kept = &state.Kept{}
		return state.ItemOf(entry)
	case entry == nil:
		a.Kept = &state.Kept{Waiting: next, Lost: true}
		return next
	}
	a.Kept = &state.Kept{Waiting: next}
	kept := *next
	kept.Entry, kept.Hold, kept.Waiting, kept.Awaited, kept.Status = entry, problem.Problem{}, false, false, ""
	return &kept
}

func (g *Gate) converged(a *state.Attempt, entry *inventory.Entry) bool {
	return a.Result.Copy != nil && g.Hub.Converged(entry, &a.Result.Copy.Copy, a.Memory.Memory)
}

// recall returns the entry that the copy was last given, or nil. next, which may be nil, says how drift is treated now.
func (g *Gate) recall(a *state.Attempt, next *plan.Item) *inventory.Entry {
	given, c := &a.Memory.Given, a.Result.Copy
	if c != nil && c.Digest != given.Digest {
		*given = state.Given{Digest: c.Digest, First: &c.Copy, Leaving: given.Leaving}
	}
	if given.Entry == nil && c != nil {
		given.Entry = g.rendered(c, next)
	}
	if given.Entry == nil {
		given.Entry = g.Store.Get(plan.Place{Target: a.Name, ID: a.ID}, given.Digest)
	}
	if given.Entry == nil {
		return nil
	}
	entry := *given.Entry
	given.Digest = entry.Digest()
	if next != nil {
		entry.Policy.ReportDrift, entry.Policy.Ignore = next.Entry.Policy.ReportDrift, next.Entry.Policy.Ignore
	}
	if entry.Policy.Adopt, entry.Policy.Recreate = false, false; c != nil {
		entry.Source, entry.SyncSets, entry.Policy.Prune = c.Source, c.SyncSets, c.Prune
	}
	return &entry
}

// rendered looks for a copy's content in what is rendered now: for this target, or for the one that it moves to.
func (g *Gate) rendered(c *state.Copy, next *plan.Item) *inventory.Entry {
	if state.DigestOf(next) == c.Digest {
		return next.Entry
	}
	p, _ := g.Plans.Get(c.Source)
	for _, o := range cmp.Or(p, &plan.Plan{}).Outputs {
		if o.Entry != nil && o.Entry.Digest() == c.Digest {
			return o.Entry
		}
	}
	return nil
}

// Finish reports the wait behind a repair, and remembers what the copy has been given.
func (g *Gate) Finish(_ context.Context, a *state.Attempt) error {
	switch kept, desired := a.Kept, a.Desired; {
	case kept == nil && a.Result.Unwanted:
		g.leave(a)
	case kept == nil:
		g.note(a, desired)
	case kept.Waiting == nil:
		g.resume(a, desired.Entry)
	default:
		g.report(a, kept, desired)
	}
	return nil
}

// note is for a copy that waits for nothing, or is gone.
func (g *Gate) note(a *state.Attempt, desired *plan.Item) {
	place, c := plan.Place{Target: a.Name, ID: a.ID}, a.Result.Copy
	switch a.Memory.Given.Leaving, a.Memory.Given.Unrepaired = false, nil; {
	case desired == nil && a.Endpoint() != nil && a.Recorded.Load() && a.Sees(a.ID.GroupKind()):
		g.Store.Forget(place)
	case desired == nil:
	case state.RunsOnce(a.ID):
		a.Result.Waiting = desired.Waiting && a.Result.Health == v1alpha1.Held
	case c == nil && a.Review != nil && a.Review.Removed(a.ID):
		a.Memory.Given = state.Given{}
		g.Store.Forget(place)
	case c == nil, desired.Entry == nil || !c.Marked || c.Digest != desired.Entry.Digest():
	default:
		a.Memory.Given = state.Given{Entry: desired.Entry, Digest: c.Digest}
		if mayWait(a, desired) {
			g.Store.Keep(place, desired.Entry)
		} else if desired.Hold.IsZero() { // another hold may hide a wait, as before git has been read
			g.Store.Forget(place)
		}
	}
}

// mayWait reports whether the item's next change is likely to wait. Any copy can be moved or put under Review, and its content is stored only then.
func mayWait(a *state.Attempt, item *plan.Item) bool {
	if t := a.Target(); t != nil && len(t.Spec.Windows) > 0 {
		return true
	}
	if item.Set == nil || a.GitMode() == v1alpha1.GitReview { // git has what was approved
		return false
	}
	p := item.Set.Earliest(item.Via)
	return item.Set.Spec.Paused || p != nil && p.Gated()
}

// report is for a copy whose change waits.
func (g *Gate) report(a *state.Attempt, kept *state.Kept, desired *plan.Item) {
	r, next := &a.Result, kept.Waiting
	if !kept.Lost && !next.Awaited { // an order within one target is soon through
		g.Store.Keep(plan.Place{Target: a.Name, ID: a.ID}, a.Memory.Given.Entry)
	}
	if a.Review == nil {
		r.Digest = next.Entry.Digest()
	}
	if r.Copy != nil && r.Copy.Carries(next.Entry) {
		return // it lacks nothing
	}
	switch r.Current, r.Waiting = false, true; {
	case r.Pending, r.Health.Severity() > v1alpha1.Held.Severity():
	case kept.Lost:
		g.reportLoss(a, desired.Hold)
	case desired.Hold.IsZero():
		a.SayHeld(next)
	default:
		a.SayHeld(desired)
	}
}

// reportLoss says what has become of a copy that cannot be repaired, if anything.
func (g *Gate) reportLoss(a *state.Attempt, hold problem.Problem) {
	given, c, what := a.Memory.Given, a.Result.Copy, ""
	switch {
	case c == nil && (given.Digest != "" || g.viewed(a)):
		what = "it is missing"
	case c != nil && given.First != nil && c.Changed(given.First):
		what = "someone has changed it"
	default:
		return
	}
	a.Warn(v1alpha1.Degraded, problem.New("CannotRepair", "%s, and the hub lacks the content that it was last given; %s", what, hold.Message).
		WithHint("let the change through on <target>, or revert it in <source>"))
}

// viewed reports whether the source's view tells of a copy on the target.
func (g *Gate) viewed(a *state.Attempt) bool {
	item := a.Kept.Waiting
	stored := g.API.View(item.Plan.Source)
	view := state.ViewOn(stored, a.Name)
	if item.Rule.Passive || view == nil || stored.Status.SourceUID != item.Plan.UID || a.HasCopyOf(item.Plan.Source) { // the last has another name
		return false
	}
	a.Memory.Given.Digest = view.Digest // the view is about to forget it
	return view.Digest != ""
}

// leave is for a copy that gc has looked at.
func (g *Gate) leave(a *state.Attempt) {
	given, c, place := &a.Memory.Given, a.Result.Copy, plan.Place{Target: a.Name, ID: a.ID}
	unrepaired := given.Unrepaired
	if given.Unrepaired = nil; a.Result.Pending && !a.Result.Waiting || a.Result.Health == v1alpha1.Unreachable {
		return
	}
	if c != nil && a.Memory.Removed == c.ResourceVersion {
		*given = state.Given{}
		g.Store.Forget(place)
		return
	}
	given.Leaving = c != nil && c.Marked && !c.Terminating && !state.RunsOnce(a.ID) && (a.Review == nil || a.Review.File == nil) &&
		(a.Result.Waiting || neededByWaiting(a))
	if !given.Leaving {
		return
	}
	a.Result.Waiting = true
	entry := g.recall(a, nil)
	if entry == nil {
		g.reportLoss(a, a.Result.Problem)
		return
	}
	switch g.Store.Keep(place, given.Entry); {
	case g.converged(a, entry):
	case unrepaired == nil:
		a.Queue.AddBulk(a.ID)
	default:
		if a.Queue.Remind(a.ID, repairAgain); unrepaired.Health.Severity() > a.Result.Health.Severity() {
			a.Result.Finding = *unrepaired
		}
	}
}

// neededByWaiting reports whether an unwanted copy stays for one that is kept as it was, unless git has taken it back.
func neededByWaiting(a *state.Attempt) bool {
	return (a.Review == nil || a.Review.Read && !a.Review.Removed(a.ID)) && slices.ContainsFunc(a.ReferrersOf(a.ID), func(id inventory.ID) bool {
		r, ok := a.Results.Get(id)
		return ok && r.Waiting && id != a.ID && r.Ticket == nil
	})
}

// resume follows the repair of a copy whose removal waits. Its result stays that of the wait, and gc has the next look.
func (g *Gate) resume(a *state.Attempt, entry *inventory.Entry) {
	given, c, found := &a.Memory.Given, a.Result.Copy, a.Result.Finding
	if last, ok := a.Results.Get(a.ID); ok {
		a.Result = *last
		a.Result.Copy = c
	}
	switch {
	case g.converged(a, entry):
	case c != nil:
		given.Unrepaired = &found
	case found.Health == v1alpha1.Progressing, found.Health == v1alpha1.Unreachable:
		return
	default: // it cannot be put back, and was on its way out anyway
		given.Leaving = false
	}
	a.Queue.AddBulk(a.ID)
}
