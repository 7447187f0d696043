package health

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// object reads a copy leniently: a field of the wrong type counts as absent.
type object struct{ *unstructured.Unstructured }

func field[T any](m map[string]any, path ...string) (T, bool) {
	value, _, _ := unstructured.NestedFieldNoCopy(m, path...)
	typed, ok := value.(T)
	return typed, ok
}

func (o object) text(path ...string) string {
	s, _ := field[string](o.Object, path...)
	return s
}

func (o object) count(path ...string) int64 {
	n, _ := field[int64](o.Object, path...)
	return n
}

// reported says whether anyone has written a status.
func (o object) reported() bool {
	status, _ := field[map[string]any](o.Object, "status")
	return len(status) > 0
}

// condition has no message: that is free text, which may hold a time or a credential.
type condition struct {
	name, reason, severity string
	status                 metav1.ConditionStatus
	// generation is 0 when the condition does not state one.
	generation int64
}

func (c condition) isTrue() bool { return c.status == metav1.ConditionTrue }

func (c condition) isFalse() bool { return c.status == metav1.ConditionFalse }

func (c condition) String() string {
	if c.reason == "" {
		return fmt.Sprintf("%s is %s", c.name, c.status)
	}
	return fmt.Sprintf("%s is %s: %s", c.name, c.status, c.reason)
}

func (o object) conditions() []condition {
	list, _ := field[[]any](o.Object, "status", "conditions")
	all := make([]condition, 0, len(list))
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			c := object{&unstructured.Unstructured{Object: m}}
			all = append(all, condition{
				name: c.text("type"), reason: c.text("reason"), severity: c.text("severity"),
				status: metav1.ConditionStatus(c.text("status")), generation: c.count("observedGeneration"),
			})
		}
	}
	return all
}

// condition returns the zero condition if there is none of that type.
func (o object) condition(name string) condition {
	for _, c := range o.conditions() {
		if c.name == name {
			return c
		}
	}
	return condition{}
}
