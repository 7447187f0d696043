// Package redact finds the values in a Secret, which must stay out of git, statuses and previews.
package redact

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// revealing lists the annotations in which other tools repeat a Secret's values, or a plain hash of them.
var revealing = []string{
	corev1.LastAppliedConfigAnnotation,
	"banzaicloud.com/last-applied",
	"kapp.k14s.io/original",
	"kapp.k14s.io/original-diff-md5",
	"objectset.rio.cattle.io/applied",
	"openshift.io/token-secret.value",
	"reconcile.external-secrets.io/data-hash",
}

// Covers reports whether an object's values must be hidden.
func Covers(id inventory.ID) bool { return id.Group == "" && id.Kind == "Secret" }

// Slot is one place for a value in a Secret.
type Slot struct {
	ID         inventory.ID
	Field, Key string
	// Text is what was there when the slot was found.
	Text   string
	parent map[string]any
}

// Set writes text into the Secret.
func (s Slot) Set(text string) { s.parent[s.Key] = text }

func (s Slot) String() string { return fmt.Sprintf("%s: key %.253q of %s", s.ID, s.Key, s.Field) }

// Replace returns a copy of a Secret in which each value is what change makes of it.
func Replace(secret *unstructured.Unstructured, change func(string) string) (*unstructured.Unstructured, error) {
	secret = secret.DeepCopy()
	slots, err := Slots(secret)
	for _, slot := range slots {
		slot.Set(change(slot.Text))
	}
	return secret, err
}

// Slots returns the places of a Secret's values. It fails if one holds something other than text.
func Slots(object *unstructured.Unstructured) ([]Slot, error) {
	var slots []Slot
	id := inventory.IDOf(object)
	for _, field := range []string{"data", "stringData", "metadata.annotations"} {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(field, ".")...)
		pairs, isMap := value.(map[string]any)
		if !isMap && value != nil {
			return nil, problem.New("", "%s: %s is not a mapping", id, field).WithHint("set its keys on the source")
		}
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			if pairs[key] == nil || field == "metadata.annotations" && !slices.Contains(revealing, key) {
				continue
			}
			text, isText := pairs[key].(string)
			slot := Slot{ID: id, Field: field, Key: key, Text: text, parent: pairs}
			if !isText {
				return nil, problem.New("", "%s is not a string", slot).WithHint("set it to one on the source")
			}
			slots = append(slots, slot)
		}
	}
	return slots, nil
}
