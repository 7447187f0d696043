package apply

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	validation "k8s.io/apimachinery/pkg/util/validation/field"
)

var serviceKind = schema.GroupKind{Kind: "Service"}

// resets are the fields of built-in kinds that the server keeps when an update leaves them out.
// Each is put back to its default by sending a value for instead.
var resets = []struct {
	parents               [][]string
	field, instead, value string
}{
	// The old name is filled in from the new one, and the new one from the old.
	{[][]string{{"spec"}, {"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}, "serviceAccountName", "serviceAccount", ""},
	{[][]string{{"spec"}}, "ipFamilyPolicy", "ipFamilyPolicy", string(corev1.IPFamilyPolicySingleStack)},
}

// drops reports whether we hold a field that obj lacks.
func drops(obj *unstructured.Unstructured, ours fieldSet, path ...string) bool {
	value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, path...)
	return value == nil && ours.has(path...)
}

// reset adds to obj what it takes for the fields that it drops to go.
func reset(obj *unstructured.Unstructured, ours fieldSet) *unstructured.Unstructured {
	if !isBuiltIn(obj) {
		return obj
	}
	for _, r := range resets {
		for _, parent := range r.parents {
			value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, parent...)
			spec, ok := value.(map[string]any)
			if ok && spec[r.instead] == nil && spec["type"] != string(corev1.ServiceTypeExternalName) && drops(obj, ours, append(slices.Clip(parent), r.field)...) {
				spec[r.instead] = r.value
			}
		}
	}
	return obj
}

// dropsAllocated reports whether obj drops a field of which it depends on the copy what must become of it.
func dropsAllocated(obj *unstructured.Unstructured, ours fieldSet) bool {
	return slices.ContainsFunc([]string{"replicas", "volumeName", "clusterIP", "clusterIPs"}, func(name string) bool {
		return drops(obj, ours, "spec", name)
	})
}

// handover returns the fields that leave the entry and are the target's from then on. Removing
// replicas would scale the copy to one, and a bound claim cannot lose its volume.
func (g goal) handover(live *unstructured.Unstructured) (pointers []string) {
	desired, ours := g.object(), g.hub.ownFields(live)
	if drops(desired, ours, "spec", "replicas") && !g.entry.Policy.ResetReplicas {
		pointers = append(pointers, replicas)
	}
	phase, _, _ := unstructured.NestedString(live.Object, "status", "phase")
	if drops(desired, ours, "spec", "volumeName") && isBuiltIn(live) && phase == string(corev1.ClaimBound) {
		pointers = append(pointers, "/spec/volumeName")
	}
	return pointers
}

// staysHeadless returns the refusal that the server does not give. It takes an apply that drops
// clusterIP: None, and keeps the Service headless. Any other address that it keeps is as good as a new one.
func staysHeadless(obj, live *unstructured.Unstructured, ours fieldSet) error {
	was, _, _ := unstructured.NestedString(live.Object, "spec", "clusterIP")
	spec, _ := obj.Object["spec"].(map[string]any)
	stated := spec["clusterIP"] != nil && spec["clusterIP"] != "" || !isVoid(spec["clusterIPs"])
	if obj.GroupVersionKind().GroupKind() != serviceKind || was != corev1.ClusterIPNone || stated || spec["type"] == string(corev1.ServiceTypeExternalName) ||
		!ours.has("spec", "clusterIP") && !ours.has("spec", "clusterIPs") {
		return nil
	}
	return apierrors.NewInvalid(serviceKind, obj.GetName(), validation.ErrorList{
		validation.Forbidden(validation.NewPath("spec", "clusterIP"), "field is immutable"),
	})
}
