package enroll

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
)

// markCredentials labels the Secrets of targets that are about to go, in case no controller has, or may.
func (h *Hub) markCredentials(ctx context.Context, targets ...*v1alpha1.SyncTarget) {
	sets, unknown := decoded[v1alpha1.SyncSet](ctx, h.endpoint, syncSets)
	for _, target := range targets {
		for _, id := range plan.Credentials(target) {
			if unknown == nil && !plan.Exposed(id.Namespace, sets) {
				continue
			}
			if err := kube.MarkCredential(ctx, h.client, types.NamespacedName{Namespace: id.Namespace, Name: id.Name}); err != nil {
				h.say("%s cannot be labelled: %s; unless it has the label %s, a SyncSet may now copy it", id, kube.Describe(err), v1alpha1.LabelCredential)
			}
		}
	}
}

// decoded lists the objects of a kind, with as much of each as can be read.
func decoded[T any](ctx context.Context, hub *kube.Endpoint, kind ourKind) ([]*T, error) {
	objects, err := kind.list(ctx, hub)
	var all []*T
	for _, obj := range objects {
		typed := new(T)
		_ = kube.Decode(obj.Object, typed) // one that does not fit must still be let go
		all = append(all, typed)
	}
	return all, err
}
