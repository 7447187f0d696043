package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// noVersion is a resourceVersion that no stored object has. The server disregards it when an apply
// creates, and answers Conflict otherwise, so one request can create and never overwrite.
const noVersion = "1"

// create fails with a Conflict if the name is taken.
func (t Target) create(ctx context.Context, entry *inventory.Entry) (*unstructured.Unstructured, error) {
	obj := t.Hub.desired(entry, true)
	created, err := t.apply(ctx, obj, &guard{version: noVersion})
	if !kube.IsGone(err, namespaces.Plural, obj.GetNamespace()) {
		return created, err
	}
	if err := t.createNamespace(ctx, obj.GetNamespace()); err != nil {
		return nil, fmt.Errorf("creating namespace %s: %w", obj.GetNamespace(), err)
	}
	return t.apply(ctx, obj, &guard{version: noVersion})
}

// errCare says that a write needs a look at the object first.
var errCare = errors.New("the copy must be read first")

// update writes to the copy that the watch showed, without reading it.
func (a *attempt) update(ctx context.Context, c *Copy) (*unstructured.Unstructured, error) {
	obj, ours := c.keepShared(a.Hub.desired(a.entry, c.Created)), c.ownFields()
	if dropsAllocated(obj, ours) {
		return nil, errCare
	}
	return a.apply(ctx, reset(obj, ours), &guard{uid: c.UID})
}

// body returns what is applied over live.
func (a *attempt) body(live *unstructured.Unstructured) *unstructured.Unstructured {
	c := a.Hub.Observe(live)
	created, ours := c.Created && !a.adopting, c.ownFields()
	obj := reset(c.keepShared(a.Hub.desired(a.entry, created)), ours)
	leave(obj, live, ours, a.entry.Policy.Ignore)
	obj.SetName(live.GetName()) // ignore may reach as far as the metadata
	obj.SetNamespace(live.GetNamespace())
	return a.Hub.mark(obj, a.entry, created)
}

// overwrite makes a transfer and applies the entry, to an object that was just read.
func (a *attempt) overwrite(ctx context.Context, live *unstructured.Unstructured, t transfer) (_ *unstructured.Unstructured, err error) {
	if !t.isEmpty() && a.trying {
		a.rehearsed = true
		return a.rehearse(ctx, live, t)
	}
	if !t.isEmpty() {
		metadata := map[string]any{"uid": live.GetUID(), "resourceVersion": live.GetResourceVersion(), "managedFields": managedFields(a.Hub.transferred(live, t))}
		if live, err = a.patchMetadata(ctx, inventory.IDOf(live), metadata); err != nil {
			return nil, err
		}
	}
	g := &guard{uid: live.GetUID()}
	if !a.Hub.Observe(live).Marked || len(a.entry.Policy.Ignore) > 0 {
		g.version = live.GetResourceVersion() // the write rests on what was read
	}
	return a.apply(ctx, a.body(live), g)
}

// patchMetadata sends a merge patch, in which a uid and a resourceVersion are preconditions.
func (t Target) patchMetadata(ctx context.Context, id inventory.ID, metadata map[string]any) (*unstructured.Unstructured, error) {
	patch, _ := json.Marshal(map[string]any{"metadata": metadata}) // it holds only what JSON can
	return t.objects(id.Namespace).Patch(ctx, id.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: t.Hub.manager()})
}

// replaceable reports whether the server would take the entry if its name were free.
func (t Target) replaceable(ctx context.Context, entry *inventory.Entry) error {
	options := metav1.CreateOptions{DryRun: dryRun, FieldManager: t.Hub.manager()}
	_, err := t.objects(entry.ID().Namespace).Create(ctx, t.Hub.desired(entry, false), options)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// SetStatus replaces a copy's status, unless the copy has changed since it was observed.
func (t Target) SetStatus(ctx context.Context, id inventory.ID, c *Copy, status string) (*unstructured.Unstructured, error) {
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status","value":%s}]`, c.ResourceVersion, status)
	return t.objects(id.Namespace).Patch(ctx, id.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: t.Hub.manager()}, "status")
}
