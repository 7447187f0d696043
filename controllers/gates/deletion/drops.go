// Package deletion is the gate that holds a removal which looks like a mistake. The rule itself is in prune.
// This package finds out what the rule asks: why a copy has no item, and what else went with it.
package deletion

import (
	"cmp"
	"slices"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// Recorder notes why a plan loses outputs. Only at that moment is the earlier plan at hand.
type Recorder struct {
	Sources  *state.Sources
	Rules    *state.Rules
	Clusters state.Clusters
	Progress *state.Progress
}

// Explain compares a plan with the one before, which may be nil, and whose inputs are given. It returns what notes
// the answer, to be called just before the plan is published, or nil if a Quick world cannot pay for it.
func (r *Recorder) Explain(old, now *plan.Plan, inputs plan.Inputs, world plan.World) (record func()) {
	old, deferred := cmp.Or(old, &plan.Plan{}), false
	gained, lost := plan.Changes(old, now, func() *plan.Plan {
		if now.UID != old.UID && r.Sources.SawGo(old.Key) {
			return old
		}
		edited := slices.DeleteFunc(slices.Clone(inputs), func(obj *plan.Object) bool { return !r.edited(obj) })
		if len(edited) == 0 {
			return now
		}
		undone, _ := plan.Make(now.Source, world.Undoing(edited)) // without it, the removal counts as unasked, which is the safe side
		deferred = undone != nil && len(undone.Deferred) > 0
		return cmp.Or(undone, now)
	})
	if deferred {
		return nil
	}
	return func() { r.record(now.Source, gained, lost, old.Unplaced()) }
}

func (r *Recorder) record(source inventory.Source, gained []plan.Output, lost []plan.Drop, wasUnplaced bool) {
	for _, o := range gained {
		if c, ok := r.Clusters.Get(o.Target); ok && c.Drops.Len() > 0 && hasSay(c, source, o.ID) {
			c.Drops.Delete(o.ID)
		}
	}
	for _, d := range lost {
		c, ok := r.Clusters.Get(d.Target)
		if !ok || !hasSay(c, source, d.ID) {
			continue
		}
		set, known := r.Rules.Sets.Get(d.Set.Name)
		if known = known && set.UID == d.Set.UID && r.Progress.Started(); !known || d.Cause != prune.Requested {
			c.Drops.Changes.Add(1)
		}
		if known {
			c.Drops.Set(d.ID, state.Drop{Removal: prune.Removal{Cause: d.Cause}, By: source, Set: set.Name, To: d.To})
		} else {
			c.Drops.Delete(d.ID)
		}
	}
	if moved := slices.ContainsFunc(lost, func(d plan.Drop) bool { return d.Cause == prune.Replaced }); len(gained) > 0 && (moved || wasUnplaced) {
		r.passOn(source, gained, wasUnplaced)
	}
}

// passOn lets a source's new copies replace those that left earlier: for a target that it has now left in turn,
// or while it had no place to go. What is held by then stays so.
func (r *Recorder) passOn(source inventory.Source, gained []plan.Output, wasUnplaced bool) {
	to := plan.PlacesOf(gained, func(o plan.Output) bool {
		c, ok := r.Clusters.Get(o.Target)
		return ok && !c.Has(source) // a source is unplaced while a choice is made, which may fall where it was anyway
	})
	for _, c := range r.Clusters.Values() {
		for _, id := range c.Drops.By.Keys(source) {
			if d, ok := c.Drops.Get(id); ok && len(to) > 0 && (d.Cause == prune.Replaced || wasUnplaced && d.Cause == prune.Deselected && d.Batch == nil) {
				d.Cause, d.To = prune.Replaced, slices.Concat(d.To, to)
				c.Drops.Set(id, d)
			}
		}
	}
}

// edited reports whether an object has been edited since, or was seen being deleted. A restore is neither.
func (r *Recorder) edited(before *plan.Object) bool {
	now, ok := r.Sources.Objects.Get(before.Key)
	if !ok {
		return r.Sources.SawGo(before.Key)
	}
	return state.Older(before.ResourceVersion, now.ResourceVersion)
}

// hasSay reports whether a source has a say in what is under an ID. Another tenant's copy is not its business.
func hasSay(c *state.Cluster, source inventory.Source, id inventory.ID) bool {
	o := c.Copy(id)
	return o == nil || o.Source.Workspace == source.Workspace || state.IsNamespace(id)
}

// Rewind has every removal count as one on a restored hub, until each target has looked at all of its copies again.
// It returns the targets for which that is news.
func (r *Recorder) Rewind() (targets []string) {
	for _, c := range r.Clusters.Values() {
		if !c.Drops.Rewound.Swap(true) {
			c.Drops.Changes.Add(1)
			c.ForgetDrops(func(inventory.ID, *state.Copy) bool { return true })
			c.WakeUnwanted()
			targets = append(targets, c.Name)
		}
	}
	return targets
}
