package cluster

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
)

// inherit takes over the Inventories that deleted SyncTargets left for the same cluster.
func (r *Inventories) inherit(obj *v1alpha1.SyncTarget, next *v1alpha1.Inventory) []*v1alpha1.Inventory {
	inherited := slices.DeleteFunc(r.API.Inventories.Objects.Values(), func(old *v1alpha1.Inventory) bool {
		return old.Status.ClusterID != next.Status.ClusterID || old.Name == next.Name ||
			!slices.Contains(old.Status.Orphaned, prune.OrphanedAll) || r.API.SyncTargets.Get(old.Name) != nil ||
			!overlap(old.Status.Namespaces, obj.Spec.Namespaces)
	})
	for _, old := range inherited {
		next.Status.Namespaces = union(next.Status.Namespaces, old.Status.Namespaces)
		next.Status.Kinds = append(next.Status.Kinds, old.Status.Kinds...)
		next.Status.Orphaned = append(next.Status.Orphaned, prune.OrphanedAll)
	}
	return inherited
}

// recordKinds lists the kinds that may have copies. One is forgotten only when it provably has none.
func (r *Inventories) recordKinds(c *state.Cluster, next *v1alpha1.Inventory, upToDate bool) {
	named := r.wantedKinds(c)
	confined := c.Outside(apply.NamespaceID(""))
	recorded := c.Kinds.Values() // someone may have deleted the Inventory
	for _, kind := range next.Status.Kinds {
		recorded = append(recorded, plan.GVK(kind))
	}
	for _, gvk := range recorded {
		watched := c.Copies.State(gvk)
		// A confined target may have copies that it does not see, and must find them if it is widened.
		empty := upToDate && (watched.Live && !confined || errors.Is(watched.Err, kube.ErrNotServed)) &&
			!c.Results.OfKind.Has(gvk.GroupKind()) && !c.CopiesIn.Has(state.Scope{Kind: gvk.GroupKind()})
		if !empty {
			named = append(named, gvk)
		}
	}
	slices.SortStableFunc(named, func(a, b schema.GroupVersionKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
	next.Status.Kinds = nil
	for _, gvk := range slices.CompactFunc(named, func(a, b schema.GroupVersionKind) bool { return a.GroupKind() == b.GroupKind() }) {
		next.Status.Kinds = append(next.Status.Kinds, plan.KindOf(gvk))
	}
}

// wantedKinds returns the kinds that are to have copies. The first version of each counts.
func (r *Inventories) wantedKinds(c *state.Cluster) []schema.GroupVersionKind {
	named, t := []schema.GroupVersionKind{apply.NamespaceKind}, c.Target()
	for _, set := range r.Rules.SortedSets() {
		if t != nil && set.Places(t) {
			named = append(named, set.TargetKinds()...)
		}
	}
	for _, kind := range c.Results.OfKind.Terms() { // a group may stay on a target that its placement no longer matches
		if _, recorded := c.Kinds.Get(kind); recorded {
			continue
		}
		for _, id := range c.Results.OfKind.Keys(kind) {
			if item := c.Rendered(id); item != nil {
				named = append(named, item.Kind())
				break
			}
		}
	}
	if c.GitMode() == v1alpha1.GitReview {
		filed := c.Git.Kinds.Terms()
		slices.SortFunc(filed, func(a, b schema.GroupVersionKind) int { return cmp.Compare(a.Version, b.Version) })
		named = append(named, filed...)
	}
	return named
}

// recordOrphans remembers whose copies are to be released, until none is left.
func (r *Inventories) recordOrphans(c *state.Cluster, obj *v1alpha1.SyncTarget, next *v1alpha1.Inventory, complete bool) {
	orphaned := next.Status.Orphaned
	if leavesCopies(obj) {
		orphaned = append(orphaned, prune.OrphanedAll)
	}
	for _, set := range r.Rules.Sets.Values() {
		if set.Orphans() && c.MayHaveCopies(set) {
			orphaned = append(orphaned, set.Name)
		}
	}
	orphaned = slices.DeleteFunc(orphaned, func(name string) bool {
		if name == prune.OrphanedAll && leavesHidden(obj, next) {
			return false
		}
		return complete && !anyUnwanted(c, func(row state.Row) bool { return name == prune.OrphanedAll || slices.Contains(row.SyncSets, name) })
	})
	slices.Sort(orphaned)
	next.Status.Orphaned = slices.Compact(orphaned)
}

// recordMoves counts the unwanted copies that have a replacement. After a restart, that looks like a copy that another target had anyway.
func recordMoves(c *state.Cluster, next *v1alpha1.Inventory, complete bool) {
	moving := map[string]int32{}
	for _, id := range c.Drops.Keys() {
		if d, _ := c.DropOf(id); d.Cause == prune.Replaced && c.Rendered(id) == nil {
			moving[d.Set]++
		}
	}
	for _, stored := range next.Status.Moving {
		if !complete || anyUnwanted(c, func(row state.Row) bool { return unexplained(c, row) && slices.Contains(row.SyncSets, stored.SyncSet) }) {
			moving[stored.SyncSet] = max(moving[stored.SyncSet], stored.Count)
		}
	}
	next.Status.Moving = nil
	for _, set := range slices.Sorted(maps.Keys(moving)) {
		next.Status.Moving = append(next.Status.Moving, v1alpha1.MovingCopies{SyncSet: set, Count: moving[set]})
	}
}

// movesMore reports whether a restart would lose a move that has begun.
func movesMore(stored, next []v1alpha1.MovingCopies) bool {
	return slices.ContainsFunc(next, func(m v1alpha1.MovingCopies) bool {
		return !slices.ContainsFunc(stored, func(s v1alpha1.MovingCopies) bool { return s.SyncSet == m.SyncSet && s.Count >= m.Count })
	})
}

// unexplained reports whether an unwanted copy is from before this process, and has not been judged yet.
func unexplained(c *state.Cluster, row state.Row) bool {
	_, noted := c.Drops.Get(row.ID)
	return !noted && (row.Undecided || row.Pending)
}

// unbatched reports whether an unwanted copy has yet to be judged.
func unbatched(c *state.Cluster, row state.Row) bool {
	d, _ := c.Drops.Get(row.ID)
	return row.Undecided && d.Batch == nil && d.Cause != prune.Requested
}
