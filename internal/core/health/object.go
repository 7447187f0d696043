package health

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// object reads a copy, or a part of one, leniently: a field of the wrong type counts as absent.
type object struct{ *unstructured.Unstructured }

func objectOf(m map[string]any) object { return object{&unstructured.Unstructured{Object: m}} }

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

func (o object) flag(path ...string) bool {
	b, _ := field[bool](o.Object, path...)
	return b
}

func (o object) child(path ...string) object {
	m, _ := field[map[string]any](o.Object, path...)
	return objectOf(m)
}

func (o object) items(path ...string) []object {
	list, _ := field[[]any](o.Object, path...)
	all := make([]object, 0, len(list))
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			all = append(all, objectOf(m))
		}
	}
	return all
}

// generation reads a number, or a string that holds one.
func (o object) generation(path ...string) (n int64, stated bool) {
	if n, ok := field[int64](o.Object, path...); ok {
		return n, true
	}
	n, err := strconv.ParseInt(strings.TrimSpace(o.text(path...)), 10, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

// total is count for a path that may pass through lists.
func (o object) total(path ...string) int64 {
	sum := o.count(path...)
	for i := 1; i < len(path); i++ {
		for _, item := range o.items(path[:i]...) {
			sum += item.total(path[i:]...)
		}
	}
	return sum
}

// reported says whether anyone has written a status. An empty list of conditions is none.
func (o object) reported() bool {
	status := o.child("status")
	if _, listed := status.Object["conditions"]; listed && len(status.Object) == 1 {
		return len(status.items("conditions")) > 0
	}
	return len(status.Object) > 0
}

// conditions are those at the top of the status.
func (o object) conditions() conditions { return conditionsIn(o.child("status")) }

func (o object) condition(name string) condition { return o.conditions().get(name) }
