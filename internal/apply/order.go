package apply

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/inventory"
)

// Stages order the creation of copies. Deletion goes in reverse.
const (
	// StageDefinitions has what other objects need in order to be accepted.
	StageDefinitions = iota
	// StageObjects has the rest.
	StageObjects
	// StageAdmission has what would refuse other objects until its own server runs.
	StageAdmission
)

// Stage returns the stage of an object.
func Stage(id inventory.ID) int { return KindStage(id.GroupKind()) }

// KindStage returns the stage of a kind.
func KindStage(kind schema.GroupKind) int {
	switch {
	case kind.Group == "admissionregistration.k8s.io", kind.Group == "apiregistration.k8s.io":
		return StageAdmission
	case kind == NamespaceKind.GroupKind(), kind.Kind == "CustomResourceDefinition", strings.HasSuffix(kind.Kind, "Class"):
		return StageDefinitions
	default:
		return StageObjects
	}
}
