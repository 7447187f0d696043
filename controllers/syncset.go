package controllers

import (
	"context"

	"syncset.dev/syncset/internal/plan"
)

// reconcileSyncSet compiles a SyncSet into rules.
func (h *hub) reconcileSyncSet(ctx context.Context, name string) error {
	obj := h.syncSets.get(name)
	if obj == nil {
		h.rules.Delete(name)
		return nil
	}
	if obj.DeletionTimestamp == nil {
		// Without the finalizer we could miss the deletion, which is the only evidence of it.
		var err error
		if obj, err = h.syncSets.setFinalizer(ctx, obj, true); err != nil {
			return err
		}
	}
	if set, ok := h.rules.Get(name); ok && set.Is(obj) {
		return nil
	}

	h.rules.Set(name, plan.Compile(obj))
	return nil
}
