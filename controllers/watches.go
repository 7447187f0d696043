package controllers

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/watch"
)

// reconcileWatches watches exactly what the rules and the plans depend on: one watch per kind on the hub,
// one per kind and shard for an export however many tenants it has, and one per returned kind on a target.
func (h *hub) reconcileWatches(context.Context, struct{}) error {
	kinds, exports := sets.New(h.soughtKinds.Terms()...), sets.New[string]()
	for _, set := range h.rules.Values() {
		for _, gvk := range set.Reads() {
			kinds.Insert(kindAt{set.Export(), gvk})
		}
		if obj := h.syncSets.get(set.Name); obj != nil {
			for _, kind := range obj.Status.Finalized {
				kinds.Insert(kindAt{kind.APIExport, plan.GVK(kind.Kind)})
			}
		}
	}
	var queries []watch.Query
	for kind := range kinds {
		if kind.export == "" {
			queries = append(queries, watch.Query{GroupVersionKind: kind.GroupVersionKind})
			continue
		}
		exports.Insert(kind.export)
		shards, _ := h.tenants.Shards.Get(kind.export)
		for _, shard := range shards {
			queries = append(queries, watch.Query{GroupVersionKind: kind.GroupVersionKind, At: shard})
		}
	}
	h.watchLeases()
	h.tenants.Follow(sets.List(exports)...)
	h.sources.Want("hub", queries...)
	for _, kind := range slices.DeleteFunc(h.watched.Keys(), kinds.Has) {
		h.watched.Delete(kind)
	}
	for kind := range kinds {
		h.watched.Set(kind, true)
	}

	returned := map[string][]watch.Query{}
	for _, kind := range h.returnedKinds.Terms() {
		returned[kind.target] = append(returned[kind.target], watch.Query{GroupVersionKind: kind.GroupVersionKind})
	}
	for _, l := range h.lanes.Values() {
		l.origins.Want("returns", returned[l.name]...)
	}
	return nil
}
