package apply

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// sharedMaps returns the paths of the maps that we hold as such, and in which others have fields. That happens where
// a kind has no schema, and the server then removes their fields too once we leave the map out.
func sharedMaps(us manager, others []manager) (paths [][]string) {
	var walk func(path []string, ours, theirs fieldSet)
	walk = func(path []string, ours, theirs fieldSet) {
		_, whole := ours["."]
		shared := false
		for key := range theirs {
			name, isField := strings.CutPrefix(key, "f:")
			shared = shared || isField
			if below, ok := ours.child(key); ok && isField {
				other, _ := theirs.child(key)
				walk(append(slices.Clip(path), name), below, other)
			}
		}
		if shared && (whole || len(ours) == 0) && len(path) > 0 {
			paths = append(paths, path)
		}
	}
	for _, m := range others {
		walk(nil, us.fields, m.fields)
	}
	return paths
}

// keepShared adds those of the copy's shared maps that desired lacks, empty. Our fields in them go, and the others stay.
func (c *Copy) keepShared(desired *unstructured.Unstructured) *unstructured.Unstructured {
	for _, path := range c.shared {
		if _, found, err := unstructured.NestedFieldNoCopy(desired.Object, path...); !found && err == nil {
			_ = unstructured.SetNestedField(desired.Object, map[string]any{}, path...) // it fails if the entry has a null on the way
		}
	}
	return desired
}
