package returns

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/inventory"
)

// deliver writes one object on the hub, unless the targets disagree about it or its name is taken.
func (r *returning) deliver(ctx context.Context, key plan.Key, offers []offered) {
	site, id := r.Sources.SiteOf(key), key.Source.ID
	if !site.Live {
		if _, withheld := errors.AsType[tenant.ClaimError](site.Err); withheld {
			r.blame(offers[0].Return, v1alpha1.Held, id.String()+" cannot be returned", problem.Of("ClaimNotAccepted", site.Err).Public())
		} else if site.Err != nil && !errors.Is(site.Err, state.ErrNoTenant) {
			r.blame(offers[0].Return, v1alpha1.Held, id.String()+" cannot be returned", failure(site.Err))
		}
		return
	}
	if site.Resource.Namespaced != (id.Namespace != "") {
		differs := problem.New("ScopeDiffers", "only one of %s and %s has namespaces", id.GroupKind(), offers[0].Target.GroupKind())
		r.complain(offers[0].Return, v1alpha1.Held, differs.WithHint("give as a kind of the same scope<rules>").Public())
		return
	}
	present, _ := r.Sources.Objects.Get(key)
	if present != nil {
		whole, err := r.Sources.Load(ctx, present)
		if err != nil {
			if r.retry = true; !errors.Is(err, state.ErrChanged) {
				r.blame(offers[0].Return, v1alpha1.Held, id.String()+" cannot be read on the hub", failure(err))
			}
			return
		}
		if present.Bare() {
			r.Sources.Keep(whole)
		}
		present = whole
	}
	chosen, ok := r.choose(present, offers)
	if !ok {
		return
	}
	if err := r.write(ctx, site, present, chosen); err != nil {
		r.retry = true
		if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) && !kube.IsGone(err, site.Resource.Plural, id.Name) {
			r.blame(chosen.Return, v1alpha1.Failed, id.String()+" cannot be written on the hub", apply.Refusal(err, apply.Subject(id, inventory.Source{ID: chosen.Target})))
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
		case by != string(r.Hub.ID) || present.ReturnedFor() != r.plan.Source:
			if by != string(r.Hub.ID) || !r.alsoReturns(present, chosen) && !render.SameContent(render.Clean(obj), chosen.clean) {
				taken := problem.New("NameTaken", "%s exists on the hub and is not this source's", present.Source.ID)
				r.complain(chosen.Return, v1alpha1.Conflict, taken.WithHint("delete it with %s where the source is, or choose another name<rules>", problem.Kubectl("delete", present.Source.ID)).Public())
			}
			return chosen, false
		case slices.ContainsFunc(r.plan.Outputs, func(o plan.Output) bool { return r.originMark(o.Target) == from }):
			i := slices.IndexFunc(offers, func(o offered) bool { return r.originMark(o.On) == from })
			if ok, agreed = i >= 0, render.Clean(obj); ok {
				chosen, agreed = offers[i], offers[i].clean
			}
		}
	}
	for _, o := range offers {
		if !render.SameContent(agreed, o.clean) {
			twice := problem.New("TargetsDisagree", "another target offers %s too", o.key.Source.ID)
			r.complain(o.Return, v1alpha1.Conflict, twice.WithHint("use target in its name, and set targetName<rules>").Public())
		}
	}
	return chosen, ok
}

// alsoReturns reports whether the source that present goes with returns the very same object, and so keeps it up to date.
func (rr *Returner) alsoReturns(present *plan.Object, o offered) bool {
	p, ok := rr.Plans.Get(present.ReturnedFor())
	return ok && slices.ContainsFunc(p.Returns, func(back plan.Return) bool { return back.On == o.On && back.Target == o.Target && back.Covers(present) })
}

// originMark stands for a target without naming it to a tenant.
func (rr *Returner) originMark(target string) string {
	sum := sha256.Sum256([]byte(string(rr.Hub.ID) + "/" + target))
	return hex.EncodeToString(sum[:8])
}

// mark says on obj which source it goes with.
func (rr *Returner) mark(obj *unstructured.Unstructured, source inventory.Source, back plan.Return) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), map[string]string{
		v1alpha1.AnnotationReturnedFor:    inventory.Source{ID: source.ID}.Ref(),
		v1alpha1.AnnotationReturnedBy:     string(rr.Hub.ID),
		v1alpha1.AnnotationReturnedFrom:   rr.originMark(back.On),
		v1alpha1.AnnotationReturnedAs:     back.Set.Name + "/" + back.Related.Identifier,
		v1alpha1.AnnotationReturnedPolicy: string(cmp.Or(back.Related.DeletionPolicy, v1alpha1.DeletionPolicyDelete)),
	}))
}

// write creates or updates with a resourceVersion, because apply through a virtual workspace is not real apply.
func (r *returning) write(ctx context.Context, site state.Site, present *plan.Object, o offered) error {
	endpoint, err := site.Endpoint()
	if err != nil {
		return err
	}
	obj := o.clean
	if present != nil {
		obj = present.Unstructured()
	}
	next := render.Overlay(obj, o.clean)
	r.mark(next, r.plan.Source, o.Return)
	stale, statusStale := !reflect.DeepEqual(obj, next), o.Related.SyncStatus && !reflect.DeepEqual(obj.Object["status"], o.status)
	if statusStale && !site.Resource.HasStatus {
		statusStale = false
		r.Events.WarnOnce(r.plan, problem.New("NoStatusSubresource", "related %s: %s has no status subresource on the hub, so its status stays behind", o.Related.Identifier, o.key.Source.GroupKind()))
	}
	if !stale && !statusStale {
		return nil
	}
	if wait := r.Throttle.Take(o.key, time.Now()); wait > 0 { // a controller on the hub may be writing it too
		r.Queue.Remind(r.plan.Source, wait)
		r.undecided = true
		return nil
	}

	objects := endpoint.Objects(site.Resource, o.key.Source.Namespace)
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
		site.Observe(obj)
	}
	return err
}
