// Package suspension is the gate that holds what its owners cannot speak for: all of a suspended target, and
// a copy that is shared with a SyncSet which is invalid, or has yet to be planned.
package suspension

import (
	"cmp"
	"slices"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
)

// Gate comes after the approval, since it holds approved entries too.
type Gate struct {
	Rules *state.Rules
	Plans *state.Plans
}

// Admit implements state.Gate.
func (g *Gate) Admit(a *state.Attempt, next *plan.Item) *plan.Item {
	if next == nil || next.Entry == nil {
		return next
	}
	item := *next
	if c := a.Result.Copy; c != nil && a.GitMode() != v1alpha1.GitReview && item.Set != nil {
		g.keepSilentSets(a, &item, c)
	}
	item.Hold = cmp.Or(a.Standstill(), item.Hold)
	return &item
}

// keepSilentSets leaves a set's name on a shared copy for as long as that set cannot speak for itself.
func (g *Gate) keepSilentSets(a *state.Attempt, item *plan.Item, c *state.Copy) {
	for _, name := range c.SyncSets {
		set, ok := g.Rules.Sets.Get(name)
		unplanned := ok && g.Plans.Defers(name) && !slices.Contains(item.SyncSets, name)
		if !unplanned && (!ok || set.Err == nil || set.Deleting()) {
			continue
		}
		if unplanned {
			a.Queue.Remind(a.ID, time.Second)
		}
		if item.Share(set, false); set.Compare(item.Set) < 0 && c.Digest != item.Entry.Digest() {
			why := problem.New("Unplanned", "is still being planned")
			if set.Err != nil {
				why = state.Private(problem.Of(state.ReasonInvalidSpec, set.Err)).Within("is invalid: ")
			}
			item.Hold = cmp.Or(item.Hold, why.Within("SyncSet "+name+", which is older and shares it, "))
		}
	}
}
