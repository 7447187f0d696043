package plan

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/inventory"
)

// Owner is the object that controls another.
type Owner struct {
	// Source has the other's namespace, though the owner's kind may have none.
	Source inventory.Source
	UID    types.UID
}

func ownerOf(source inventory.Source, obj *unstructured.Unstructured) *Owner {
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil {
		return nil
	}
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	source.Group, source.Kind, source.Name = kind.Group, kind.Kind, ref.Name
	return &Owner{source, ref.UID}
}

// ownerTravels reports whether the object's controller goes to some target, and so makes its own there.
// It fails if that is not known.
func (m *maker) ownerTravels(obj *Object) (bool, error) {
	owner := obj.Owner
	if owner == nil || owner.Source == obj.Source {
		return false, nil
	}
	sets, err := m.setsFor(owner.Source)
	if err != nil {
		return false, err
	}
	sets = slices.DeleteFunc(sets, func(set *Set) bool { return set.Err == nil && !slices.ContainsFunc(m.Targets, set.Matches) })
	var seen bool
	matches, err := m.match(sets, owner.Source, func(key Key) (*version, error) {
		v, err := m.peek(key)
		if v.Object != nil && v.UID != owner.UID && v.UID != "" { // a file has no UID
			return &version{}, nil
		}
		seen = seen || v.Object != nil
		return v, err
	})
	if err != nil {
		return false, fmt.Errorf("its owner %s cannot be read: %w", owner.Source.ID, err)
	}
	if slices.ContainsFunc(matches, func(found match) bool { return found.doubt == nil }) {
		return true, nil
	}
	if len(matches) > 0 {
		return false, fmt.Errorf("its owner %s is held; correct that first", owner.Source.ID)
	}
	for _, set := range sets {
		switch {
		case set.MayWant(owner.Source):
			return false, fmt.Errorf("SyncSet %s is invalid, and may select its owner %s; correct that first", set.Name, owner.Source.ID)
		case !seen && set.mayReach(owner.Source):
			// The watches of two kinds keep no order, and what a deleted owner has left is about to be collected.
			return false, fmt.Errorf("its owner %s is not on the hub; to let it travel alone, remove its ownerReferences", owner.Source.ID)
		}
	}
	return false, nil
}
