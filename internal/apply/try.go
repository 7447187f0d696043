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

// HasNamespace reads a namespace live.
func (t Target) HasNamespace(ctx context.Context, name string) (bool, error) {
	live, err := t.Endpoint.Get(ctx, namespaces, "", name)
	return live != nil, err
}
