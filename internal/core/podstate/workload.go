package podstate

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Workload says how to find the Pods of one object.
type Workload struct {
	// Selector is for a list in the object's namespace.
	Selector string

	uid types.UID
	// deployment is the name of a Deployment, which owns its Pods through ReplicaSets.
	deployment string
}

// WorkloadOf returns nil for an object that runs no Pods.
func WorkloadOf(obj *unstructured.Unstructured) *Workload {
	w := &Workload{uid: obj.GetUID()}
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		w.deployment, w.Selector = obj.GetName(), selectorOf(obj)
	case "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch":
		w.Selector = selectorOf(obj)
	case "ReplicationController":
		set, _, _ := unstructured.NestedStringMap(obj.Object, "spec", "selector")
		w.Selector = labels.Set(set).String()
	}
	if w.Selector == "" {
		return nil
	}
	return w
}

func selectorOf(obj *unstructured.Unstructured) string {
	fields, _, _ := unstructured.NestedMap(obj.Object, "spec", "selector")
	var stated metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &stated) != nil {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(&stated)
	if err != nil {
		return ""
	}
	return selector.String()
}

// Own returns those of the listed Pods that the workload controls. A selector may match a neighbour's too.
func (w *Workload) Own(listed []unstructured.Unstructured) []corev1.Pod {
	return slices.DeleteFunc(Decode(listed...), func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		if owner == nil || w.deployment == "" {
			return owner == nil || owner.UID != w.uid
		}
		return owner.Kind != "ReplicaSet" || owner.Name != w.deployment+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	})
}

// Decode passes over what is no Pod.
func Decode(objects ...unstructured.Unstructured) []corev1.Pod {
	var all []corev1.Pod
	for _, obj := range objects {
		var pod corev1.Pod
		if obj.GetAPIVersion() == "v1" && obj.GetKind() == "Pod" && runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &pod) == nil {
			all = append(all, pod)
		}
	}
	return all
}
