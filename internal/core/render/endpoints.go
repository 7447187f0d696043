package render

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// generatedEndpoints tells the Endpoints of a Service with a selector from those that someone wrote. Kubernetes labels
// them only since 1.33. Its controller notes a trigger time after most writes, and gives each address its Pod.
func generatedEndpoints(obj *unstructured.Unstructured) bool {
	if !onCluster(obj) {
		return false
	}
	addresses := slices.Concat(valuesAt(obj.Object, path{"subsets", eachItem, "addresses", eachItem}),
		valuesAt(obj.Object, path{"subsets", eachItem, "notReadyAddresses", eachItem}))
	ofPods := len(addresses) > 0 && !slices.ContainsFunc(addresses, func(address any) bool {
		fields, _ := address.(map[string]any)
		return valueAt(fields, "targetRef", "kind") != "Pod"
	})
	triggered := annotated(corev1.EndpointsLastChangeTriggerTime)(obj.Object)
	writers := writersOf(obj.Object)
	if owners := writers.of(place{"subsets"}); len(owners) > 0 {
		writers = owners
	}
	switch {
	case writers.only(writer.ofCluster):
		return true
	case writers.some(writer.deliberate): // a restored one, unless its author only started from an export
		return triggered && (ofPods || len(addresses) == 0)
	}
	// With no Pod and no label, the controller owns no field.
	return triggered || ofPods || len(writers) == 0 && len(addresses) == 0
}
