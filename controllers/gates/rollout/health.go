package rollout

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// obstacle names the same unhealthy copy at each call. It is not sure until each has been looked at once.
func (j *Judge) obstacle(step state.RolloutStep, members []*plan.Plan, gone sets.Set[inventory.Source]) (obstacle string, sure bool) {
	set, ok := j.Rules.Sets.Get(step.Set)
	if !ok || set.Placement(step.Placement) == nil {
		return "", false
	}
	there := set.Placement(step.Placement)
	if step.Leaving == "" {
		if there = there.Before; there == nil || set.Deleting() {
			return "", true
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
			case r.Health == v1alpha1.Healthy && r.Current, (step.Deselected || step.Renamed) && noLoss(from, p, o.ID, r):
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
		if !c.LookedAt() {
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
func noLoss(from *state.Cluster, p *plan.Plan, wanted inventory.ID, elsewhere *state.Result) bool {
	arrived := elsewhere.Copy != nil && elsewhere.Copy.Digest == elsewhere.Digest && elsewhere.Health != v1alpha1.Unreachable
	return from != nil && !from.Outside(wanted) && !slices.ContainsFunc(from.CopiesOf.Keys(p.Source), func(id inventory.ID) bool {
		o := from.Copy(id)
		return o != nil && (!arrived || o.Verdict.Health.Severity() < elsewhere.Health.Severity())
	})
}
