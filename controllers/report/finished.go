package report

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// finished reports whether a view, which may be nil, is the record that a Job or Pod has run.
func finished(stored *v1alpha1.SyncView) bool {
	return stored != nil && slices.ContainsFunc(stored.Status.Recorded(), func(v v1alpha1.TargetView) bool { return v.Finished })
}

// mayComeBack reports whether a source has no copy only because the hub has lost its SyncSets or SyncTargets.
func (r *Sources) mayComeBack(source inventory.Source) bool {
	return r.Clusters.Len() == 0 || source.Bundle == "" && !r.Rules.AnySet(func(set *plan.Set) bool {
		return set.Names(source.GroupKind()) && (!set.Deleting() || !set.Spec.Suspend) // one that is torn down is both
	})
}

// awaited returns the stored views of a Job or Pod, beyond those that are present, that must outlast the loss of a SyncTarget or SyncSet.
// Without them it would run again. That also holds for one that was running, since it may finish and go unseen.
func (r *Sources) awaited(obj *plan.Object, stored *v1alpha1.SyncView, present []view) (views []view) {
	if stored == nil || !state.RunsOnce(obj.Source.ID) && !finished(stored) || !state.Describes(stored, obj.UID, obj.Created) {
		return nil
	}
	names, lost := sets.New[string](), r.mayComeBack(obj.Source)
	for _, v := range present {
		names.Insert(v.Name)
	}
	for _, v := range stored.Status.Recorded() {
		if !names.Has(v.Name) && (v.Finished && lost || v.Digest != "" && r.awaits(v.Name)) {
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
