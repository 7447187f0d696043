package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// ownStatus lists the kinds whose status the hub's own API server depends on. It is left alone.
var ownStatus = []schema.GroupKind{plan.NamespaceKind.GroupKind(), kube.CRDKind.GroupKind(), {Group: "apiregistration.k8s.io", Kind: "APIService"}}

// statusReconciler writes what the targets say onto a source, and into its SyncView.
type statusReconciler struct {
	*hub
	throttle loop.Throttle[inventory.Source]
	grace    *grace
	attempts attempts
}

func newStatusReconciler(h *hub) *statusReconciler {
	return &statusReconciler{
		hub:      h,
		throttle: loop.Throttle[inventory.Source]{Min: 250 * time.Millisecond, Max: time.Second},
		grace:    newGrace(),
		attempts: newAttempts(),
	}
}

func (r *statusReconciler) reconcile(ctx context.Context, source inventory.Source) error {
	p, sure := r.planOf(source)
	if !sure {
		r.loops.status.Remind(source, recheck)
		return nil
	}
	if p == nil {
		r.forget(source)
	} else if s := r.siteOf(p.Key); !r.hasStatus(s.Resource) {
		r.warnOfTakenNames(p)
		if s.Live && !s.Resource.HasStatus && r.offersStatus(p) {
			r.warnOnce(p, "NoStatusSubresource", fmt.Sprintf("%s has no status subresource on the hub, so its copy's status stays behind", source.GroupKind()))
		}
		if p.Coordinator() == "" && r.views.get(viewName(source)) == nil {
			return nil
		}
	}
	stored := r.views.get(viewName(source))
	if p == nil && stored == nil {
		return nil
	}
	if p == nil && finished(stored) && slices.ContainsFunc(r.rules.Values(), func(set *plan.Set) bool { return set.MayWant(source) }) {
		r.loops.status.Remind(source, time.Minute) // without its view, it would run again once the set is mended
		return nil
	}
	obj, resource, err := r.read(ctx, p, stored)
	if errors.Is(err, errNotYet) {
		return nil
	}
	if err != nil {
		return err
	}
	previous := stored
	if stored != nil && obj != nil && !describes(stored, obj.UID, obj.Created) {
		previous = nil
	}
	views := r.viewsOf(source, p, previous)
	switch {
	case obj != nil && len(views) == 0 && finished(previous) && r.mayComeBack(source):
		r.loops.status.Remind(source, time.Minute) // without its view, it would run again then
		return nil
	case !onHub(source) && slices.ContainsFunc(views, view.unworded):
		return nil // the tenant would read fixed text in place of what it has read so far
	case obj == nil && len(views) == 0 && stored != nil:
		return r.views.delete(ctx, stored)
	case obj == nil, len(views) > 0 && !slices.ContainsFunc(views, func(v view) bool { return !v.pending }):
		return nil
	}
	if p != nil && stored == nil && len(views) > 0 {
		if wait := r.grace.left(p, views, time.Now()); wait > 0 {
			r.loops.status.Postpone(source, wait) // a reminder would overtake the other tenants
			return nil
		}
	}
	r.grace.forget(source)
	return r.write(ctx, obj, p, resource, views, stored)
}

func finished(stored *v1alpha1.SyncView) bool {
	return stored != nil && slices.ContainsFunc(stored.Status.Targets, func(v v1alpha1.TargetView) bool { return v.Finished })
}

// mayComeBack reports whether a source has no copy only because the hub has lost its SyncSets or SyncTargets.
func (h *hub) mayComeBack(source inventory.Source) bool {
	return h.lanes.Len() == 0 || !slices.ContainsFunc(h.rules.Values(), func(set *plan.Set) bool {
		return set.Names(source.GroupKind()) && (!set.Deleting() || !set.Spec.Suspend) // one that is torn down is both
	})
}

// mute reports whether a source has no status, view or event that its copies' results could change, unless they have a status.
func (h *hub) mute(source inventory.Source) bool {
	p, ok := h.rendered.Get(source)
	return ok && onHub(source) && !h.siteOf(p.Key).Resource.HasStatus && p.Coordinator() == "" && !h.viewed.Has(source)
}

func (r *statusReconciler) hasStatus(resource kube.Resource) bool {
	return resource.HasStatus && !slices.Contains(ownStatus, resource.GroupKind())
}

func (r *statusReconciler) offersStatus(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Outputs, func(claim plan.Output) bool {
		l, ok := r.lanes.Get(claim.Target)
		if !ok || claim.Rule.Passive {
			return false
		}
		c, ok := l.copies.Objects.Get(claim.ID)
		return ok && c.status != ""
	})
}

// forget drops what is remembered of a source once it has no copy left.
func (r *statusReconciler) forget(source inventory.Source) {
	r.attempts.Delete(source)
	r.grace.forget(source)
	r.warnings.Delete(source)
	if !slices.ContainsFunc(r.lanes.Values(), func(l *lane) bool { return l.copiesOf.Has(source) }) {
		r.witnessed.Delete(source)
	}
}

var errNotYet = errors.New("the source's watch or plan will bring us back")

// read returns the source, or nil if it is gone. One whose kind is no longer watched is read live.
func (r *statusReconciler) read(ctx context.Context, p *plan.Plan, stored *v1alpha1.SyncView) (*plan.Object, kube.Resource, error) {
	var key plan.Key
	if p != nil {
		key = p.Key
	} else {
		key = plan.ViewKey(stored)
	}
	if watched, _ := r.watched.Get(kindOf(key)); watched || p != nil {
		state := r.siteOf(key)
		obj, _ := r.sources.Objects.Get(key)
		if p == nil && (errors.Is(state.Err, kube.ErrNotServed) || errors.Is(state.Err, errNoTenant) && r.tenants.Fault(key.Export) == nil) {
			return nil, kube.Resource{}, nil
		}
		if !state.Live || p != nil && (obj == nil || obj.UID != p.UID || obj.Generation != p.Generation) {
			return nil, kube.Resource{}, errNotYet
		}
		return obj, state.Resource, nil
	}
	return r.readUnwatched(ctx, key)
}

func (r *statusReconciler) write(ctx context.Context, obj *plan.Object, p *plan.Plan, resource kube.Resource, views []view, stored *v1alpha1.SyncView) error {
	source := obj.Unstructured()
	in := summary.Input{Source: source, Filtered: r.filtersOnStatus(obj.Source), Now: time.Now()}
	if p != nil {
		in.Rules, in.Fault = p.Summary(source)
		in.Fault = cmp.Or(in.Fault, p.Circular())
	} else if len(views) > 0 {
		in.ConditionsOnly = true // without its rules, we would give away the fields that they keep from it
	}
	for _, v := range views {
		if obj.Export != "" {
			v.Message = v.words().tenant
		}
		in.Views = append(in.Views, summarized(&v.TargetView, v.current))
	}
	next := &v1alpha1.SyncView{}
	if stored != nil {
		next = stored.DeepCopy()
		for i := range stored.Status.Targets {
			in.Previous = append(in.Previous, summarized(&stored.Status.Targets[i], false))
		}
	}
	if err := kube.Unreadable(next); err != nil {
		kube.ForgetUnreadable(next) // so that it is saved without them, or their epoch would lock the coordinator out
		r.warnOnce(&plan.Plan{Key: obj.Key, UID: obj.UID}, "InvalidInstructions", fmt.Sprintf("its coordinator's instructions were dropped: %v", err))
	}
	describeSource(next, obj, p)
	next.Status.Targets = forStorage(views)
	next.Status.Health, _ = summary.Overall(in.Views)

	status, present := r.hideTargets(obj.Export, summary.Status(in)), source.Object["status"]
	sourceStale := r.hasStatus(resource) && !reflect.DeepEqual(present, any(status)) && (present != nil || len(status) > 0)
	if sourceStale {
		wait, worthwhile := r.attempts.worthwhile(obj.Source, in, time.Now())
		if sourceStale = worthwhile; wait > 0 {
			r.loops.status.Remind(obj.Source, wait)
		}
		if wait > 0 && r.attempts.contested(obj.Source) {
			r.warnOnce(&plan.Plan{Key: obj.Key, UID: obj.UID}, "StatusContested", messageContested)
		}
	}
	viewStale := (stored != nil || len(views) > 0) && !equality.Semantic.DeepEqual(stored, next)
	if !sourceStale && !viewStale {
		return nil
	}
	if wait := r.throttle.Take(obj.Source, time.Now()); wait > 0 {
		r.loops.status.Remind(obj.Source, wait)
		return nil
	}
	var err error
	if sourceStale {
		err = r.writeSource(ctx, obj.Key, in, resource)
	}
	switch {
	case len(views) == 0 && stored != nil && err == nil:
		return r.views.delete(ctx, stored)
	case len(views) > 0 && viewStale && !apierrors.IsConflict(err):
		return errors.Join(err, r.views.save(ctx, next))
	default:
		return err
	}
}

// filtersOnStatus reports whether some SyncSet's choice or naming of the source may go by its status.
func (h *hub) filtersOnStatus(source inventory.Source) bool {
	reads := func(expression string) bool { return strings.Contains(expression, "status") }
	return slices.ContainsFunc(h.rules.Values(), func(set *plan.Set) bool {
		placed := slices.ContainsFunc(set.Spec.Placements, func(p v1alpha1.Placement) bool { return reads(p.Filter) })
		return slices.ContainsFunc(set.Spec.Resources, func(r v1alpha1.Resource) bool {
			return plan.GVK(r.Kind).GroupKind() == source.GroupKind() && (placed || reads(r.Filter) || reads(r.Naming.Name) || reads(r.Naming.Namespace))
		})
	})
}
