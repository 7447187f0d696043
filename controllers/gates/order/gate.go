// Package order is the gate that lets objects reach one target in turn: those of a release in its order, and those of
// a SyncSet after the SyncSets that it depends on. Those in turn leave only after it. A workload that restarts
// for its configuration comes after that.
package order

import (
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// Gate gives a ticket to a copy that has a turn to wait for, and holds it until the Judge has answered that.
// It comes after the approval, so that a review sees a whole release at once.
type Gate struct {
	Rules *state.Rules
	Plans *state.Plans
}

var unanswered = problem.New(v1alpha1.ReasonAwaitingTurn, "its turn is being worked out").Public()

// Admit holds a change until its turn has come. A repair is no change.
func (g *Gate) Admit(a *state.Attempt, next *plan.Item) *plan.Item {
	if next == nil || next.Entry == nil || next.Set == nil || !next.Hold.IsZero() || !hasTurn(next) || a.Outside(a.ID) {
		return next
	}
	if why := a.Standstill(); !why.IsZero() { // no turn comes there
		return state.Held(next, why)
	}
	digest := next.Entry.Digest()
	if c := a.Result.Copy; a.Memory.Ordered != digest && (c == nil || c.Digest != digest) {
		if obstacle := await(a, state.Ticket{Set: next.Set.Name, Digest: digest}); !obstacle.IsZero() {
			held := state.Delayed(next, obstacle)
			held.Awaited = true
			return held
		}
	}
	a.Memory.Ordered, a.Result.Ticket = digest, nil
	return next
}

func hasTurn(item *plan.Item) bool {
	release := item.Rule.Release
	return item.Restarts || dependsOn(item) || release != nil && release.Waits(release.Members[item.Plan.Source.ID])
}

// dependsOn is false for a copy that SyncSets share, since it may be a part of what it would wait for.
func dependsOn(item *plan.Item) bool {
	return len(item.Set.Spec.DependsOn) > 0 && len(item.SyncSets) == 1
}

func await(a *state.Attempt, ticket state.Ticket) (obstacle problem.Problem) {
	a.Result.Ticket = &ticket
	obstacle, answered := a.TurnOf(a.ID, ticket)
	if !answered {
		a.Unsure = true
		return unanswered
	}
	return obstacle
}

// AdmitRemoval keeps the copies of a SyncSet that leaves the target for as long as one that depends on it is there,
// and what a revision drops for as long as the objects that may replace it are kept out.
func (g *Gate) AdmitRemoval(a *state.Attempt, c *apply.Copy, evidence prune.Case, d prune.Decision) prune.Decision {
	if d.Action != prune.Delete || evidence.Reviewed || len(c.SyncSets) != 1 {
		return d
	}
	name := c.SyncSets[0]
	needed := g.Rules.AnySet(func(set *plan.Set) bool { return set.DependsOn(name) })
	var meanwhile prune.Decision
	switch {
	case needed && !g.stays(a.Cluster, name):
		meanwhile = prune.Decision{Action: prune.Hold, Why: await(a, state.Ticket{Set: name})}
	case g.droppedInTurn(name, c.Source) && g.stays(a.Cluster, name):
		meanwhile = prune.Decision{Action: prune.Wait, Why: await(a, state.Ticket{Set: name, DroppedBy: c.Source.Bundle})}
	}
	if meanwhile.Why.IsZero() {
		return d
	}
	return meanwhile
}

// droppedInTurn reports whether a source has left its Bundle, whose objects may have to wait for hooks or dependencies.
func (g *Gate) droppedInTurn(name string, source inventory.Source) bool {
	set, ok := g.Rules.Sets.Get(name)
	if !ok {
		return false
	}
	release := set.Release(source.Bundle)
	return release != nil && release.Members[source.ID] == nil && (len(set.Spec.DependsOn) > 0 || release.Waits(bundle.Dropped))
}

// stays reports whether a SyncSet still wants something on the target, so that a removal is only a part of its upgrade.
func (g *Gate) stays(c *state.Cluster, name string) bool {
	set, ok := g.Rules.Sets.Get(name)
	if t := c.Target(); !ok || t == nil || !set.Places(t) {
		return false
	}
	return slices.ContainsFunc(g.Plans.BySet.Keys(set), func(source inventory.Source) bool {
		p, _ := g.Plans.Get(source)
		return state.IsOn(p, c.Name)
	})
}
