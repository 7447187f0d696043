// Package bundles keeps each Bundle's history, and collects the parts that it no longer uses.
package bundles

import (
	"context"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/unreadable"
)

// +kubebuilder:rbac:groups=syncset.dev,resources=bundles,verbs=get;list;watch;update;patch
// +kubebuilder:rbac:groups=syncset.dev,resources=bundles/status,verbs=update

// Parts is a parts.Store, or a fake.
type Parts interface {
	Claim(ctx context.Context, name string, digests []string, revision int64) error
	Collect(context.Context, *v1alpha1.Bundle) error
}

// Keeper looks after what Bundles store.
type Keeper struct {
	API      *state.API
	Parts    Parts
	Teardown state.Teardown
}

// Reconcile looks at one Bundle.
func (k *Keeper) Reconcile(ctx context.Context, name string) error {
	obj := k.API.Bundles.Get(name)
	if obj == nil {
		k.API.Bundles.Deletions.Delete(name)
		return nil
	}
	if obj.DeletionTimestamp != nil {
		return k.finish(ctx, obj)
	}
	obj, err := k.API.Bundles.SetFinalizer(ctx, obj, true)
	if err != nil || unreadable.Err(obj) != nil { // its history may use any part
		return err
	}
	if bundle.Recorded(obj.Spec) {
		return k.Parts.Collect(ctx, obj)
	}
	next := obj.DeepCopy() // it was written by another tool than `syncset apply`
	next.Spec = bundle.Record(obj.Spec, time.Now())
	if err := k.Parts.Claim(ctx, name, next.Spec.Parts, bundle.Latest(next.Spec).Revision); err != nil {
		return err
	}
	return k.API.Bundles.Save(ctx, next)
}

// finish deletes the parts, unless the Bundle goes with its CRD, binding or workspace and may be restored.
func (k *Keeper) finish(ctx context.Context, obj *v1alpha1.Bundle) error {
	cause := k.Teardown.Explain(ctx, k.API.Bundles.Deletions, "bundles", obj)
	if cause.Doubt != nil {
		return cause.Doubt
	}
	if !cause.Teardown {
		if err := k.Parts.Collect(ctx, obj); err != nil {
			return err
		}
	}
	_, err := k.API.Bundles.SetFinalizer(ctx, obj, false)
	return err
}
