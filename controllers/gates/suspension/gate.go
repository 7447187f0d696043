// Package suspension is the gate that holds what its owners cannot speak for: all of a suspended target, and
// a copy that an invalid SyncSet shares.
package suspension

import (
	"cmp"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
)

// Gate comes last, since it holds approved entries too.
type Gate struct{ Rules *state.Rules }

// Admit implements state.Gate.
func (g *Gate) Admit(a *state.Attempt, next *plan.Item) *plan.Item {
	if next == nil || next.Entry == nil {
		return next
	}
	item := *next
	if c := a.Result.Copy; c != nil && a.GitMode() != v1alpha1.GitReview {
		g.keepInvalidSets(&item, c)
	}
	item.Hold = cmp.Or(a.Standstill(), item.Hold)
	return &item
}

// keepInvalidSets leaves a set's name on a shared copy for as long as that set is invalid.
func (g *Gate) keepInvalidSets(item *plan.Item, c *state.Copy) {
	for _, name := range c.SyncSets {
		set, ok := g.Rules.Sets.Get(name)
		if !ok || set.Err == nil || set.Deleting() {
			continue
		}
		if item.Share(set, false); set.Compare(item.Set) < 0 && c.Digest != item.Entry.Digest() {
			invalid := state.Private(problem.Of(state.ReasonInvalidSpec, set.Err))
			item.Hold = cmp.Or(item.Hold, invalid.Within("SyncSet "+name+", which is older and shares it, is invalid: "))
		}
	}
}
