package controllers

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=syncset-system,resources=leases,verbs=get;list;watch;create;update

var leasesQuery = watch.Query{GroupVersionKind: coordinationv1.SchemeGroupVersion.WithKind("Lease"), Namespace: SystemNamespace}

func (h *hub) wireCoordination(ctx context.Context) {
	h.leases = watch.NewPool(watch.Options[string, *coordinationv1.Lease]{
		Key: watch.ByName, Value: watch.Decode[coordinationv1.Lease], LabelSelector: v1alpha1.LabelCoordinator,
	})
	h.claimants = table.New[string](table.Same[plan.LeaseHolder])
	h.loops.lease = loop.New(ctx, loop.Options[string]{Name: "lease"}, h.reconcileLease)
	replan := func() {
		for _, set := range h.rules.Values() {
			if set.Coordinated() {
				h.loops.source.AddBulk(h.sourcesOf.Keys(set)...)
				h.loops.syncSetStatus.Add(set.Name)
			}
		}
	}
	h.leases.Objects.Subscribe(ctx, func(c table.Change[string, *coordinationv1.Lease]) { h.loops.lease.Add(c.Key) })
	h.leases.States.Subscribe(ctx, func(table.Change[watch.Query, watch.State]) { replan() })
	h.claimants.Subscribe(ctx, func(table.Change[string, plan.LeaseHolder]) { replan() })
	h.sources.States.Subscribe(ctx, func(table.Change[watch.Query, watch.State]) { replan() })
	h.rules.Subscribe(ctx, func(table.Change[string, *plan.Set]) { replan() }) // one may be another's rival
	h.views.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncView]) {
		if view := cmp.Or(c.New, c.Old); !reflect.DeepEqual(instructionsOf(c.Old), instructionsOf(c.New)) {
			h.loops.source.Add(plan.ViewKey(view).Source)
		}
	})
	// Instructions bind an object in other sets too, and where it comes along with another source.
	h.rules.Subscribe(ctx, func(c table.Change[string, *plan.Set]) {
		for _, set := range []*plan.Set{c.Old, c.New} {
			if set == nil || !set.Coordinated() {
				continue
			}
			for _, kind := range h.soughtKinds.Terms() {
				if set.Names(kind.GroupKind()) {
					h.loops.source.AddBulk(h.soughtKinds.Keys(kind)...)
				}
			}
		}
	})
	h.rendered.Subscribe(ctx, func(c table.Change[inventory.Source, *plan.Plan]) {
		for _, p := range []*plan.Plan{c.Old, c.New} {
			if p != nil && p.Coordinator() != "" {
				h.loops.source.Add(h.seekersOf(p.Key)...)
			}
		}
	})
	h.leases.Connect(ctx, h.endpoint)
}

func (h *hub) watchLeases() {
	h.leases.Want("hub", only(slices.ContainsFunc(h.rules.Values(), (*plan.Set).Coordinated), leasesQuery)...)
}

func instructionsOf(view *v1alpha1.SyncView) *v1alpha1.Instructions {
	if view == nil {
		return nil
	}
	return view.Spec.Instructions
}

// reconcileLease keeps what plans depend on apart from the renewals. Clocks decide only what a hold says.
func (h *hub) reconcileLease(_ context.Context, name string) error {
	lease, ok := h.leases.Objects.Get(name)
	if !ok {
		h.claimants.Delete(name)
		return nil
	}
	claimant := plan.LeaseHolder{Name: lease.Labels[v1alpha1.LabelCoordinator], Epoch: ptr.Deref(lease.Spec.LeaseTransitions, 0)}
	if left := kube.LeaseLeft(lease, time.Now()); left > 0 {
		claimant.Alive = true
		h.loops.lease.Remind(name, left)
	}
	h.claimants.Set(name, claimant)
	return nil
}

// coordination is the plan.Coordination over the caches.
func (h *hub) coordination(key plan.Key) (*v1alpha1.Instructions, plan.LeaseHolder, error) {
	state, _ := h.leases.States.Get(leasesQuery)
	resource := h.siteOf(key).Resource
	name := v1alpha1.CoordinatorLease(key.Export, resource.GroupResource())
	claimant, known := h.claimants.Get(name)
	_, listed := h.leases.Objects.Get(name)
	switch {
	case !known && (state.Starting() || listed), resource.Plural == "":
		return nil, claimant, plan.ErrNotYet
	case state.Err != nil: // a deposed coordinator would go unnoticed
		return nil, claimant, fmt.Errorf("the coordinators' Leases cannot be watched: %s", kube.Describe(state.Err))
	}
	return instructionsOf(h.views.get(viewName(key.Source))), claimant, nil
}
