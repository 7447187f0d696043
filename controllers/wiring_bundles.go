package controllers

import (
	"cmp"
	"context"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/table"
)

// wireBundles says what a change to a Bundle, or to a SyncSet that names one or that others depend on, wakes.
func (h *hub) wireBundles(ctx context.Context) {
	recompile := func(concerned func(*v1alpha1.SyncSet) bool) {
		for _, obj := range h.api.SyncSets.Objects.Values() {
			if concerned(obj) {
				h.compile.Add(obj.Name)
			}
		}
	}
	h.api.Bundles.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.Bundle]) {
		if c.Had && c.Has {
			h.checkOrder(c.Old.ResourceVersion, c.New.ResourceVersion)
		}
		if !c.Had || !c.Has || c.Old.UID != c.New.UID || c.Old.Generation != c.New.Generation {
			recompile(func(obj *v1alpha1.SyncSet) bool { return plan.NamesBundle(obj, c.Key) })
			h.bundle.Add(c.Key)
		}
		h.bundleStatus.Add(c.Key)
	})
	h.api.SyncSets.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncSet]) {
		if !c.Had || !c.Has || !slices.Equal(c.Old.Spec.DependsOn, c.New.Spec.DependsOn) {
			recompile(func(obj *v1alpha1.SyncSet) bool { return len(obj.Spec.DependsOn) > 0 })
		}
		for _, obj := range []*v1alpha1.SyncSet{c.Old, c.New} { // what changes a SyncSet's status may change theirs
			for _, ref := range cmp.Or(obj, &v1alpha1.SyncSet{}).Spec.Bundles {
				h.bundleStatus.Add(ref.Name)
			}
		}
	})
}
