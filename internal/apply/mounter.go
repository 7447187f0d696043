package apply

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"syncset.dev/syncset/internal/health"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/render"
	"syncset.dev/syncset/inventory"
)

// Mounter looks through the Pods, Jobs or ReplicaSets beside a copy for one that runs, refers to the copy, and is
// controlled by an accepted owner. It returns that owner's UID, or nothing.
func (t Target) Mounter(ctx context.Context, resource kube.Resource, id inventory.ID, accept func(types.UID) bool) (owner types.UID, err error) {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return t.Endpoint.Objects(resource, id.Namespace).List(ctx, options)
	}
	err = pager.New(list).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		obj, _ := item.(*unstructured.Unstructured)
		if ref := metav1.GetControllerOf(obj); ref != nil && accept(ref.UID) && runs(obj) && slices.Contains(render.References(obj), id) {
			owner = ref.UID
		}
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("listing %s: %w", resource.Plural, err)
	}
	return owner, nil
}

func runs(obj *unstructured.Unstructured) bool {
	if obj.GetKind() != "ReplicaSet" {
		var builtIn *health.Rule
		return !builtIn.Judge(obj, true).Finished
	}
	asked, _, _ := unstructured.NestedInt64(obj.Object, "spec", "replicas")
	left, _, _ := unstructured.NestedInt64(obj.Object, "status", "replicas")
	return asked+left > 0
}
