// Package source reads the hub and its tenants: it runs the watches that the rules and the plans need, reads live
// for evidence, and keeps our marks on the objects there.
package source

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// Watcher watches exactly what the rules and the plans depend on: one watch per kind on the hub, one per
// kind and shard for an export however many tenants it has, and one per returned kind on a target.
type Watcher struct {
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
}

// Reconcile starts and stops watches.
func (w *Watcher) Reconcile(context.Context, struct{}) error {
	kinds, exports := w.kinds(), sets.New[string]()
	var queries, leases []watch.Query
	for kind := range kinds {
		shards := []*kube.Endpoint{nil}
		if kind.Export != "" {
			exports.Insert(kind.Export)
			shards, _ = w.Sources.Tenants.Shards.Get(kind.Export)
		}
		for _, shard := range shards {
			queries = append(queries, watch.Query{GroupVersionKind: kind.GroupVersionKind, At: shard})
		}
	}
	if w.Rules.AnySet((*plan.Set).Coordinated) {
		leases = append(leases, state.LeasesQuery)
	}
	w.API.Leases.Want("hub", leases...)
	w.Sources.Tenants.Follow(sets.List(exports)...)
	w.Sources.Want("hub", queries...)
	for _, kind := range slices.DeleteFunc(w.Sources.Watched.Keys(), kinds.Has) {
		w.Sources.Watched.Delete(kind)
	}
	for kind := range kinds {
		w.Sources.Watched.Set(kind, true)
	}

	returned := map[string][]watch.Query{}
	for _, kind := range w.Plans.ByReturnedKind.Terms() {
		returned[kind.Target] = append(returned[kind.Target], watch.Query{GroupVersionKind: kind.GroupVersionKind})
	}
	for _, c := range w.Clusters.Values() {
		c.Origins.Want("returns", returned[c.Name]...)
	}
	w.forgetKinds()
	return nil
}

func (w *Watcher) kinds() sets.Set[state.KindAt] {
	return sets.New(slices.Concat(w.Plans.BySoughtKind.Terms(), w.Rules.Reading.Terms(), w.API.Finalizing.Terms())...)
}

// forgetKinds drops what is known of the CRDs of kinds that are not watched, and whose objects have no copies.
func (w *Watcher) forgetKinds() {
	for _, kind := range slices.Concat(w.Sources.CRDRemovedAt.Keys(), w.Sources.CRDCreatedAt.Keys()) {
		isKind := func(source inventory.Source) bool { return source.GroupKind() == kind }
		mayHave := func(c *state.Cluster) bool { return !c.SeesAll() || slices.ContainsFunc(c.CopiesOf.Terms(), isKind) }
		watched := slices.ContainsFunc(w.Sources.Watched.Keys(), func(other state.KindAt) bool { return other.GroupKind() == kind })
		if !watched && !slices.ContainsFunc(w.Clusters.Values(), mayHave) {
			w.Sources.CRDRemovedAt.Delete(kind)
			w.Sources.CRDCreatedAt.Delete(kind)
		}
	}
}

// WatchChanged notes that a kind's objects went with its CRD. Once that is imported again they look deleted.
func (w *Watcher) WatchChanged(c table.Change[watch.Query, watch.State]) {
	_, served := w.Sources.AnyVersion(c.Key.GroupKind())
	if !served && state.KindOfQuery(c.Key).Export == "" && errors.Is(c.New.Err, kube.ErrNotServed) && !errors.Is(c.Old.Err, kube.ErrNotServed) {
		w.Sources.CRDRemovedAt.Set(c.Key.GroupKind(), time.Now().UnixNano())
	}
}
