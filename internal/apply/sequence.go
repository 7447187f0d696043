package apply

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
)

// sequence is the order of our items in one list. Managed fields do not record it, though it
// decides which init container runs first, and what a variable's value can refer to.
type sequence struct {
	pointer string
	keys    []string
}

// sequences finds the lists of obj in which the set has several items. A custom resource has none,
// since its operator may sort a list that the schema calls a map.
func (s fieldSet) sequences(obj *unstructured.Unstructured) map[string]sequence {
	if !isBuiltIn(obj) {
		return nil
	}
	found := map[string]sequence{}
	var walk func(path, pointer string, set fieldSet, value any)
	walk = func(path, pointer string, set fieldSet, value any) {
		node, places := open(value), map[int]string{}
		for key := range set {
			child, _ := set.child(key)
			if name, ok := strings.CutPrefix(key, "f:"); ok && len(child) > 0 {
				walk(path+key, pointer+"/"+escape(name), child, node.at(key))
			} else if found := node.find(key, true); len(found) > 0 && key[0] == 'k' {
				places[found[0]] = key
				walk(path+key, pointer+"/"+strconv.Itoa(found[0]), child, node.items()[found[0]])
			}
		}
		if len(places) > 1 {
			seq := sequence{pointer: pointer}
			for _, i := range slices.Sorted(maps.Keys(places)) {
				seq.keys = append(seq.keys, places[i])
			}
			found[path] = seq
		}
	}
	spec, _ := s.child("f:spec")
	walk("", "/spec", spec, obj.Object["spec"])
	return found
}

func isBuiltIn(obj *unstructured.Unstructured) bool {
	return scheme.Scheme.IsGroupRegistered(obj.GroupVersionKind().Group)
}

// reordered returns pointers to the lists of desired whose items the copy has in another order.
func (o ownership) reordered(desired *unstructured.Unstructured) (pointers []string) {
	if len(o.Order) == 0 {
		return nil
	}
	for path, want := range o.Fields.sequences(desired) {
		if live := o.Order[path]; len(live) == len(want.keys) && !slices.Equal(live, want.keys) {
			pointers = append(pointers, want.pointer)
		}
	}
	slices.Sort(pointers)
	return pointers
}
