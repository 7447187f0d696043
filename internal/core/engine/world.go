// Package engine has what the controller, render, diff and tree must work out alike around a plan: its inputs,
// the names that copies keep, and the evidence for a removal. The callers do the reading.
package engine

import (
	"cmp"
	"slices"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// Hub is the objects that steer planning.
type Hub struct {
	SyncSets    []*v1alpha1.SyncSet
	SyncTargets []*v1alpha1.SyncTarget
	Choices     []*v1alpha1.SyncChoice
	// Release returns the content of a Bundle that a SyncSet names. Its error makes only that SyncSet invalid.
	Release func(name string) (*bundle.Release, error)
}

// WorldAt adds a hub's objects to a world that has only the reads, for those who plan once and watch nothing.
func WorldAt(now time.Time, w plan.World, hub Hub) plan.World {
	byName := map[string]*v1alpha1.SyncSet{}
	for _, obj := range hub.SyncSets {
		byName[obj.Name] = obj
	}
	for _, obj := range hub.SyncSets {
		refs := plan.LookUp(obj, func(name string) *v1alpha1.SyncSet { return byName[name] }, hub.Release)
		w.Sets = append(w.Sets, refs.Compile(obj))
	}
	for _, obj := range hub.SyncTargets {
		t := plan.NewTarget(obj)
		t.Draining = obj.Spec.EvictAfter != nil && !now.Before(obj.Spec.EvictAfter.Time)
		if since, down := plan.OutageOf(obj); down {
			t.Down = now.Sub(since)
		}
		w.Targets = append(w.Targets, t)
	}
	slices.SortFunc(w.Sets, (*plan.Set).Compare)
	slices.SortFunc(w.Targets, func(a, b *plan.Target) int { return cmp.Compare(a.Name, b.Name) })
	chosen := map[plan.Group]*v1alpha1.SyncChoiceStatus{}
	for _, obj := range hub.Choices {
		chosen[plan.ChoiceGroup(obj)] = &obj.Status
	}
	w.Chosen = func(g plan.Group) *v1alpha1.SyncChoiceStatus { return chosen[g] }
	return w
}

// Existing returns the ID that a source keeps, given those of the copies that one SyncSet has of it on a target.
// If none of them will do, it returns wanted and false.
func Existing(copies []inventory.ID, wanted inventory.ID, anyNamespace bool, rendered func(inventory.ID) *plan.Item) (inventory.ID, bool) {
	if slices.Contains(copies, wanted) {
		return wanted, true
	}
	for _, id := range slices.SortedFunc(slices.Values(copies), inventory.ID.Compare) {
		if id.GroupKind() != wanted.GroupKind() || id.Namespace != wanted.Namespace && !anyNamespace {
			continue
		}
		if item := rendered(id); item == nil || !item.Rule.Passive { // or it is there as another source's related object
			return id, true
		}
	}
	return wanted, false
}
