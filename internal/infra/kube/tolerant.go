package kube

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	mountsv1alpha1 "syncset.dev/syncset/api/mounts/v1alpha1"
	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/unreadable"
)

// IsOurs reports whether a kind is one of SyncSet's own.
func IsOurs(gvk schema.GroupVersionKind) bool {
	return gvk.Group == v1alpha1.GroupVersion.Group || gvk.Group == mountsv1alpha1.GroupVersion.Group
}

// tolerant is a client that reads our own kinds with [Decode], so that one bad value fails no request.
// The answer to a create or an update has only what was sent, and needs no such care.
type tolerant struct{ client.Client }

// ourKind returns the kind of an object or a list, if it is of one of our Go types.
func ourKind(obj runtime.Object) (schema.GroupVersionKind, bool) {
	kinds, _, err := Scheme.ObjectKinds(obj)
	if _, untyped := obj.(runtime.Unstructured); err != nil || untyped {
		return schema.GroupVersionKind{}, false
	}
	return kinds[0], IsOurs(kinds[0])
}

// untyped sends a request with an unstructured twin of obj, and decodes the answer into obj.
func untyped(obj client.Object, send func(client.Object) error) error {
	gvk, ok := ourKind(obj)
	if !ok {
		return send(obj)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	twin := &unstructured.Unstructured{Object: content}
	twin.SetGroupVersionKind(gvk)
	unstructured.RemoveNestedField(content, "metadata", "annotations", unreadable.Annotation)
	if err := send(twin); err != nil {
		return err
	}
	reflect.ValueOf(obj).Elem().SetZero()
	return Decode(twin.Object, obj)
}

func (c tolerant) Get(ctx context.Context, key client.ObjectKey, obj client.Object, options ...client.GetOption) error {
	return untyped(obj, func(twin client.Object) error { return c.Client.Get(ctx, key, twin, options...) })
}

func (c tolerant) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	gvk, ok := ourKind(list)
	if !ok {
		return c.Client.List(ctx, list, options...)
	}
	twin := &unstructured.UnstructuredList{}
	twin.SetGroupVersionKind(gvk)
	if err := c.Client.List(ctx, twin, options...); err != nil {
		return err
	}
	items := make([]runtime.Object, len(twin.Items))
	for i, item := range twin.Items {
		var err error
		if items[i], err = Scheme.New(gvk.GroupVersion().WithKind(strings.TrimSuffix(gvk.Kind, "List"))); err == nil {
			err = Decode(item.Object, items[i])
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", item.GetKind(), item.GetName(), err)
		}
	}
	list.SetResourceVersion(twin.GetResourceVersion())
	list.SetContinue(twin.GetContinue())
	return meta.SetList(list, items)
}

func (c tolerant) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return untyped(obj, func(twin client.Object) error { return c.Client.Patch(ctx, twin, patchOf{patch, obj}, options...) })
}

// patchOf is a patch that is made from one object, whichever it is sent with.
type patchOf struct {
	client.Patch
	obj client.Object
}

func (p patchOf) Data(client.Object) ([]byte, error) { return p.Patch.Data(p.obj) }

func (c tolerant) Status() client.SubResourceWriter { return tolerantStatus{c.Client.Status()} }

type tolerantStatus struct{ client.SubResourceWriter }

func (s tolerantStatus) Update(ctx context.Context, obj client.Object, options ...client.SubResourceUpdateOption) error {
	return untyped(obj, func(twin client.Object) error { return s.SubResourceWriter.Update(ctx, twin, options...) })
}

func (s tolerantStatus) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return untyped(obj, func(twin client.Object) error {
		return s.SubResourceWriter.Patch(ctx, twin, patchOf{patch, obj}, options...)
	})
}
