package controllers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/loop"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/render"
	"syncset.dev/syncset/inventory"
)

// originMark stands for a target without naming it to a tenant.
func (h *hub) originMark(target string) string {
	sum := sha256.Sum256([]byte(string(h.id) + "/" + target))
	return hex.EncodeToString(sum[:8])
}

// travelling returns an offered object as the hub is to have it, without the target's bookkeeping.
func travelling(o offered) *unstructured.Unstructured {
	obj := render.Clean(o.obj)
	obj.SetNamespace(o.Hub.Source.Namespace)
	obj.SetName(o.Hub.Source.Name)
	return obj
}

func contentOf(obj *unstructured.Unstructured) *unstructured.Unstructured {
	content := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	delete(content.Object, "metadata")
	return content
}

// carries reports whether obj has all that wanted has.
func carries(obj, wanted *unstructured.Unstructured) bool {
	return reflect.DeepEqual(obj.Object, overlay(obj, wanted).Object)
}

// overlay returns obj with the content of wanted, and with its labels and annotations added.
func overlay(obj, wanted *unstructured.Unstructured) *unstructured.Unstructured {
	next := &unstructured.Unstructured{Object: contentOf(wanted).Object}
	for _, field := range []string{"metadata", "status"} {
		if value, ok := obj.DeepCopy().Object[field]; ok {
			next.Object[field] = value
		}
	}
	merged := func(into, from map[string]string) map[string]string {
		if into == nil {
			return from
		}
		maps.Copy(into, from)
		return into
	}
	next.SetLabels(merged(obj.GetLabels(), wanted.GetLabels()))
	next.SetAnnotations(merged(obj.GetAnnotations(), wanted.GetAnnotations()))
	return next
}

// write creates or updates with a resourceVersion, because apply through a virtual workspace is not real apply.
func (r *returning) write(ctx context.Context, s site, present *plan.Object, o offered) error {
	endpoint, err := s.endpoint()
	if err != nil {
		return err
	}
	wanted := travelling(o)
	marks := map[string]string{
		v1alpha1.AnnotationReturnedFor:    inventory.Source{ID: r.plan.Source.ID}.Ref(),
		v1alpha1.AnnotationReturnedBy:     string(r.id),
		v1alpha1.AnnotationReturnedFrom:   r.originMark(o.On),
		v1alpha1.AnnotationReturnedPolicy: string(cmp.Or(o.Related.DeletionPolicy, v1alpha1.DeletionPolicyDelete)),
	}
	maps.Copy(marks, wanted.GetAnnotations())
	wanted.SetAnnotations(marks)

	objects := endpoint.Objects(s.Resource, wanted.GetNamespace())
	var obj *unstructured.Unstructured
	if present == nil {
		obj, err = objects.Create(ctx, wanted, metav1.CreateOptions{})
	} else if obj = present.Unstructured(); !carries(obj, wanted) {
		obj, err = objects.Update(ctx, overlay(obj, wanted), metav1.UpdateOptions{})
	}
	status, has := o.obj.Object["status"]
	switch {
	case err != nil:
		return err
	case !o.Related.SyncStatus || reflect.DeepEqual(obj.Object["status"], status):
	case !s.Resource.HasStatus:
		r.warnOnce(r.plan, "NoStatusSubresource", fmt.Sprintf("related %s: %s has no status subresource on the hub, so its status stays behind", o.Related.Identifier, o.Hub.Source.GroupKind()))
	default:
		if obj.Object["status"] = status; !has {
			delete(obj.Object, "status")
		}
		if obj, err = objects.UpdateStatus(ctx, obj, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	if present == nil || obj.GetResourceVersion() != present.Unstructured().GetResourceVersion() {
		s.observe(obj)
	}
	return nil
}

func (r *returning) failed(o offered, err error) {
	r.retry = true
	id := o.Hub.Source.ID
	if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && !kube.IsGone(err, o.resource.Plural, id.Name) {
		r.complain(o.Return, v1alpha1.Failed, "%s cannot be written on the hub: %s", id, apply.Describe(err, id))
	}
}

// goesWithSource reports whether an object was returned by this hub, and is still to be deleted with its source.
func (h *hub) goesWithSource(key plan.Key) bool {
	obj, ok := h.sources.Objects.Get(key)
	if !ok || obj.Terminating || !h.siteOf(key).Live {
		return false
	}
	marks := obj.Unstructured().GetAnnotations()
	return marks[v1alpha1.AnnotationReturnedBy] == string(h.id) && marks[v1alpha1.AnnotationReturnedPolicy] == string(v1alpha1.DeletionPolicyDelete)
}

// removeReturned deletes what came back with a source, on a live read that shows the source gone.
func (h *hub) removeReturned(ctx context.Context, source inventory.Source) error {
	for _, key := range h.returnedFor.Keys(source) {
		obj, ok := h.sources.Objects.Get(key)
		if !ok || !h.goesWithSource(key) {
			continue
		}
		if !h.settled() {
			h.loops.returns.Remind(source, recheck)
			return nil
		}
		p, err := plan.Make(source, h.liveWorld(ctx))
		if err != nil {
			return errors.Join(loop.ErrRetry, err)
		}
		if !p.Gone {
			return nil
		}
		s := h.siteOf(key)
		endpoint, err := s.endpoint()
		if err != nil {
			return err
		}
		version := obj.Unstructured().GetResourceVersion()
		options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &obj.UID, ResourceVersion: &version}}
		if err := endpoint.Objects(s.Resource, key.Source.Namespace).Delete(ctx, key.Source.Name, options); err != nil && !kube.IsGone(err, s.Resource.Plural, key.Source.Name) {
			return err
		}
	}
	return nil
}

// warnOnce is for what will not mend by itself, and is not tried again.
func (h *hub) warnOnce(p *plan.Plan, reason, message string) {
	if given, _ := h.warnings.Get(p.Source); !slices.Contains(given, message) {
		h.warnings.Set(p.Source, append(slices.Clip(given), message))
		h.sourceEvent(p, corev1.EventTypeWarning, reason, message)
	}
}
