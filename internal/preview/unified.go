package preview

import (
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/vault"
	"syncset.dev/syncset/inventory"
)

// unified returns the diff between two states of an object on a target. Either may be nil.
func (m mask) unified(target string, id inventory.ID, before, after *unstructured.Unstructured) (string, error) {
	var texts [2]string
	names := [2]string{"/dev/null", "/dev/null"}
	for i, obj := range []*unstructured.Unstructured{before, after} {
		if obj == nil {
			continue
		}
		masked, err := m.object(readable(obj))
		if err != nil {
			return "", err
		}
		data, err := yaml.Marshal(masked.Object)
		if err != nil {
			return "", err
		}
		texts[i], names[i] = string(data), []string{"live/", "planned/"}[i]+target+"/"+id.Path()
	}
	if vault.Covers(id) {
		texts = [2]string{star(texts[0], texts[1], "before"), star(texts[1], texts[0], "after")}
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: slices.Collect(strings.Lines(texts[0])), B: slices.Collect(strings.Lines(texts[1])),
		FromFile: names[0], ToFile: names[1], Context: 3,
	})
}

// star replaces the digests in text, and marks those that the other side lacks.
func star(text, other, side string) string {
	return digest.ReplaceAllStringFunc(text, func(found string) string {
		if other == "" || strings.Contains(other, found) {
			return "'***'"
		}
		return "'*** (" + side + ")'"
	})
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
