package apply

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// Try is a dry run of Converge. It ends where the copy would be deleted to be replaced, and reports that.
func (t Target) Try(ctx context.Context, entry *inventory.Entry, c *Copy) (_ Outcome, replaces bool) {
	ctx, deleted := kube.DryRun(ctx)
	t.trying = true
	outcome := t.Converge(ctx, entry, c, Memory{})
	return outcome, *deleted
}

// TryDelete is a dry run of a deletion.
func (t Target) TryDelete(ctx context.Context, id inventory.ID) error {
	return client.IgnoreNotFound(t.objects(id.Namespace).Delete(ctx, id.Name, metav1.DeleteOptions{DryRun: dryRun}))
}

// TryNamespace reports whether a namespace is missing, and fails if it could not be created.
func (t Target) TryNamespace(ctx context.Context, name string) (missing bool, err error) {
	if live, err := t.Endpoint.Get(ctx, namespaces, "", name); live != nil || err != nil {
		return false, err
	}
	ctx, _ = kube.DryRun(ctx)
	return true, t.createNamespace(ctx, name)
}
