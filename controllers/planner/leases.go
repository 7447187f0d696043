package planner

import (
	"context"
	"time"

	"k8s.io/utils/ptr"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,namespace=syncset-system,resources=leases,verbs=get;list;watch;create;update

// Leases follows the coordinators' Leases, and keeps what plans depend on apart from the renewals.
type Leases struct {
	API     *state.API
	Sources *state.Sources
	Queue   loop.Loop[string]
	// Holders has a row for as long as its Lease exists.
	Holders table.Table[string, plan.LeaseHolder]
}

// Reconcile reads one Lease. Clocks decide only what a hold says.
func (r *Leases) Reconcile(_ context.Context, name string) error {
	lease, ok := r.API.Leases.Objects.Get(name)
	if !ok {
		r.Holders.Delete(name)
		return nil
	}
	holder := plan.LeaseHolder{Name: lease.Labels[v1alpha1.LabelCoordinator], Epoch: ptr.Deref(lease.Spec.LeaseTransitions, 0)}
	if left := kube.LeaseLeft(lease, time.Now()); left > 0 {
		holder.Alive = true
		r.Queue.Remind(name, left)
	}
	r.Holders.Set(name, holder)
	return nil
}

// coordination is the plan.Coordination over the tables.
func (r *Leases) coordination(key plan.Key) (*v1alpha1.Instructions, plan.LeaseHolder, error) {
	watched, _ := r.API.Leases.States.Get(state.LeasesQuery)
	resource := r.Sources.SiteOf(key).Resource
	name := v1alpha1.CoordinatorLease(key.Export, resource.GroupResource())
	holder, known := r.Holders.Get(name)
	_, listed := r.API.Leases.Objects.Get(name)
	switch {
	case !known && (watched.Starting() || listed), resource.Plural == "":
		return nil, holder, plan.ErrNotYet
	case watched.Err != nil: // a deposed coordinator would go unnoticed
		return nil, holder, state.CannotWatch("the coordinators' Leases", ": "+kube.Describe(watched.Err))
	}
	return InstructionsOf(r.API.View(key.Source)), holder, nil
}

// InstructionsOf returns those of a view, which may be nil.
func InstructionsOf(view *v1alpha1.SyncView) *v1alpha1.Instructions {
	if view == nil {
		return nil
	}
	return view.Spec.Instructions
}
