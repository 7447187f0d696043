package controllers

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/plan"
)

const (
	// soak is how long a group must be unchanged and healthy before a change goes on. Without it, the
	// first object of one `kubectl apply` could pass before the last has broken anything.
	soak        = 2 * time.Second
	barrierPoll = 200 * time.Millisecond
)

// barrier is a wait for a whole group to be healthy somewhere else: before a change comes here, on the
// placement that comes first; before a copy leaves, on the targets that replace this one.
type barrier struct {
	plan.Group
	// leaving is the target that the copy would leave. It is empty for a change.
	leaving string
	// deselected is true if no placement of the group matches that target. Only what works there is then waited for.
	deselected bool
}

// clearance is the state of a barrier. It never changes.
type clearance struct {
	// obstacle names what is not healthy. Without one, the barrier is open or about to be.
	obstacle string
	open     bool
	// plans were found healthy at since. The barrier is open to no other.
	plans sets.Set[*plan.Plan]
	since time.Time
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
	h.loops.barrier.Remind(b, barrierPoll+time.Duration(h.members.Len(b.Group))*100*time.Microsecond)
	return nil
}

// clear returns last itself if nothing has changed.
func (h *hub) clear(b barrier, last *clearance) *clearance {
	members := h.membersOf(b.Group)
	obstacle, sure := h.obstacle(b, members)
	next := &clearance{obstacle: obstacle}
	if obstacle == "" && sure {
		next.plans, next.since = sets.New(members...), time.Now()
		if last != nil && last.plans != nil && maps.Equal(last.plans, next.plans) {
			next.since = last.since
		}
		next.open = b.leaving != "" || time.Since(next.since) >= soak
	}
	if last != nil && last.obstacle == next.obstacle && last.open == next.open && last.since.Equal(next.since) {
		return last
	}
	return next
}

// obstacle names the same unhealthy copy at each call. It is not sure until each has been looked at once.
func (h *hub) obstacle(b barrier, members []*plan.Plan) (obstacle string, sure bool) {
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
	sure, placed := true, len(members) == 0
	for _, p := range members {
		if m := p.MemberOf(set); m != nil && m.Short && !slices.ContainsFunc(p.Claims, func(c plan.Claim) bool { return c.Set == set && c.Via&there.Bit != 0 }) {
			obstacle = max(obstacle, fmt.Sprintf("%s has no target in placement %s", p.Source, there.Name))
		}
		for _, claim := range p.Claims {
			l, ok := h.lanes.Get(claim.Target)
			if !ok || claim.Set != set || claim.Via&there.Bit == 0 || claim.Target == b.leaving {
				continue
			}
			placed = true
			r, ok := l.rows.Get(claim.ID)
			switch behind := !ok || r.pending || r.digest != digestOf(l.want(claim.ID)); {
			case behind && !l.warm.Load():
				sure = false
			case behind:
				obstacle = max(obstacle, fmt.Sprintf("%s is %s on %s", claim.ID, v1alpha1.Progressing, claim.Target))
			case r.health == v1alpha1.Healthy && r.current, b.deselected && h.noLoss(b.leaving, p, r):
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
