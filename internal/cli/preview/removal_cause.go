package preview

import (
	"cmp"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// explain says how each unwanted copy comes to have no entry. The files count as one edit.
func (c *comparison) explain() map[inventory.ID]prune.Removal {
	causes := c.dropped()
	edit, earlier := prune.NewBatch(), prune.NewBatch()
	removals := map[inventory.ID]prune.Removal{}
	for id, o := range c.cluster.copies {
		u, p := c.unwanted(id), c.after.plans[o.Source]
		names := func(set *plan.Set) bool { return set.Names(o.Source.GroupKind()) }
		vanished := p == nil && o.Source.Bundle == "" && u.AnyOwner(names) // what a Bundle drops is deselected
		for _, name := range o.SyncSets {
			set, ok := c.after.set(name)
			earlier.Count(name, ok && names(set), vanished)
		}
		// A namespace without a SyncSet was made for its contents.
		if o.Terminating || c.after.item(c.target.Name, id) != nil || id == apply.NamespaceID(id.Name) && len(o.SyncSets) == 0 {
			continue
		}
		cause, dropped := causes[id]
		r := prune.Removal{Cause: cause, Data: prune.MayHoldData(id.GroupKind()), Batch: edit}
		if !dropped {
			r = c.recall(o, prune.Removal{Data: r.Data, Batch: earlier}, vanished)
		}
		inDoubt := p != nil && p.Doubt(u.Target, id, u.SyncSets, false) != nil
		if r.Batched() && !inDoubt && u.AnyOwner(func(set *plan.Set) bool { return !set.Deleting() }) {
			r.Batch.Add(r, o.Prune)
		}
		removals[id] = r
	}
	return removals
}

// dropped returns why the files take outputs off the target.
func (c *comparison) dropped() map[inventory.ID]prune.Cause {
	causes := map[inventory.ID]prune.Cause{}
	for _, old := range c.before.sortedPlans() {
		now := cmp.Or(c.after.plans[old.Source], &plan.Plan{Key: old.Key})
		_, lost := plan.Changes(old, now, func() *plan.Plan {
			var inputs plan.Inputs
			if _, err := plan.Make(old.Source, c.before.Recording(old.Source, &inputs)); err != nil {
				return now
			}
			undone, _ := plan.Make(old.Source, c.after.Undoing(inputs))
			return cmp.Or(undone, now)
		})
		for _, drop := range lost {
			if earlier, ok := causes[drop.ID]; drop.Target == c.target.Name && (!ok || drop.Cause < earlier) {
				causes[drop.ID] = drop.Cause
			}
		}
	}
	return causes
}

// recall explains a copy that is unwanted without the files too, as a controller would that starts now.
func (c *comparison) recall(o *observed, r prune.Removal, vanished bool) prune.Removal {
	record, p := c.cluster.record, c.after.plans[o.Source]
	for _, name := range o.SyncSets {
		set, ok := c.after.set(name)
		r.Restored = r.Restored || ok && set.Postdates(o.Applied) || prune.IsHeld(record, v1alpha1.HoldSourcesVanished, name)
		if prune.IsHeld(record, v1alpha1.HoldDeselected, name) {
			r.Batch.Resume(name)
		} else if slices.ContainsFunc(record.Status.Moving, func(m v1alpha1.MovingCopies) bool { return m.SyncSet == name }) {
			r.Cause = prune.Replaced
		}
	}
	switch {
	case vanished:
		r.Cause = prune.Vanished
	case p != nil && len(p.Renames(c.target.Name, inventory.IDOf(o.object), o.SyncSets)) > 0:
		r.Cause = prune.Replaced
	}
	return r
}
