package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

// WorldAt starts a world from a hub's objects alone, for those who plan once and watch nothing.
// The caller adds the choices and the reads.
func WorldAt(now time.Time, syncSets []*v1alpha1.SyncSet, syncTargets []*v1alpha1.SyncTarget) World {
	var w World
	for _, obj := range syncSets {
		w.Sets = append(w.Sets, Compile(obj))
	}
	for _, obj := range syncTargets {
		t := NewTarget(obj)
		t.Draining = obj.Spec.EvictAfter != nil && !now.Before(obj.Spec.EvictAfter.Time)
		if ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
			t.Down = now.Sub(ready.LastTransitionTime.Time)
		}
		w.Targets = append(w.Targets, t)
	}
	slices.SortFunc(w.Sets, (*Set).Compare)
	slices.SortFunc(w.Targets, func(a, b *Target) int { return cmp.Compare(a.Name, b.Name) })
	return w
}

// ChoiceGroup returns the group that a SyncChoice is for.
func ChoiceGroup(choice *v1alpha1.SyncChoice) Group {
	return Group{Set: choice.Spec.SyncSet, Placement: choice.Spec.Placement, Key: choice.Spec.Group}
}

// ViewKey returns the source that a SyncView is of.
func ViewKey(view *v1alpha1.SyncView) Key {
	ref := view.Spec.Source
	gvk := GVK(ref.Kind)
	id := inventory.ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: ref.Namespace, Name: ref.Name}
	return Key{Source: inventory.Source{Workspace: ref.Workspace, ID: id}, Version: gvk.Version, Export: ref.APIExport}
}
