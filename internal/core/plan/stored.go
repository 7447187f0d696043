package plan

import (
	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

// ChoiceGroup returns the group that a SyncChoice is for.
func ChoiceGroup(choice *v1alpha1.SyncChoice) Group {
	return Group{Set: choice.Spec.SyncSet, Placement: choice.Spec.Placement, Key: choice.Spec.Group}
}

// ViewKey returns the source that a SyncView is of.
func ViewKey(view *v1alpha1.SyncView) Key {
	ref := view.Spec.Source
	gvk := GVK(ref.Kind)
	id := inventory.ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: ref.Namespace, Name: ref.Name}
	return Key{Source: inventory.Source{Workspace: ref.Workspace, Bundle: ref.Bundle, ID: id}, Version: gvk.Version, Export: ref.APIExport}
}

// RolloutGroup returns the group that a SyncRollout is for.
func RolloutGroup(rollout *v1alpha1.SyncRollout) Group {
	return Group{Set: rollout.Spec.SyncSet, Placement: rollout.Spec.Placement, Key: rollout.Spec.Group}
}
