package report

import (
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// finished reports whether a view, which may be nil, is the record that a Job or Pod has run.
func finished(stored *v1alpha1.SyncView) bool {
	return stored != nil && slices.ContainsFunc(stored.Status.Targets, func(v v1alpha1.TargetView) bool { return v.Finished })
}

// mayComeBack reports whether a source has no copy only because the hub has lost its SyncSets or SyncTargets.
func (r *Sources) mayComeBack(source inventory.Source) bool {
	return r.Clusters.Len() == 0 || source.Bundle == "" && !r.Rules.AnySet(func(set *plan.Set) bool {
		return set.Names(source.GroupKind()) && (!set.Deleting() || !set.Spec.Suspend) // one that is torn down is both
	})
}

// awaited returns the stored views of a finished Job or Pod, beyond those that are present, on targets that may come back.
// They stay stored, or it would run again on a target that comes back later than another.
func (r *Sources) awaited(obj *plan.Object, stored *v1alpha1.SyncView, present []view) (views []view) {
	if !finished(stored) || !state.Describes(stored, obj.UID, obj.Created) {
		return nil
	}
	for _, v := range stored.Status.Targets {
		if v.Finished && r.awaits(v.Name) && !slices.ContainsFunc(present, func(other view) bool { return other.Name == v.Name }) {
			views = append(views, view{TargetView: v})
		}
	}
	return views
}

// awaits reports whether a target is lost or only just back. One that was removed on purpose leaves no Inventory, or an orphaned one.
func (r *Sources) awaits(target string) bool {
	c, known := r.Clusters.Get(target)
	if obj := r.API.SyncTargets.Get(target); known && obj != nil && obj.UID == c.UID && c.Warm() {
		return false
	}
	record := r.API.Inventories.Get(target)
	return record != nil && !slices.Contains(record.Status.Orphaned, prune.OrphanedAll)
}
