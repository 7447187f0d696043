package controllers

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

const (
	// soak is how long a group must be unchanged and healthy before a change goes on. Without it, the
	// first object of one `kubectl apply` could pass before the last has broken anything.
	soak = 2 * time.Second
	// A barrier is polled less often the longer it stays as it is, so that a stuck one costs little.
	minBarrierPoll, maxBarrierPoll = 200 * time.Millisecond, 10 * time.Second
)

// barrier is a wait for a whole group to be healthy somewhere else: before a change comes here, on the
// placement that comes first; before a copy leaves, on the targets that replace this one.
type barrier struct {
	plan.Group
	// leaving is the target that the copy would leave. It is empty for a change.
	leaving string
	// deselected is true if no placement of the group matches that target. Only what works there is then waited for.
	deselected bool
	// renamed is true if the replacement is on that same target. Only the sources that move there are then waited for.
	renamed bool
	// removal is true if the change is that a source is gone.
	removal bool
}

// clearance is the state of a barrier. It never changes.
type clearance struct {
	// obstacle names what is not healthy. Without one, the barrier is open or about to be.
	obstacle string
	open     bool
	// plans were found healthy without the sources that are gone. The barrier is open to no others.
	plans sets.Set[*plan.Plan]
	gone  sets.Set[inventory.Source]
	// since is when that, or the obstacle, was first found.
	since time.Time
}

// poll says when to look again at a barrier that has this many members. c may be nil.
func (c *clearance) poll(members int, now time.Time) time.Duration {
	wait := minBarrierPoll
	if c != nil && c.obstacle != "" {
		wait = min(max(wait, now.Sub(c.since)/20), maxBarrierPoll)
	}
	return wait + time.Duration(members)*100*time.Microsecond
}

// reconcileBarrier watches over a barrier for as long as some copy waits at it.
func (h *hub) reconcileBarrier(_ context.Context, b barrier) error {
	waiting := false
	for _, l := range h.lanes.Values() {
		waiting = waiting || l.awaiting.Has(b)
	}
	if !waiting {
		h.clearances.Delete(b)
		return nil
	}
	last, _ := h.clearances.Get(b)
	next := last
	if h.settled() {
		next = h.clear(b, last)
		h.clearances.Set(b, next)
	}
	for _, l := range h.lanes.Values() {
		for _, id := range l.awaiting.Keys(b) {
			if r, ok := l.rows.Get(id); ok && r.clearance != next {
				l.loop.AddBulk(id)
			}
		}
	}
	h.loops.barrier.Remind(b, next.poll(h.members.Len(b.Group), time.Now()))
	return nil
}

// clear returns last itself if nothing has changed.
func (h *hub) clear(b barrier, last *clearance) *clearance {
	members, gone := h.membersOf(b.Group), h.goneAt(b)
	obstacle, sure := h.obstacle(b, members, gone)
	next := &clearance{obstacle: obstacle, since: time.Now()}
	healthy := obstacle == "" && sure
	if healthy {
		next.plans, next.gone = sets.New(members...), gone
	}
	same := last != nil && last.obstacle == obstacle && (last.plans != nil) == healthy && maps.Equal(last.plans, next.plans) && last.gone.IsSuperset(next.gone)
	if same {
		next.since = last.since
	}
	if next.open = healthy && (b.leaving != "" || time.Since(next.since) >= soak); same && last.open == next.open {
		return last
	}
	return next
}

// goneAt returns the sources whose removal waits at a barrier.
func (h *hub) goneAt(b barrier) sets.Set[inventory.Source] {
	if !b.removal {
		return nil
	}
	gone := sets.New[inventory.Source]()
	for _, l := range h.lanes.Values() {
		for _, id := range l.awaiting.Keys(b) {
			if r, ok := l.rows.Get(id); ok {
				gone.Insert(r.sources...)
			}
		}
	}
	return gone
}

// obstacle names the same unhealthy copy at each call. It is not sure until each has been looked at once.
func (h *hub) obstacle(b barrier, members []*plan.Plan, gone sets.Set[inventory.Source]) (obstacle string, sure bool) {
	set, ok := h.rules.Get(b.Set)
	if !ok || set.Placement(b.Placement) == nil {
		return "", false
	}
	there := set.Placement(b.Placement)
	if b.leaving == "" {
		if there = there.Before; there == nil {
			return "", false
		}
	}
	obstacle, sure = h.lingering(set, there, gone)
	placed := len(members) == 0 && !there.Vacant(h.targets.Values())
	for _, p := range members {
		if b.renamed && !h.leavesBehind(b.leaving, p) {
			placed = true
			continue
		}
		if m := p.MemberOf(set); m != nil && m.Short && !slices.ContainsFunc(p.Outputs, func(c plan.Output) bool { return c.Set == set && c.Via&there.Bit != 0 }) {
			obstacle = max(obstacle, fmt.Sprintf("%s has no target in placement %s", p.Source, there.Name))
		}
		for _, claim := range p.Outputs {
			l, ok := h.lanes.Get(claim.Target)
			if !ok || claim.Set != set || claim.Via&there.Bit == 0 || (claim.Target == b.leaving) != b.renamed {
				continue
			}
			placed = true
			r, ok := l.rows.Get(claim.ID)
			switch behind := !ok || r.pending || r.digest != digestOf(l.want(claim.ID)); {
			case behind && !l.warm.Load():
				sure = false
			case behind:
				obstacle = max(obstacle, fmt.Sprintf("%s is %s on %s", claim.ID, v1alpha1.Progressing, claim.Target))
			case r.health == v1alpha1.Healthy && r.current, (b.deselected || b.renamed) && h.noLoss(b.leaving, p, r):
			default:
				obstacle = max(obstacle, fmt.Sprintf("%s is %s on %s", claim.ID, healthOf(r), claim.Target))
			}
		}
	}
	if !placed {
		return fmt.Sprintf("placement %s has no target for it", there.Name), true
	}
	return obstacle, sure
}

// leavesBehind reports whether a source has a copy on the target that is no longer wanted.
func (h *hub) leavesBehind(target string, p *plan.Plan) bool {
	l, ok := h.lanes.Get(target)
	return ok && slices.ContainsFunc(l.copiesOf.Keys(p.Source), func(id inventory.ID) bool { return l.want(id) == nil })
}

// lingering names a source that is gone, and that a placement has yet to do without.
func (h *hub) lingering(set *plan.Set, there *plan.Placement, gone sets.Set[inventory.Source]) (obstacle string, sure bool) {
	if len(gone) == 0 {
		return "", true
	}
	sure = true
	for _, t := range h.targets.Values() {
		l, ok := h.lanes.Get(t.Name)
		if !ok || there.Weigh(t).Repels() != "" {
			continue
		}
		if !l.warm.Load() {
			sure = false
		} else if reason := l.blind(set.Brings); reason != "" && there.Count == 0 { // with a count, it may never have been chosen
			obstacle = max(obstacle, fmt.Sprintf("the copies on %s cannot be seen: %s", t.Name, reason))
		}
		for source := range gone {
			for _, id := range l.copiesOf.Keys(source) {
				if c, ok := l.copies.Objects.Get(id); ok && c.Marked && !c.Terminating && slices.Contains(c.SyncSets, set.Name) && l.want(id) == nil {
					obstacle = max(obstacle, fmt.Sprintf("%s is still on %s", id, t.Name))
				}
			}
		}
	}
	return obstacle, sure
}

func healthOf(r *result) v1alpha1.Health {
	if r.health == v1alpha1.Healthy && !r.current {
		return v1alpha1.Progressing
	}
	return r.health
}

// noLoss reports whether a source that is unhealthy elsewhere has no copy on the target, or one that is no better.
func (h *hub) noLoss(target string, p *plan.Plan, elsewhere *result) bool {
	l, ok := h.lanes.Get(target)
	if !ok {
		return false
	}
	arrived := elsewhere.copy != nil && elsewhere.copy.Digest == elsewhere.digest && elsewhere.health != v1alpha1.Unreachable
	for _, id := range l.copiesOf.Keys(p.Source) {
		if c, ok := l.copies.Objects.Get(id); ok && (!arrived || c.verdict.Health.Severity() < elsewhere.health.Severity()) {
			return false
		}
	}
	return true
}
