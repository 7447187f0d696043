package planner

import (
	"context"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
)

// Bundles reads the hub live. It is a parts.Store, or a fake.
type Bundles interface {
	// Get returns nil for a Bundle that does not exist.
	Get(ctx context.Context, name string) (*v1alpha1.Bundle, error)
	Release(context.Context, *v1alpha1.Bundle) (*bundle.Release, error)
}

// Sets compiles the SyncSets into rules.
type Sets struct {
	API      *state.API
	Rules    *state.Rules
	Teardown state.Teardown
	Bundles  Bundles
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
	refs := plan.LookUp(obj, r.API.SyncSets.Get, func(name string) (*bundle.Release, error) { return r.release(ctx, name) })
	if set, ok := r.Rules.Sets.Get(name); !ok || !set.Is(obj) || set.Spec.Suspend != obj.Spec.Suspend || set.Spec.DeletionPolicy != obj.Spec.DeletionPolicy || !set.Refs.Equal(refs) {
		r.Rules.Sets.Set(name, refs.Compile(obj))
	}
	if len(refs.Releases) < len(obj.Spec.Bundles) {
		return loop.ErrRetry // the parts are not watched
	}
	return nil
}

// release reads a Bundle's content, unless some set has that already.
func (r *Sets) release(ctx context.Context, name string) (_ *bundle.Release, err error) {
	obj := r.API.Bundles.Get(name)
	if obj == nil { // it may have been made just before the SyncSet
		if obj, err = r.Bundles.Get(ctx, name); err != nil {
			return nil, err
		}
	}
	if obj == nil || obj.DeletionTimestamp != nil {
		return nil, bundle.Missing(name)
	}
	for _, set := range r.Rules.Sets.Values() {
		if release := set.Release(name); release != nil && release.Digest == obj.Spec.Digest {
			return release, nil
		}
	}
	return r.Bundles.Release(ctx, obj)
}
