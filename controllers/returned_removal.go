package controllers

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// goesWithSource reports whether an object was returned by this hub, and is still to be deleted with its source.
func (h *hub) goesWithSource(key plan.Key) bool {
	obj, ok := h.sources.Objects.Get(key)
	if !ok || obj.Terminating || !h.siteOf(key).Live {
		return false
	}
	marks := obj.Unstructured().GetAnnotations()
	name, identifier, _ := strings.Cut(marks[v1alpha1.AnnotationReturnedAs], "/")
	if set, ok := h.rules.Get(name); ok && set.Leaves(obj.ReturnedFor.GroupKind(), identifier) {
		return false // the edit has not reached its mark
	}
	return marks[v1alpha1.AnnotationReturnedBy] == string(h.id) && marks[v1alpha1.AnnotationReturnedPolicy] == string(v1alpha1.DeletionPolicyDelete)
}

// removeReturned deletes what came back with a source, on a live read that shows the source gone.
func (h *hub) removeReturned(ctx context.Context, source inventory.Source) error {
	keys := slices.DeleteFunc(h.returnedFor.Keys(source), func(key plan.Key) bool { return !h.goesWithSource(key) })
	if len(keys) == 0 {
		return nil
	}
	if !h.settledFor(source) {
		h.loops.returns.Remind(source, recheck)
		return nil
	}
	p, err := plan.Make(source, h.liveWorld(ctx))
	if err != nil {
		return loop.ErrRetry // the source's copies report it
	}
	if !p.Gone {
		return nil
	}
	for _, key := range keys {
		if obj, ok := h.sources.Objects.Get(key); ok && obj.ReturnedFor == source {
			if err := h.dispose(ctx, obj); err != nil {
				return err
			}
		}
	}
	return nil
}

// dispose deletes a returned object, or passes it on to another source that returns it too.
func (h *hub) dispose(ctx context.Context, returned *plan.Object) error {
	s, obj := h.siteOf(returned.Key), returned.Unstructured()
	endpoint, err := s.endpoint()
	if err != nil {
		return err
	}
	objects := endpoint.Objects(s.Resource, obj.GetNamespace())
	if heir, back, ok := h.heirOf(returned); ok {
		h.markReturned(obj, heir, back)
		_, err = objects.Update(ctx, obj, metav1.UpdateOptions{})
	} else {
		err = objects.Delete(ctx, obj.GetName(), metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &returned.UID, ResourceVersion: new(obj.GetResourceVersion())},
		})
	}
	if kube.IsGone(err, s.Resource.Plural, obj.GetName()) {
		return nil
	}
	return err
}

// heirOf finds a source that returns the object from the same target.
func (h *hub) heirOf(returned *plan.Object) (inventory.Source, plan.Return, bool) {
	from := returned.Unstructured().GetAnnotations()[v1alpha1.AnnotationReturnedFrom]
	for _, source := range h.seekersOf(returned.Key) {
		if p, ok := h.rendered.Get(source); ok && source != returned.ReturnedFor {
			if i := slices.IndexFunc(p.Returns, func(back plan.Return) bool { return back.Covers(returned) && h.originMark(back.On) == from }); i >= 0 {
				return source, p.Returns[i], true
			}
		}
	}
	return inventory.Source{}, plan.Return{}, false
}
