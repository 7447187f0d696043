package controllers

import (
	"fmt"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
)

// pass reports whether a barrier is open to a plan, which is nil for a source that has none.
// Otherwise the copy waits at it, and pass says for what, if that is known yet.
func (v *visit) pass(b barrier, p *plan.Plan) (obstacle string, open bool) {
	c, _ := v.hub.clearances.Get(b)
	if c != nil && c.open && (c.plans.Has(p) || b.removal && c.gone.Has(v.result.copy.Source)) {
		return "", true
	}
	v.result.awaits, v.result.clearance = new(b), c
	if c == nil || c.obstacle == "" {
		v.undetermined = true
		return "its health is being checked", false
	}
	if set, ok := v.hub.rules.Get(b.Set); ok && set.Mixes(b.Group) {
		return "the copies of some tenant are not healthy there yet", false
	}
	return c.obstacle, false
}

// inTurn holds a change until the placements that come first have had it. A repair is no change.
func (v *visit) inTurn(want *plan.Item) *plan.Item {
	if want == nil || want.Entry == nil || want.Hold != "" {
		return want
	}
	p, digest := want.Set.Earliest(want.Via), want.Entry.Digest()
	file, _ := v.ledger.Files.Get(v.id)
	if c := v.result.copy; p == nil || p.Before == nil || c != nil && c.Digest == digest || want.Entry.Equal(file.Entry) {
		v.memory.released = digest
	}
	if v.memory.released == digest {
		return want
	}
	if obstacle, open := v.pass(barrier{Group: p.GroupOf(want.Plan.Source)}, want.Plan); open {
		v.memory.released = digest
	} else {
		want.Hold = fmt.Sprintf("waiting for placement %s: %s", p.After, obstacle)
	}
	return want
}

// decide weighs the evidence, and then lets a copy go only once its group is healthy elsewhere.
func (v *visit) decide(c *apply.Copy, evidence prune.Case) prune.Decision {
	decision := prune.Decide(evidence)
	t, ok := v.hub.targets.Get(v.name)
	if decision.Action < prune.Release && !v.movesFirst(decision) || !ok || evidence.Orphaned() || evidence.TargetDeleted || evidence.Withdrawn || len(c.SyncSets) == 0 {
		return decision
	}
	p, _ := v.hub.rendered.Get(c.Source)
	if p != nil && p.Undecided() { // the evidence saw a choice that the plan has yet to, so its barriers are unknown
		return prune.Decision{Action: prune.Wait, Reason: prune.ErrBehind.Error()}
	}
	if p != nil && !slices.ContainsFunc(p.Outputs, func(c plan.Output) bool { return c.Target == v.name }) {
		for _, m := range p.Members {
			if reason := m.Retains(v.name); reason != "" {
				v.result.retained = true
				return prune.Decision{Action: prune.Hold, Reason: reason}
			}
		}
	}
	if v.gate != nil && v.memory.mayLeave && v.memory.leftFor == p { // a proposal stands while it is reviewed
		return decision
	}
	for _, b := range v.barriers(c, p, t) {
		if obstacle, open := v.pass(b, p); !open && b.renamed {
			return prune.Decision{Action: prune.Hold, Reason: "it leaves once its group is healthy elsewhere: " + obstacle +
				"; delete it on the target if it is in the way of its replacement"}
		} else if !open && b.leaving != "" {
			return prune.Decision{Action: prune.Hold, Reason: "it leaves once its group is healthy elsewhere: " + obstacle}
		} else if !open {
			return prune.Decision{Action: prune.Hold, Reason: "its removal is rolled out in turn: " + obstacle}
		}
	}
	v.memory.mayLeave, v.memory.leftFor = true, p
	return decision
}

// movesFirst reports whether a copy that awaits confirmation has a replacement that has yet to turn healthy.
// Nobody is asked to delete data before then.
func (v *visit) movesFirst(decision prune.Decision) bool {
	d, _ := v.dropOf(v.id)
	listed := func(hold v1alpha1.Hold) bool {
		return slices.ContainsFunc(hold.Copies, func(c v1alpha1.HeldCopy) bool { return c.UID == v.result.uid })
	}
	return decision.Latch == v1alpha1.HoldDeselected && d.Cause == prune.Replaced && !v.memory.mayLeave && !slices.ContainsFunc(v.record().Status.Holds, listed)
}

// barriers returns what the removal of a copy waits for. p is the plan of its source, or nil.
func (v *visit) barriers(c *apply.Copy, p *plan.Plan, t *plan.Target) []barrier {
	var moved, deselected []barrier
	if p == nil {
		for _, name := range c.SyncSets {
			if set, ok := v.hub.rules.Get(name); ok && !set.Deleting() {
				if here := set.Earliest(set.Matching(t)); here != nil && here.Before != nil {
					moved = append(moved, barrier{Group: here.GroupOf(c.Source), removal: true})
				}
			}
		}
		return moved
	}
	for _, m := range p.Members {
		var elsewhere uint32
		for _, claim := range p.Outputs {
			if claim.Set == m.Set && claim.Target != v.name {
				elsewhere |= claim.Via
			} else if claim.Set == m.Set {
				if d, _ := v.dropOf(v.id); d.Cause != prune.Replaced && !slices.Contains(c.SyncSets, m.Set.Name) {
					return nil // that is another SyncSet's copy of the source
				}
				return []barrier{{Group: m.Set.Earliest(claim.Via).GroupOf(c.Source), leaving: v.name, renamed: true}}
			}
		}
		for _, there := range m.Set.Placements {
			switch b := (barrier{Group: there.GroupOf(c.Source), leaving: v.name}); {
			case elsewhere != 0 && m.Set.Matching(t) == 0 && there.Vacant(v.hub.targets.Values()):
				deselected = append(deselected, b) // it may be this copy's placement, with a misspelt selector
			case elsewhere&there.Bit == 0:
			case m.Set.Matching(t)&there.Bit != 0:
				moved = append(moved, b)
			default:
				b.deselected = true
				deselected = append(deselected, b)
			}
		}
	}
	if len(moved) > 0 {
		return moved
	}
	return deselected
}

// settleWait keeps a hold out of the reports until it is known to be one, so that a restart is no news.
func (v *visit) settleWait() {
	if r := &v.result; v.undetermined && r.health == v1alpha1.Held {
		r.health, r.pending = v1alpha1.Progressing, true
	}
}
