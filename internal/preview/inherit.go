package preview

import (
	"bytes"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// withoutInherited removes from an adopted object what only its predecessors wrote. An adoption is two
// writes, and a dry run of the second does not see the first, which left the managers of folded.
func withoutInherited(applied, folded *unstructured.Unstructured) *unstructured.Unstructured {
	inherited, kept := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range applied.GetManagedFields() {
		fields := fieldpath.NewSet()
		if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
			continue
		}
		same := func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == entry.Manager && other.Operation == entry.Operation
		}
		if slices.ContainsFunc(folded.GetManagedFields(), same) {
			kept = kept.Union(fields)
		} else {
			inherited = inherited.Union(fields)
		}
	}
	result := applied.DeepCopy()
	strip(result.Object, inherited, kept)
	return result
}

// strip returns node without the members of drop in which keep has no share.
func strip(node any, drop, keep *fieldpath.Set) any {
	goes := func(step fieldpath.PathElement) bool {
		return drop.Members.Has(step) && !keep.Members.Has(step) && keep.WithPrefix(step).Empty()
	}
	switch node := node.(type) {
	case map[string]any:
		for _, name := range slices.Collect(maps.Keys(node)) {
			if step := (fieldpath.PathElement{FieldName: &name}); goes(step) {
				delete(node, name)
			} else {
				node[name] = strip(node[name], drop.WithPrefix(step), keep.WithPrefix(step))
			}
		}
	case []any:
		for step := range drop.Members.All() {
			node = slices.DeleteFunc(node, func(item any) bool { return goes(step) && leadsTo(step, item) })
		}
		for step := range drop.Children.All() {
			if i := slices.IndexFunc(node, func(item any) bool { return leadsTo(step, item) }); i >= 0 {
				node[i] = strip(node[i], drop.WithPrefix(step), keep.WithPrefix(step))
			}
		}
		return node
	}
	return node
}

func leadsTo(step fieldpath.PathElement, item any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	return step.Key != nil && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(fields[key.Name]))
	})
}
