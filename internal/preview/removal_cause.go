package preview

import (
	"cmp"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/prune"
	"syncset.dev/syncset/inventory"
)

// explain says how each unwanted copy comes to have no entry. The files count as one edit.
func (c *comparison) explain() map[inventory.ID]prune.Removal {
	causes := c.dropped()
	edit, earlier := prune.NewBatch(), prune.NewBatch()
	removals := map[inventory.ID]prune.Removal{}
	for id, o := range c.cluster.copies {
		// A namespace without a SyncSet was made for its contents.
		if o.Terminating || c.after.want(c.target.Name, id) != nil || id == apply.NamespaceID(id.Name) && len(o.SyncSets) == 0 {
			continue
		}
		cause, dropped := causes[id]
		r := prune.Removal{Cause: cause, Data: prune.MayHoldData(id.GroupKind()), Batch: edit}
		if dropped {
			edit.Add(r, o.Prune)
		} else {
			r = c.recall(o, r.Data, earlier)
		}
		removals[id] = r
	}
	return removals
}

// dropped returns why the files take claims off the target.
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

// recall takes the Inventory's word for a copy that is unwanted without the files too.
func (c *comparison) recall(o *observed, data bool, batch *prune.Batch) prune.Removal {
	for _, hold := range c.cluster.record.Status.Holds {
		listed := slices.ContainsFunc(hold.Copies, func(held v1alpha1.HeldCopy) bool { return held.UID == o.UID })
		if !listed && (int(hold.Count) == len(hold.Copies) || !slices.Contains(o.SyncSets, hold.SyncSet)) {
			continue
		}
		batch.Resume(hold.SyncSet)
		return prune.Removal{Data: data, Restored: hold.Reason == v1alpha1.HoldSourcesVanished, Batch: batch}
	}
	if p := c.after.plans[o.Source]; p != nil && len(p.Claims) > 0 {
		return prune.Removal{Cause: prune.Replaced, Data: data, Batch: batch}
	}
	return prune.Removal{Data: data, Batch: batch}
}
