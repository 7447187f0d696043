package render

import (
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/filters/namespace"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// namespaceFields are the places outside an object's metadata where a namespace is named.
var namespaceFields = types.FsSlice{
	{Gvk: resid.Gvk{Kind: "Namespace"}, Path: "metadata/name"},
	{Gvk: resid.Gvk{Group: "apiregistration.k8s.io", Kind: "APIService"}, Path: "spec/service/namespace"},
	{
		Gvk:  resid.Gvk{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
		Path: "spec/conversion/webhook/clientConfig/service/namespace",
	},
	{Gvk: resid.Gvk{Group: "admissionregistration.k8s.io"}, Path: "webhooks/clientConfig/service/namespace"},
}

func namespaceStep(path, to string) (step, error) {
	if faults := validation.IsDNS1123Label(to); len(faults) > 0 {
		return step{}, fmt.Errorf("%s: %q cannot name a namespace: %s", path, to, faults[0])
	}
	move := namespace.Filter{Namespace: to, FsSlice: namespaceFields, SetRoleBindingSubjects: namespace.NoSubjects}
	return step{path: path, change: func(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		moved, err := filter(obj, move)
		if err != nil {
			return nil, err
		}
		// kustomize takes every kind that it does not know to be namespaced.
		moved.SetNamespace(to)
		if obj.GetNamespace() == "" {
			moved.SetNamespace("")
		}
		if moved.GroupVersionKind().Group == rbacv1.GroupName {
			moveSubjects(moved, obj.GetNamespace(), to)
		}
		return moved, nil
	}}, nil
}

// moveSubjects follows kustomize, which moves the ServiceAccounts named default and those that are
// part of the build. There is one object here and no build, so those of a RoleBinding's own
// namespace are taken to move with it, and all those of a ClusterRoleBinding.
func moveSubjects(binding *unstructured.Unstructured, from, to string) {
	subjects, _ := binding.Object["subjects"].([]any)
	for _, subject := range subjects {
		subject, _ := subject.(map[string]any)
		home, _ := subject["namespace"].(string)
		if subject["kind"] == rbacv1.ServiceAccountKind && (from == "" || home == "" || home == from || subject["name"] == "default") {
			subject["namespace"] = to
		}
	}
}
