package controllers

import (
	"context"

	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/watch"
)

// reconcileSyncSet compiles a SyncSet into rules, and watches what it names.
func (h *hub) reconcileSyncSet(ctx context.Context, name string) error {
	obj := h.syncSets.get(name)
	if obj == nil {
		h.rules.Delete(name)
		h.sources.Want(name)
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

	set := plan.Compile(obj)
	var queries []watch.Query
	for _, gvk := range set.Reads() {
		queries = append(queries, watch.Query{GroupVersionKind: gvk})
	}
	h.rules.Set(name, set)
	h.sources.Want(name, queries...)
	return nil
}
