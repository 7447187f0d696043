// Package rollout is the gate that lets a change reach the placements in their order and their targets in batches,
// and lets a copy leave only once its replacement is healthy.
package rollout

import (
	"cmp"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// Gate holds a copy until the step that it waits for is open.
type Gate struct {
	Rules *state.Rules
	Plans *state.Plans
	Judge *Judge
}

// Admit holds a change until the placements that come first have had it, and its batch has come. A repair is no change.
func (g *Gate) Admit(a *state.Attempt, next *plan.Item) *plan.Item {
	if next == nil || next.Entry == nil || !next.Hold.IsZero() {
		return next
	}
	p, digest := next.Set.Earliest(next.Via), next.Entry.Digest()
	file, _ := a.Git.Files.Get(a.ID)
	passed := a.Memory.Released == digest || next.Entry.Equal(file.Entry) && !mayLinger(a)
	switch c := a.Result.Copy; {
	case c != nil && c.Digest == digest:
	case passed && (!next.Set.Spec.Paused || a.Memory.Given.Digest == digest || a.GitMode() == v1alpha1.GitReview): // a proposal stands
	case next.Set.Spec.Paused:
		return state.Delayed(next, paused(next.Set))
	case p != nil && p.Gated():
		if why := g.pass(a, state.RolloutStep{Group: p.GroupOf(next.Plan.Source)}, next.Plan.Source, next.Plan); !why.IsZero() {
			return state.Delayed(next, why)
		}
		if mayLinger(a) {
			return next
		}
	}
	a.Memory.Released = digest
	return next
}

// mayLinger reports whether what passes may yet wait for a window. It must pass again then, since the canary may have failed meanwhile.
func mayLinger(a *state.Attempt) bool {
	t := a.Target()
	return t != nil && len(t.Spec.Windows) > 0 && state.GitModeOf(t) != v1alpha1.GitReview
}

func paused(set *plan.Set) problem.Problem {
	return problem.New("Paused", "the rollout of SyncSet %s is paused", set.Name).WithHint("run `syncset rollout resume %s`", set.Name).
		Summarized("the provider has paused the rollout")
}

// pass says why a step is not open to a plan, which is nil for a source that has none. The copy then waits for it.
func (g *Gate) pass(a *state.Attempt, step state.RolloutStep, source inventory.Source, p *plan.Plan) problem.Problem {
	s := g.Judge.stateOf(a, step)
	seen := s != nil && (s.Plans.Has(p) || step.Removal && s.Gone.Has(source))
	if seen && s.Admits(a.Name) {
		return problem.Problem{}
	}
	a.Result.Awaits, a.Result.StepState = new(step), s
	set, known := g.Rules.Sets.Get(step.Set)
	switch {
	case seen && !s.Delay.IsZero():
		return s.Delay
	case s == nil || s.Obstacle == "" || !known:
		a.Unsure = true
		return problem.New("AwaitingPlacement", "its turn is being worked out").Public()
	case set.Mixes(step.Group):
		return waitsFor(set, step, "the copies of some tenant are not healthy there yet")
	}
	return waitsFor(set, step, s.Obstacle)
}

func waitsFor(set *plan.Set, step state.RolloutStep, obstacle string) problem.Problem {
	switch {
	case step.Removal:
		return problem.New("AwaitingPlacement", "its removal is rolled out in turn: %s", obstacle)
	case step.Leaving == "":
		return problem.New("AwaitingPlacement", "waiting for placement %s: %s", cmp.Or(set.Placement(step.Placement), &plan.Placement{}).After, obstacle).Public()
	}
	why := problem.New("AwaitingReplacement", "it leaves once its group is healthy elsewhere: %s", obstacle)
	if step.Renamed {
		return why.WithHint("if it is in the way of its replacement, delete it with <delete copy>")
	}
	return why
}

// AdmitRemoval lets a copy go only once its group is healthy elsewhere.
func (g *Gate) AdmitRemoval(a *state.Attempt, c *apply.Copy, evidence prune.Case, d prune.Decision) prune.Decision {
	t := a.Target()
	if d.Action < prune.Release && !movesFirst(a, d) || t == nil || evidence.Orphaned() || evidence.TargetDeleted || evidence.Withdrawn || len(c.SyncSets) == 0 {
		return d
	}
	p, _ := g.Plans.Get(c.Source)
	// The steps follow from the plan, which may lack a choice that the evidence saw, or want the copy back since.
	if p != nil && p.Undecided() || a.Rendered(a.ID) != nil {
		return prune.Decision{Action: prune.Wait, Why: problem.Of("Behind", prune.ErrBehind)}
	}
	if p != nil && !state.IsOn(p, a.Name) {
		for _, m := range p.Members {
			if why := m.Retains(a.Name); !why.IsZero() {
				a.Result.Retained = true
				return prune.Decision{Action: prune.Hold, Why: state.Private(why), Waiting: true}
			}
		}
	}
	if a.Review != nil && a.Memory.MayLeave && a.Memory.LeftFor == p { // a proposal stands while it is reviewed
		return d
	}
	for _, name := range c.SyncSets {
		if set, ok := g.Rules.Sets.Get(name); ok && set.Spec.Paused && !set.Deleting() {
			return prune.Decision{Action: prune.Hold, Why: paused(set), Waiting: true}
		}
	}
	if a.Memory.MayLeave && a.Memory.LeftFor == nil && p == nil && !mayLinger(a) { // a removal that has had its turn needs no other to be tried again
		return d
	}
	for _, step := range append(g.obstructedFirst(g.replacements(a, c, p, t)), g.removals(c, p, t)...) {
		if why := g.pass(a, step, c.Source, p); !why.IsZero() {
			// One that was moved on its own target may be in its replacement's way, and is then deleted by hand.
			return prune.Decision{Action: prune.Hold, Why: why, Waiting: !step.Renamed}
		}
	}
	a.Memory.MayLeave, a.Memory.LeftFor = true, p
	return d
}

// obstructedFirst lets a copy go on waiting for the step that holds it, though those before it are no longer judged.
func (g *Gate) obstructedFirst(steps []state.RolloutStep) []state.RolloutStep {
	if i := slices.IndexFunc(steps, func(step state.RolloutStep) bool { s, ok := g.Judge.Steps.Get(step); return ok && s.Obstacle != "" }); i > 0 {
		steps[0], steps[i] = steps[i], steps[0]
	}
	return steps
}

// movesFirst reports whether a copy that awaits confirmation has a replacement that has yet to turn healthy.
// Nobody is asked to delete data before then.
func movesFirst(a *state.Attempt, d prune.Decision) bool {
	drop, _ := a.DropOf(a.ID)
	listed := func(hold v1alpha1.Hold) bool {
		return slices.ContainsFunc(hold.Copies, func(c v1alpha1.HeldCopy) bool { return c.UID == a.Result.UID })
	}
	return d.Hold == v1alpha1.HoldDeselected && drop.Cause == prune.Replaced && !a.Memory.MayLeave && !slices.ContainsFunc(a.Inventory().Status.Holds, listed)
}

// removals returns a copy's turns in the sets that have lost its source. p is the plan of that, or nil.
func (g *Gate) removals(c *apply.Copy, p *plan.Plan, t *plan.Target) (steps []state.RolloutStep) {
	for _, name := range c.SyncSets {
		if set, ok := g.Rules.Sets.Get(name); ok && hasLost(set, p) {
			if here := set.Earliest(set.Matching(t)); here != nil && (here.Rollout != nil || here.Before != nil && p == nil && !set.Deleting()) {
				steps = append(steps, state.RolloutStep{Group: here.GroupOf(c.Source), Removal: true})
			}
		}
	}
	return steps
}

// hasLost reports whether a set no longer selects the source of a plan, which is nil if none does.
func hasLost(set *plan.Set, p *plan.Plan) bool { return p == nil || p.MemberOf(set) == nil }

// replacements returns what must be healthy before a copy leaves. p is the plan of its source, or nil.
func (g *Gate) replacements(a *state.Attempt, c *apply.Copy, p *plan.Plan, t *plan.Target) []state.RolloutStep {
	if p == nil {
		return nil
	}
	var moved, deselected []state.RolloutStep
	for _, m := range p.Members {
		var elsewhere uint32
		for _, o := range p.Outputs {
			if o.Set == m.Set && o.Target != a.Name {
				elsewhere |= o.Via
			} else if o.Set == m.Set {
				if drop, _ := a.DropOf(a.ID); drop.Cause != prune.Replaced && !slices.Contains(c.SyncSets, m.Set.Name) {
					return nil // that is another SyncSet's copy of the source
				}
				return []state.RolloutStep{{Group: m.Set.Earliest(o.Via).GroupOf(c.Source), Leaving: a.Name, Renamed: true}}
			}
		}
		for _, there := range m.Set.Placements {
			switch step := (state.RolloutStep{Group: there.GroupOf(c.Source), Leaving: a.Name}); {
			case elsewhere != 0 && m.Set.Matching(t) == 0 && there.Vacant(g.Rules.Targets.Values()):
				deselected = append(deselected, step) // it may be this copy's placement, with a misspelt selector
			case elsewhere&there.Bit == 0:
			case m.Set.Matching(t)&there.Bit != 0:
				moved = append(moved, step)
			default:
				step.Deselected = true
				deselected = append(deselected, step)
			}
		}
	}
	if len(moved) > 0 {
		return moved
	}
	return deselected
}
