package apply

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// Mounts lists the Pods, Jobs or ReplicaSets of a namespace. For each object that a running one refers to, it
// returns the UIDs of their controlling owners.
func (t Target) Mounts(ctx context.Context, resource kube.Resource, namespace string) (map[inventory.ID][]types.UID, error) {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return t.Endpoint.Objects(resource, namespace).List(ctx, options)
	}
	owners := map[inventory.ID][]types.UID{}
	err := pager.New(list).EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		obj, _ := item.(*unstructured.Unstructured)
		if ref := metav1.GetControllerOf(obj); ref != nil && runs(obj) {
			for _, id := range render.References(obj) {
				owners[id] = append(owners[id], ref.UID)
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", resource.Plural, err)
	}
	return owners, nil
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
