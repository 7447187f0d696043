package controllers

import (
	"context"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
)

// reconcileSyncSet compiles a SyncSet into rules.
func (h *hub) reconcileSyncSet(ctx context.Context, name string) error {
	obj := h.syncSets.get(name)
	if obj == nil {
		h.rules.Delete(name)
		h.syncSets.deletions.Delete(name)
		return nil
	}
	if obj.DeletionTimestamp == nil {
		// Without the finalizer we could miss the deletion, which is the only evidence of it.
		var err error
		if obj, err = h.syncSets.setFinalizer(ctx, obj, true); err != nil {
			return err
		}
	} else {
		h.loops.syncSet.Remind(name, askAgainAfter)
	}
	if h.explain(ctx, h.syncSets.deletions, "syncsets", obj).holds() {
		// It neither prunes nor releases, and stays only to take its finalizers off the tenants' objects.
		obj = obj.DeepCopy()
		obj.Spec.Suspend, obj.Spec.DeletionPolicy = true, v1alpha1.DeletionPolicyDelete
	}
	if set, ok := h.rules.Get(name); !ok || !set.Is(obj) || set.Spec.Suspend != obj.Spec.Suspend || set.Spec.DeletionPolicy != obj.Spec.DeletionPolicy {
		h.rules.Set(name, plan.Compile(obj))
	}
	return nil
}
