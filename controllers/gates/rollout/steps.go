package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

const (
	// soak is how long a group must be unchanged and healthy before a change goes on. Without it, the
	// first object of one `kubectl apply` could pass before the last has broken anything.
	soak = 2 * time.Second
	// A step is polled less often the longer it stays as it is, so that a stuck one costs little.
	minPoll, maxPoll = 200 * time.Millisecond, 10 * time.Second
)

// Judge opens and closes the steps, by the results on the targets.
type Judge struct {
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Steps    state.Steps
	Progress *state.Progress
	Queue    loop.Loop[state.RolloutStep]

	waiting state.Checkpoints[state.RolloutStep]
}

// Reconcile watches over a step for as long as some copy waits for it.
func (j *Judge) Reconcile(_ context.Context, step state.RolloutStep) error {
	if !slices.ContainsFunc(j.Clusters.Values(), func(c *state.Cluster) bool { return c.Results.Awaiting.Has(step) }) {
		j.Steps.Delete(step)
		j.waiting.Forget(step)
		return nil
	}
	s, _ := j.Steps.Get(step)
	delay := state.Recheck / 2
	if j.waiting.Reached(step, j.Progress.PlannedOf(j.Rules, step.Set)) && !j.Plans.Defers(step.Set) {
		s = j.judge(step, s, time.Now())
		j.Steps.Set(step, s)
		delay = poll(s, j.Plans.ByGroup.Len(step.Group), time.Now())
	}
	for _, c := range j.Clusters.Values() {
		for _, id := range c.Results.Awaiting.Keys(step) {
			if r, ok := c.Results.Get(id); ok && r.StepState != s {
				c.Queue.AddBulk(id)
			}
		}
	}
	j.Queue.Remind(step, delay)
	return nil
}

// poll says when to look again at a step that has this many members.
func poll(s *state.StepState, members int, now time.Time) time.Duration {
	delay := minPoll
	if s.Obstacle != "" {
		delay = min(max(delay, now.Sub(s.Since)/20), maxPoll)
	}
	return delay + time.Duration(members)*100*time.Microsecond
}

// judge returns last itself if nothing has changed.
func (j *Judge) judge(step state.RolloutStep, last *state.StepState, now time.Time) *state.StepState {
	members, gone := j.Plans.MembersOf(step.Group), j.goneAt(step)
	obstacle, sure := j.obstacle(step, members, gone)
	next := &state.StepState{Obstacle: obstacle, Since: now}
	healthy := obstacle == "" && sure
	if healthy {
		next.Plans, next.Gone = sets.New(members...), gone
	}
	same := last != nil && last.Obstacle == obstacle && (last.Plans != nil) == healthy && maps.Equal(last.Plans, next.Plans) && last.Gone.IsSuperset(next.Gone)
	if same {
		next.Since = last.Since
	}
	if next.Open = healthy && (step.Leaving != "" || now.Sub(next.Since) >= soak); same && last.Open == next.Open {
		return last
	}
	return next
}

// goneAt returns the sources whose removal waits for a step.
func (j *Judge) goneAt(step state.RolloutStep) sets.Set[inventory.Source] {
	if !step.Removal {
		return nil
	}
	gone := sets.New[inventory.Source]()
	for _, c := range j.Clusters.Values() {
		for _, id := range c.Results.Awaiting.Keys(step) {
			if r, ok := c.Results.Get(id); ok {
				gone.Insert(r.Sources...)
			}
		}
	}
	return gone
}

// obstacle names the same unhealthy copy at each call. It is not sure until each has been looked at once.
func (j *Judge) obstacle(step state.RolloutStep, members []*plan.Plan, gone sets.Set[inventory.Source]) (obstacle string, sure bool) {
	set, ok := j.Rules.Sets.Get(step.Set)
	if !ok || set.Placement(step.Placement) == nil {
		return "", false
	}
	there := set.Placement(step.Placement)
	if step.Leaving == "" {
		if there = there.Before; there == nil {
			return "", false
		}
	}
	obstacle, sure = j.lingering(set, there, gone)
	placed := len(members) == 0 && !there.Vacant(j.Rules.Targets.Values())
	from, _ := j.Clusters.Get(step.Leaving)
	for _, p := range members {
		if step.Renamed && !leavesBehind(from, p) {
			placed = true
			continue
		}
		goesThere := func(o plan.Output) bool { return o.Set == set && o.Via&there.Bit != 0 }
		if m := p.MemberOf(set); m != nil && m.Short && !slices.ContainsFunc(p.Outputs, goesThere) {
			obstacle = max(obstacle, fmt.Sprintf("%s has no target in placement %s", p.Source, there.Name))
		}
		for _, o := range p.Outputs {
			c, ok := j.Clusters.Get(o.Target)
			if !ok || !goesThere(o) || (o.Target == step.Leaving) != step.Renamed {
				continue
			}
			placed = true
			r, ok := c.Results.Get(o.ID)
			switch behind := !ok || r.Pending || r.Digest != state.DigestOf(c.Rendered(o.ID)); {
			case behind && !c.Warm():
				sure = false
			case behind:
				obstacle = max(obstacle, fmt.Sprintf("%s is %s on %s", o.ID, v1alpha1.Progressing, o.Target))
			case r.Health == v1alpha1.Healthy && r.Current, (step.Deselected || step.Renamed) && noLoss(from, p, r):
			default:
				obstacle = max(obstacle, fmt.Sprintf("%s is %s on %s", o.ID, healthOf(r), o.Target))
			}
		}
	}
	if !placed {
		return fmt.Sprintf("placement %s has no target for it", there.Name), true
	}
	return obstacle, sure
}

// leavesBehind reports whether a source has a copy that is no longer wanted on a target, which may be nil.
func leavesBehind(c *state.Cluster, p *plan.Plan) bool {
	return c != nil && slices.ContainsFunc(c.CopiesOf.Keys(p.Source), func(id inventory.ID) bool { return c.Rendered(id) == nil })
}

// lingering names a source that is gone, and that a placement has yet to do without.
func (j *Judge) lingering(set *plan.Set, there *plan.Placement, gone sets.Set[inventory.Source]) (obstacle string, sure bool) {
	if len(gone) == 0 {
		return "", true
	}
	sure = true
	for _, t := range j.Rules.Targets.Values() {
		c, ok := j.Clusters.Get(t.Name)
		if !ok || there.Weigh(t).Repels() != "" {
			continue
		}
		if !c.Warm() {
			sure = false
		} else if reason := c.Blind(set.Brings); reason != "" && there.Count == 0 { // with a count, it may never have been chosen
			obstacle = max(obstacle, fmt.Sprintf("the copies on %s cannot be seen: %s", t.Name, reason))
		}
		for source := range gone {
			for _, id := range c.CopiesOf.Keys(source) {
				if o := c.Copy(id); o != nil && o.Marked && !o.Terminating && slices.Contains(o.SyncSets, set.Name) && c.Rendered(id) == nil {
					obstacle = max(obstacle, fmt.Sprintf("%s is still on %s", id, t.Name))
				}
			}
		}
	}
	return obstacle, sure
}

func healthOf(r *state.Result) v1alpha1.Health {
	if r.Health == v1alpha1.Healthy && !r.Current {
		return v1alpha1.Progressing
	}
	return r.Health
}

// noLoss reports whether a source that is unhealthy elsewhere has no copy on the target that it leaves, or one that is no better.
func noLoss(from *state.Cluster, p *plan.Plan, elsewhere *state.Result) bool {
	arrived := elsewhere.Copy != nil && elsewhere.Copy.Digest == elsewhere.Digest && elsewhere.Health != v1alpha1.Unreachable
	return from != nil && !slices.ContainsFunc(from.CopiesOf.Keys(p.Source), func(id inventory.ID) bool {
		o := from.Copy(id)
		return o != nil && (!arrived || o.Verdict.Health.Severity() < elsewhere.Health.Severity())
	})
}
