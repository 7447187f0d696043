package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// path leads from an object to some of its fields.
type path []string

// eachItem in a path stands for every item of a list.
const eachItem = "*"

func at(dotted ...string) []path {
	paths := make([]path, len(dotted))
	for i, text := range dotted {
		paths[i] = strings.Split(text, ".")
	}
	return paths
}

// keys leads to entries of a map, whose names may have dots.
func keys(dotted string, names ...string) []path {
	paths := make([]path, len(names))
	for i, name := range names {
		paths[i] = append(strings.Split(dotted, "."), name)
	}
	return paths
}

func annotations(names ...string) []path { return keys("metadata.annotations", names...) }

func labelKeys(names ...string) []path { return keys("metadata.labels", names...) }

// matches reports whether a JSON pointer leads to one of the path's fields.
func (p path) matches(pointer string) bool {
	return slices.EqualFunc(p, strings.Split(pointer, "/")[1:], func(step, segment string) bool {
		return step == eachItem || step == unescapePointer(segment)
	})
}

func valueAt(object map[string]any, at ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, at...)
	return value
}

// valuesAt returns all that the path leads to.
func valuesAt(value any, at path) (values []any) {
	if value == nil {
		return nil
	}
	if len(at) == 0 {
		return []any{value}
	}
	switch node := value.(type) {
	case map[string]any:
		return valuesAt(node[at[0]], at[1:])
	case []any:
		for _, item := range node {
			if at[0] == eachItem || item == at[0] {
				values = append(values, valuesAt(item, at[1:])...)
			}
		}
	}
	return values
}

// kindOf returns the kind as Kind.group.
func kindOf(obj *unstructured.Unstructured) string {
	return obj.GroupVersionKind().GroupKind().String()
}
