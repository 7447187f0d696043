package apply

import (
	"strings"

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
func Stage(id inventory.ID) int {
	switch {
	case id.Group == "admissionregistration.k8s.io", id.Group == "apiregistration.k8s.io":
		return StageAdmission
	case id.Namespace == "" && (id.Kind == "Namespace" || id.Kind == "CustomResourceDefinition" || strings.HasSuffix(id.Kind, "Class")):
		return StageDefinitions
	default:
		return StageObjects
	}
}
