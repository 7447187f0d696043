package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/inventory"
)

// markPrefix starts the annotations that we put on a copy, which no transform can set.
const markPrefix = "copy.syncset.dev/"

// unified returns the diff between two states of an object on a target. Either may be nil.
// Of a secret one it has only the field names.
func (s *secrecy) unified(target string, id inventory.ID, secret bool, before, after *unstructured.Unstructured) (string, error) {
	var texts [2]string
	names, states := [2]string{"/dev/null", "/dev/null"}, [2]*unstructured.Unstructured{before, after}
	for i, obj := range states {
		if obj == nil {
			continue
		}
		content, err := inventory.NewContent(readable(obj))
		if err != nil {
			return "", err
		}
		shown := content.Object()
		if secret || s.id(id) != id {
			shown = s.starred(shown, cmp.Or(states[1-i], obj), []string{"before", "after"}[i])
		}
		data, err := yaml.Marshal(shown.Object)
		if err != nil {
			return "", err
		}
		texts[i], names[i] = string(data), []string{"live/", "planned/"}[i]+target+"/"+s.id(id).Path()
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: slices.Collect(strings.Lines(texts[0])), B: slices.Collect(strings.Lines(texts[1])),
		FromFile: names[0], ToFile: names[1], Context: 3,
	})
}

// starred masks all values but our marks, and names the side on those that the other side lacks.
func (s *secrecy) starred(obj, other *unstructured.Unstructured, side string) *unstructured.Unstructured {
	masked := s.mask(obj, "*** ("+side+")", func(any) any { return "***" }, other.Object)
	for name, value := range obj.GetAnnotations() {
		if strings.HasPrefix(name, markPrefix) {
			_ = unstructured.SetNestedField(masked.Object, value, "metadata", "annotations", name) // obj has that map
		}
	}
	return masked
}

// readable returns obj without what changes at every write.
func readable(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	delete(obj.Object, "status")
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", name)
	}
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	apply.HideMarks(obj)
	return obj
}
