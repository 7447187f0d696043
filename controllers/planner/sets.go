package planner

import (
	"context"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
)

// Sets compiles the SyncSets into rules.
type Sets struct {
	API      *state.API
	Rules    *state.Rules
	Teardown state.Teardown
	Queue    loop.Loop[string]
}

// Reconcile compiles one SyncSet.
func (r *Sets) Reconcile(ctx context.Context, name string) error {
	obj := r.API.SyncSets.Get(name)
	if obj == nil {
		r.Rules.Sets.Delete(name)
		r.Rules.Selected.Delete(name)
		r.API.SyncSets.Deletions.Delete(name)
		return nil
	}
	if obj.DeletionTimestamp == nil {
		// Without the finalizer we could miss the deletion, which is the only evidence of it.
		var err error
		if obj, err = r.API.SyncSets.SetFinalizer(ctx, obj, true); err != nil {
			return err
		}
	} else {
		r.Queue.Remind(name, state.AskAgainAfter)
	}
	if r.Teardown.Explain(ctx, r.API.SyncSets.Deletions, "syncsets", obj).Holds() {
		// It neither prunes nor releases, and stays only to take its finalizers off the tenants' objects.
		obj = obj.DeepCopy()
		obj.Spec.Suspend, obj.Spec.DeletionPolicy = true, v1alpha1.DeletionPolicyDelete
	}
	if set, ok := r.Rules.Sets.Get(name); !ok || !set.Is(obj) || set.Spec.Suspend != obj.Spec.Suspend || set.Spec.DeletionPolicy != obj.Spec.DeletionPolicy {
		r.Rules.Sets.Set(name, plan.Compile(obj))
	}
	return nil
}
