package apply

import (
	"context"
	"errors"
	"strings"

	"github.com/fluxcd/pkg/ssa"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// Delete deletes the copy, unless it has changed since it was observed.
func (t Target) Delete(ctx context.Context, id inventory.ID, c *Copy) error {
	if !c.Marked {
		return errors.New("it is not ours to delete")
	}
	g := &guard{live: &unstructured.Unstructured{}, uid: c.UID, version: c.ResourceVersion}
	manager := t.manage(id.Namespace, g)
	options := ssa.DefaultDeleteOptions()
	options.Inclusions = manager.GetOwnerLabels(string(t.Hub), "")
	g.live.SetGroupVersionKind(t.Resource.GroupVersionKind)
	g.live.SetNamespace(id.Namespace)
	g.live.SetName(id.Name)
	g.live.SetLabels(options.Inclusions)

	_, err := manager.Delete(ctx, g.live, options)
	if err = g.cause(err); kube.IsGone(err, t.Resource.Plural, id.Name) {
		return nil
	}
	return err
}

// Release takes our marks off the copy, but for its source's name, by which that source can reclaim it.
// It is a merge patch, because an apply would have to repeat every field in order to keep it.
func (t Target) Release(ctx context.Context, id inventory.ID, c *Copy) error {
	_, err := t.patchMetadata(ctx, id, map[string]any{
		"uid":             c.UID,
		"resourceVersion": c.ResourceVersion,
		"labels":          map[string]any{labelHub: nil, labelHubNamespace: nil},
		"annotations":     map[string]any{markSyncSets: nil, markDigest: nil, markPrune: nil, markCreated: nil},
	})
	if kube.IsGone(err, t.Resource.Plural, id.Name) {
		return nil
	}
	return err
}

// Departure says what a terminating copy waits for.
func (c *Copy) Departure() string {
	if len(c.Finalizers) == 0 {
		return "it is being deleted"
	}
	return "its deletion waits for the finalizers " + strings.Join(c.Finalizers, ", ")
}
