package controllers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/watch"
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
	// stays is true for a copy, and for what every cluster makes by itself.
	stays bool
}

func (l *lane) candidate(obj *unstructured.Unstructured, _ watch.From) candidate {
	return candidate{labels: obj.GetLabels(), stays: l.hub.id.Observe(obj).Managed || render.Generated(obj)}
}

// trouble is what keeps one target's objects from being returned for one source. It is zero if nothing does.
type trouble struct {
	health v1alpha1.Health
	words  words
}

// returnsReconciler copies a source's related objects from its targets to the hub, and removes them once it is gone.
type returnsReconciler struct {
	*hub
	throttle loop.Throttle[plan.Key]
}

func newReturnsReconciler(h *hub) *returnsReconciler {
	return &returnsReconciler{hub: h, throttle: loop.Throttle[plan.Key]{Min: 100 * time.Millisecond, Max: 10 * time.Second}}
}

// returning is one reconcile of the objects that come back with one source.
type returning struct {
	*returnsReconciler
	plan *plan.Plan
	// found has the targets that were looked at, and unseen those that could not be yet.
	found  map[string]trouble
	unseen []string
	// undecided is true if a write was put off, and retry if one failed.
	undecided, retry bool
}

// offered is an object on a target that is to be returned.
type offered struct {
	plan.Return
	// key and clean are the object as the hub is to have it.
	key    plan.Key
	clean  *unstructured.Unstructured
	status any
}

func (rr *returnsReconciler) reconcile(ctx context.Context, source inventory.Source) error {
	p, ok := rr.rendered.Get(source)
	if !ok {
		rr.troubles.Delete(source)
		return rr.removeReturned(ctx, source)
	}
	r := &returning{returnsReconciler: rr, plan: p, found: map[string]trouble{}}
	offers := map[plan.Key][]offered{}
	for _, back := range p.Returns {
		r.found[back.On] = trouble{}
	}
	for _, back := range p.Returns {
		for _, o := range r.collect(ctx, back) {
			offers[o.key] = append(offers[o.key], o)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(offers), func(a, b plan.Key) int { return a.Source.Compare(b.Source.ID) }) {
		r.deliver(ctx, key, offers[key])
	}
	r.report()
	if r.retry {
		return loop.ErrRetry
	}
	return nil
}

// report keeps the last word on a target about which there is no new one.
func (r *returning) report() {
	last, _ := r.troubles.Get(r.plan.Source)
	for target, t := range r.found {
		unseen := slices.Contains(r.unseen, target)
		switch was, known := last[target]; {
		case t != trouble{}:
		case known && (unseen || r.undecided):
			r.found[target] = was
		case unseen:
			delete(r.found, target)
		}
	}
	if len(r.found) == 0 {
		r.troubles.Delete(r.plan.Source)
	} else {
		r.troubles.Set(r.plan.Source, r.found)
	}
}

// complain is for a message that a tenant may read. One that quotes a server goes through blame.
func (r *returning) complain(back plan.Return, health v1alpha1.Health, format string, args ...any) {
	r.record(back, health, public(fmt.Sprintf(format, args...)))
}

func (r *returning) blame(back plan.Return, health v1alpha1.Health, what string, cause words) {
	r.record(back, health, words{what + ": " + cause.whole, what + ": " + cmp.Or(cause.tenant, "ask the provider")})
}

func (r *returning) record(back plan.Return, health v1alpha1.Health, w words) {
	w = w.within(func(message string) string { return fmt.Sprintf("related %s: %s", back.Related.Identifier, message) })
	r.found[back.On] = cmp.Or(r.found[back.On], trouble{health, w})
}

// collect reads what one target offers. Nothing is read for a source that has no copy there.
func (r *returning) collect(ctx context.Context, back plan.Return) []offered {
	l, ok := r.lanes.Get(back.On)
	if !ok || back.Set.Spec.Suspend {
		return nil
	}
	link, state := l.link.Load(), l.origins.State(back.Related.Rule.TargetKind())
	switch c, ok := l.copies.Objects.Get(back.Copy); {
	case !ok || c.Source != r.plan.Source || link == nil || link.endpoint == nil || state.Starting():
		r.unseen = append(r.unseen, back.On)
	case back.Fault != "":
		r.complain(back, v1alpha1.Held, "%s", back.Fault)
	case state.Err != nil:
		r.blame(back, v1alpha1.Degraded, back.Target.GroupKind().String()+" cannot be watched on the target", private(kube.Describe(state.Err)))
	case state.Resource.Namespaced && (back.Target.Namespace == "" || back.Hub.Source.Namespace == ""):
		r.complain(back, v1alpha1.Held, "%v", errNoNamespace)
	default:
		return r.read(ctx, link.endpoint, state.Resource, back, r.matches(l, back, state.Resource))
	}
	return nil
}

func (r *returning) matches(l *lane, back plan.Return, resource kube.Resource) []inventory.ID {
	wanted := back.Target
	if !resource.Namespaced {
		wanted.Namespace = ""
	}
	ids, selector := []inventory.ID{wanted}, labels.Everything()
	if wanted.Name == "" {
		ids = l.originsIn.Keys(scope{kind: wanted.GroupKind(), namespace: wanted.Namespace})
		selector, _ = labels.Parse(back.Selector) // it was made from a selector
	} else if !back.Allows(wanted) {
		r.complain(back, v1alpha1.Held, "%s is outside this workspace's part of the target, so it is refused", wanted)
	}
	return slices.DeleteFunc(ids, func(id inventory.ID) bool {
		c, ok := l.origins.Objects.Get(id)
		return !ok || c.stays || !selector.Matches(c.labels) || !back.Allows(id)
	})
}

// read gets the objects live, so that the values of all of a target's Secrets need not be kept in memory.
func (r *returning) read(ctx context.Context, endpoint *kube.Endpoint, resource kube.Resource, back plan.Return, ids []inventory.ID) []offered {
	var offers []offered
	for _, id := range ids {
		obj, err := endpoint.Get(ctx, resource, id.Namespace, id.Name)
		if err != nil {
			r.blame(back, v1alpha1.Degraded, id.String()+" cannot be read", private(kube.Describe(err)))
			r.retry = true
		}
		if obj == nil || r.id.Observe(obj).Managed {
			continue
		}
		o := offered{Return: back, status: obj.Object["status"]}
		o.key, o.clean = back.OnHub(obj)
		offers = append(offers, o)
	}
	return offers
}

// returnTrouble returns what keeps the copy's related objects from coming back. After a start, that is not known at once.
func (v *visit) returnTrouble(want *plan.Item) (t trouble, known bool) {
	if want.Rule.Passive {
		return t, true
	}
	troubles, _ := v.hub.troubles.Get(want.Plan.Source)
	t, known = troubles[v.name]
	return t, known || v.warm.Load() || v.result.copy.Source != want.Plan.Source ||
		!slices.ContainsFunc(want.Plan.Returns, func(back plan.Return) bool { return back.On == v.name && back.Copy == v.id })
}

func returnedKinds(p *plan.Plan) []kindOn {
	return distinct(p.Returns, func(back plan.Return) kindOn { return kindOn{back.On, back.Related.Rule.TargetKind()} })
}
