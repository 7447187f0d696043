package render

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// laidKeys, followed by labels or annotations, is the annotation that lists the keys which Overlay has put there.
const laidKeys = "returned." + ownDomain + "/"

// Overlay returns a new object: present, with the content, labels and annotations of a clean origin.
// It takes off those that an earlier origin had, and leaves the status and what others have added to the metadata.
func Overlay(present, origin *unstructured.Unstructured) *unstructured.Unstructured {
	next := present.DeepCopy()
	if !SameContent(Clean(present), origin) { // otherwise what the server has allocated stays
		maps.DeleteFunc(next.Object, func(field string, _ any) bool { return isContent(field) })
		maps.Copy(next.Object, runtime.DeepCopyJSON(content(origin)))
	}
	labels, annotations := map[string]string{}, map[string]string{}
	maps.Copy(labels, present.GetLabels())
	maps.Copy(annotations, present.GetAnnotations())
	lay := func(list string, into, from map[string]string) {
		for key := range strings.SplitSeq(annotations[list], ",") {
			delete(into, key)
		}
		maps.Copy(into, from)
		if annotations[list] = strings.Join(slices.Sorted(maps.Keys(from)), ","); len(from) == 0 {
			delete(annotations, list)
		}
	}
	lay(laidKeys+"labels", labels, origin.GetLabels())
	lay(laidKeys+"annotations", annotations, origin.GetAnnotations())
	next.SetLabels(nilIfEmpty(labels))
	next.SetAnnotations(nilIfEmpty(annotations))
	return next
}

// SameContent reports whether two objects differ only in metadata and status.
func SameContent(a, b *unstructured.Unstructured) bool {
	return reflect.DeepEqual(content(a), content(b))
}

func isContent(field string) bool { return field != "metadata" && field != "status" }

func content(obj *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(obj.Object)
	maps.DeleteFunc(fields, func(field string, _ any) bool { return !isContent(field) })
	return fields
}

func nilIfEmpty(entries map[string]string) map[string]string {
	if len(entries) == 0 {
		return nil
	}
	return entries
}
