package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/loop"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/watch"
	"syncset.dev/syncset/inventory"
)

// kindOn is a kind on a target, and objectOn an object there, or without a name any in its namespace.
type (
	kindOn struct {
		target string
		schema.GroupVersionKind
	}
	objectOn struct {
		target string
		inventory.ID
	}
)

// candidate is what is kept of an object on a target that may have to be returned.
type candidate struct {
	labels labels.Set
	// ours is true for a copy, which never travels back.
	ours bool
}

func (l *lane) candidate(obj *unstructured.Unstructured, _ watch.From) candidate {
	return candidate{labels: obj.GetLabels(), ours: l.hub.id.Observe(obj).Managed}
}

// trouble is what keeps one target's objects from being returned for one source.
type trouble struct {
	health  v1alpha1.Health
	message string
}

// returning is one reconcile of the objects that come back with one source.
type returning struct {
	*hub
	plan     *plan.Plan
	troubles map[string]trouble
	retry    bool
}

// offered is an object on a target that is to be returned.
type offered struct {
	plan.Return
	obj      *unstructured.Unstructured
	resource kube.Resource
}

// reconcileReturns copies a source's related objects from its targets to the hub, and removes them once it is gone.
func (h *hub) reconcileReturns(ctx context.Context, source inventory.Source) error {
	p, ok := h.rendered.Get(source)
	if !ok {
		h.troubles.Delete(source)
		return h.removeReturned(ctx, source)
	}
	r := &returning{hub: h, plan: p, troubles: map[string]trouble{}}
	offers := map[plan.Key][]offered{}
	for _, back := range p.Returns {
		for _, o := range r.collect(ctx, back) {
			offers[o.Hub] = append(offers[o.Hub], o)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(offers), func(a, b plan.Key) int { return a.Source.Compare(b.Source.ID) }) {
		r.deliver(ctx, key, offers[key])
	}
	if len(r.troubles) == 0 {
		h.troubles.Delete(source)
	} else {
		h.troubles.Set(source, r.troubles)
	}
	if r.retry {
		return loop.ErrRetry
	}
	return nil
}

func (r *returning) complain(back plan.Return, health v1alpha1.Health, format string, args ...any) {
	if _, ok := r.troubles[back.On]; !ok {
		r.troubles[back.On] = trouble{health, fmt.Sprintf("related %s: ", back.Related.Identifier) + fmt.Sprintf(format, args...)}
	}
}

// collect reads what one target offers. Nothing is read for a source that has no copy there.
func (r *returning) collect(ctx context.Context, back plan.Return) []offered {
	l, ok := r.lanes.Get(back.On)
	if !ok || back.Set.Spec.Suspend {
		return nil
	}
	link := l.link.Load()
	if c, ok := l.copies.Objects.Get(back.Copy); !ok || c.Source != r.plan.Source || link == nil || link.endpoint == nil {
		return nil
	}
	if back.Fault != "" {
		r.complain(back, v1alpha1.Held, "%s", back.Fault)
		return nil
	}
	state := l.origins.State(back.Related.Rule.TargetKind())
	if state.Err != nil {
		r.complain(back, v1alpha1.Degraded, "%s cannot be watched on the target: %s", back.Target.GroupKind(), kube.Describe(state.Err))
	}
	if !state.Live {
		return nil
	}
	if !state.Resource.Namespaced {
		back.Target.Namespace, back.Hub.Source.Namespace = "", ""
	}
	var offers []offered
	for _, id := range r.matches(l, back) {
		obj, err := link.endpoint.Get(ctx, state.Resource, id.Namespace, id.Name)
		if err != nil {
			r.complain(back, v1alpha1.Degraded, "%s cannot be read: %s", id, kube.Describe(err))
			r.retry = true
		}
		if obj != nil {
			o := offered{Return: back, obj: obj, resource: state.Resource}
			o.Hub.Source.Name = cmp.Or(back.Hub.Source.Name, id.Name)
			offers = append(offers, o)
		}
	}
	return offers
}

func (r *returning) matches(l *lane, back plan.Return) []inventory.ID {
	ids, selector := []inventory.ID{back.Target}, labels.Everything()
	if back.Target.Name == "" {
		ids = l.originsIn.Keys(scope{kind: back.Target.GroupKind(), namespace: back.Target.Namespace})
		selector, _ = labels.Parse(back.Selector) // it was made from a selector
	} else if !back.Allows(back.Target) {
		r.complain(back, v1alpha1.Held, "%s is outside this workspace's part of the target, so it is refused", back.Target)
	}
	return slices.DeleteFunc(ids, func(id inventory.ID) bool {
		c, ok := l.origins.Objects.Get(id)
		return !ok || c.ours || !selector.Matches(c.labels) || !back.Allows(id)
	})
}

// deliver writes one object on the hub, unless the targets disagree about it or its name is taken.
func (r *returning) deliver(ctx context.Context, key plan.Key, offers []offered) {
	s := r.siteOf(key)
	if !s.Live {
		if s.Err != nil && !errors.Is(s.Err, errNoTenant) {
			r.complain(offers[0].Return, v1alpha1.Held, "%s cannot be returned: %s", key.Source.ID, kube.Describe(s.Err))
		}
		return
	}
	present, _ := r.sources.Objects.Get(key)
	chosen, ok := r.choose(key, present, offers)
	if !ok {
		return
	}
	if err := r.write(ctx, s, present, chosen); err != nil {
		r.failed(chosen, err)
	}
}

// choose stays with the target that the hub's object came from for as long as the source is placed there.
func (r *returning) choose(key plan.Key, present *plan.Object, offers []offered) (chosen offered, ok bool) {
	chosen, ok = offers[0], true
	if present != nil {
		marks := present.Unstructured().GetAnnotations()
		by, from := marks[v1alpha1.AnnotationReturnedBy], marks[v1alpha1.AnnotationReturnedFrom]
		switch {
		case by == "" && chosen.Set.Spec.Adopt:
		case by != string(r.id) || present.ReturnedFor != r.plan.Source:
			if by != string(r.id) || !carries(present.Unstructured(), travelling(chosen)) { // two sources may share one
				r.complain(chosen.Return, v1alpha1.Conflict, "%s exists on the hub and is not this source's; delete it, or choose another name", key.Source.ID)
			}
			return chosen, false
		case slices.ContainsFunc(r.plan.Returns, func(back plan.Return) bool { return r.originMark(back.On) == from }):
			i := slices.IndexFunc(offers, func(o offered) bool { return r.originMark(o.On) == from })
			if ok = i >= 0; ok {
				chosen = offers[i]
			}
		}
	}
	agreed := travelling(chosen)
	if !ok {
		agreed = present.Unstructured()
	}
	for _, o := range offers {
		if !carries(agreed, contentOf(travelling(o))) {
			r.complain(o.Return, v1alpha1.Conflict, "another target offers %s too; use target in its name, and set targetName", key.Source.ID)
		}
	}
	return chosen, ok
}

func returnedKinds(p *plan.Plan) []kindOn {
	return distinct(p.Returns, func(back plan.Return) kindOn { return kindOn{back.On, back.Related.Rule.TargetKind()} })
}
