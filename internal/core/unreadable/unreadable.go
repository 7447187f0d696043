// Package unreadable notes on one of our objects that its spec has a value which Go cannot read.
package unreadable

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotation carries the note. It exists only in memory, and no server would store its key.
const Annotation = "syncset.dev/unreadable spec"

// Err names the value in the spec that could not be read, if there was one.
func Err(obj metav1.Object) error {
	if fault, ok := obj.GetAnnotations()[Annotation]; ok {
		return errors.New(fault)
	}
	return nil
}

// Forget is for a caller that has replaced what could not be read, and is about to store the object.
func Forget(obj metav1.Object) { delete(obj.GetAnnotations(), Annotation) }
