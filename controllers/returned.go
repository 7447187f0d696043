package controllers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/inventory"
)

// deliver writes one object on the hub, unless the targets disagree about it or its name is taken.
func (r *returning) deliver(ctx context.Context, key plan.Key, offers []offered) {
	s := r.siteOf(key)
	if !s.Live {
		if s.Err != nil && (s.tenant != nil || key.Export == "") {
			cause := private(kube.Describe(s.Err))
			if _, withheld := errors.AsType[tenant.ClaimError](s.Err); withheld {
				cause = public(s.Err.Error())
			}
			r.blame(offers[0].Return, v1alpha1.Held, key.Source.ID.String()+" cannot be returned", cause)
		}
		return
	}
	if s.Resource.Namespaced != (key.Source.Namespace != "") {
		r.complain(offers[0].Return, v1alpha1.Held, "only one of %s and %s has namespaces; give as a kind of the same scope", key.Source.GroupKind(), offers[0].Target.GroupKind())
		return
	}
	present, _ := r.sources.Objects.Get(key)
	chosen, ok := r.choose(present, offers)
	if !ok {
		return
	}
	if err := r.write(ctx, s, present, chosen); err != nil {
		r.retry = true
		if id := key.Source.ID; !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && !kube.IsGone(err, s.Resource.Plural, id.Name) {
			subject := apply.Subject(id, inventory.Source{ID: chosen.Target})
			r.blame(chosen.Return, v1alpha1.Failed, id.String()+" cannot be written on the hub", refused(apply.Describe(err, subject)))
		}
	}
}

// choose stays with the target that the hub's object came from for as long as the source is placed there.
func (r *returning) choose(present *plan.Object, offers []offered) (chosen offered, ok bool) {
	chosen, ok = offers[0], true
	agreed := chosen.clean
	if present != nil {
		obj := present.Unstructured()
		by, from := obj.GetAnnotations()[v1alpha1.AnnotationReturnedBy], obj.GetAnnotations()[v1alpha1.AnnotationReturnedFrom]
		switch {
		case by == "" && chosen.Set.Spec.Adopt:
		case by != string(r.id) || present.ReturnedFor != r.plan.Source:
			if by != string(r.id) || !r.alsoReturns(present, chosen) && !render.SameContent(render.Clean(obj), chosen.clean) {
				r.complain(chosen.Return, v1alpha1.Conflict, "%s exists on the hub and is not this source's; delete it, or choose another name", present.Source.ID)
			}
			return chosen, false
		case slices.ContainsFunc(r.plan.Outputs, func(c plan.Output) bool { return r.originMark(c.Target) == from }):
			i := slices.IndexFunc(offers, func(o offered) bool { return r.originMark(o.On) == from })
			if ok, agreed = i >= 0, render.Clean(obj); ok {
				chosen, agreed = offers[i], offers[i].clean
			}
		}
	}
	for _, o := range offers {
		if !render.SameContent(agreed, o.clean) {
			r.complain(o.Return, v1alpha1.Conflict, "another target offers %s too; use target in its name, and set targetName", o.key.Source.ID)
		}
	}
	return chosen, ok
}

// alsoReturns reports whether the source that present goes with returns the very same object, and so keeps it up to date.
func (h *hub) alsoReturns(present *plan.Object, o offered) bool {
	p, ok := h.rendered.Get(present.ReturnedFor)
	return ok && slices.ContainsFunc(p.Returns, func(back plan.Return) bool {
		return back.On == o.On && back.Target == o.Target && back.Covers(present)
	})
}

// originMark stands for a target without naming it to a tenant.
func (h *hub) originMark(target string) string {
	sum := sha256.Sum256([]byte(string(h.id) + "/" + target))
	return hex.EncodeToString(sum[:8])
}

// markReturned says on obj which source it goes with.
func (h *hub) markReturned(obj *unstructured.Unstructured, source inventory.Source, back plan.Return) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), map[string]string{
		v1alpha1.AnnotationReturnedFor:    inventory.Source{ID: source.ID}.Ref(),
		v1alpha1.AnnotationReturnedBy:     string(h.id),
		v1alpha1.AnnotationReturnedFrom:   h.originMark(back.On),
		v1alpha1.AnnotationReturnedAs:     back.Set.Name + "/" + back.Related.Identifier,
		v1alpha1.AnnotationReturnedPolicy: string(cmp.Or(back.Related.DeletionPolicy, v1alpha1.DeletionPolicyDelete)),
	}))
}

// write creates or updates with a resourceVersion, because apply through a virtual workspace is not real apply.
func (r *returning) write(ctx context.Context, s site, present *plan.Object, o offered) error {
	endpoint, err := s.endpoint()
	if err != nil {
		return err
	}
	obj := o.clean
	if present != nil {
		obj = present.Unstructured()
	}
	next := render.Overlay(obj, o.clean)
	r.markReturned(next, r.plan.Source, o.Return)
	stale, statusStale := !reflect.DeepEqual(obj, next), o.Related.SyncStatus && !reflect.DeepEqual(obj.Object["status"], o.status)
	if statusStale && !s.Resource.HasStatus {
		statusStale = false
		r.warnOnce(r.plan, "NoStatusSubresource", fmt.Sprintf("related %s: %s has no status subresource on the hub, so its status stays behind", o.Related.Identifier, o.key.Source.GroupKind()))
	}
	if !stale && !statusStale {
		return nil
	}
	if wait := r.throttle.Take(o.key, time.Now()); wait > 0 { // a controller on the hub may be writing it too
		r.loops.returns.Remind(r.plan.Source, wait)
		r.undecided = true
		return nil
	}

	objects := endpoint.Objects(s.Resource, o.key.Source.Namespace)
	if present == nil {
		obj, err = objects.Create(ctx, next, metav1.CreateOptions{})
	} else if stale {
		obj, err = objects.Update(ctx, next, metav1.UpdateOptions{})
	}
	if err == nil && statusStale {
		if obj.Object["status"] = o.status; o.status == nil {
			delete(obj.Object, "status")
		}
		obj, err = objects.UpdateStatus(ctx, obj, metav1.UpdateOptions{})
	}
	if err == nil && (present == nil || obj.GetResourceVersion() != next.GetResourceVersion()) {
		s.observe(obj)
	}
	return err
}

// warnOnce is for what will not mend by itself, and is not tried again. A tenant reads the message, so it quotes no error.
func (h *hub) warnOnce(p *plan.Plan, reason, message string) {
	if given, _ := h.warnings.Get(p.Source); !slices.Contains(given, message) {
		h.warnings.Set(p.Source, append(slices.Clip(given), message))
		h.sourceEvent(p, corev1.EventTypeWarning, reason, public(message))
	}
}
