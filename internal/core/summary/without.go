package summary

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// WithoutOurs returns a source's status as it would be had we never written to it, or nil if it would have none.
// What decides about copies must see no more, since the rest comes and goes with those very copies.
func WithoutOurs(source *unstructured.Unstructured) map[string]any {
	stored, _ := source.Object[wholeStatus].(map[string]any)
	if stored == nil {
		return nil
	}
	o, status := ownersOf(source), maps.Clone(stored)
	promoted, _ := listedIn(stored)
	listed := holdsConditions(status)
	maps.DeleteFunc(status, func(name string, _ any) bool {
		return (o.ofField(name) == us || slices.Contains(promoted, fieldPrefix+name)) && (name != fieldConditions || !listed)
	})
	if conditions := conditionsOf(status); listed && len(conditions) > 0 {
		putConditions(status, slices.DeleteFunc(conditions, func(c condition) bool {
			who := o.of(pathOf(c.name())...)
			return c.ours() || who == us || who == nobody && slices.Contains(promoted, c.name())
		}))
	}
	if len(status) == 0 && !native(source) && o.of() <= us {
		return nil
	}
	return status
}

// WithoutOurConditions returns a status that has none of our own types of condition.
func WithoutOurConditions(status map[string]any) map[string]any {
	status = maps.Clone(status)
	if holdsConditions(status) {
		putConditions(status, slices.DeleteFunc(conditionsOf(status), condition.ours))
	}
	return status
}
