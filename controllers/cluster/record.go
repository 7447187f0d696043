package cluster

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
)

// inherit takes over the Inventories that deleted SyncTargets left for the same cluster. first is true as the target is pinned.
func (r *Inventories) inherit(obj *v1alpha1.SyncTarget, next *v1alpha1.Inventory, first bool) (inherited []*v1alpha1.Inventory) {
	if next.Status.ClusterID == "" {
		return nil
	}
	next.Status.NamespaceUIDs = merged(next.Status.NamespaceUIDs, obj.Status.NamespaceUIDs)
	for _, name := range r.API.Orphaning.Keys(prune.OrphanedAll) {
		old := r.API.Inventories.Get(name)
		if old == nil || old.Name == next.Name || !slices.Contains(old.Status.Orphaned, prune.OrphanedAll) || r.API.SyncTargets.Get(old.Name) != nil ||
			!overlap(old.Status.Namespaces, obj.Spec.Namespaces) {
			continue
		}
		switch same, known := sameCluster(old, next); {
		case same:
			inherited = append(inherited, old)
			next.Status.Namespaces = union(next.Status.Namespaces, old.Status.Namespaces)
			next.Status.NamespaceUIDs = merged(old.Status.NamespaceUIDs, next.Status.NamespaceUIDs)
			next.Status.Kinds = append(next.Status.Kinds, old.Status.Kinds...)
			next.Status.Orphaned = append(next.Status.Orphaned, prune.OrphanedAll)
		case first && !known: // it has no copies of its own yet, so it can release all that it finds unwanted
			next.Status.Orphaned = append(next.Status.Orphaned, prune.OrphanedAll)
		}
	}
	return inherited
}

// sameCluster is not known where two Inventories have no namespace in common to tell by.
func sameCluster(a, b *v1alpha1.Inventory) (same, known bool) {
	uidsOf := func(record *v1alpha1.Inventory) map[string]string {
		return kube.PinOf(v1alpha1.SyncTargetStatus{ClusterID: record.Status.ClusterID, NamespaceUIDs: record.Status.NamespaceUIDs}).UIDs
	}
	same, theirs := a.Status.ClusterID == b.Status.ClusterID, uidsOf(b)
	for name, uid := range uidsOf(a) {
		same, known = same || theirs[name] == uid, known || theirs[name] != ""
	}
	return same, same || known
}

func merged(earlier, later map[string]string) map[string]string {
	if len(earlier)+len(later) == 0 {
		return nil
	}
	all := make(map[string]string, len(later))
	maps.Copy(all, earlier)
	maps.Copy(all, later)
	return all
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
	endpoint := c.Endpoint() // what it has seen says nothing of a list that has just been edited
	complete = complete && endpoint != nil && slices.Equal(endpoint.Namespaces, obj.Spec.Namespaces)
	released := func(name string) bool {
		return complete && !anyUnwanted(c, func(row state.Row) bool { return name == prune.OrphanedAll || slices.Contains(row.SyncSets, name) })
	}
	status, narrowed := &next.Status, hides(obj, next)
	outside := sets.New(status.OrphanedOutside...)
	orphaned = slices.DeleteFunc(orphaned, func(name string) bool {
		if name == prune.OrphanedAll && leavesHidden(obj, next) || !released(name) {
			return false
		}
		if set, ok := r.Rules.Sets.Get(name); narrowed && ok && set.Orphans() {
			return false // its deletion waits to see this
		}
		outside.Insert(name)
		return true
	})
	slices.Sort(orphaned)
	status.Orphaned = slices.Compact(orphaned)

	// A set of the same name may have unwanted copies of its own where the earlier one's were released.
	widened := !narrowed || !sets.New(status.ReleasedIn...).HasAll(obj.Spec.Namespaces...)
	switch done := !widened || !slices.ContainsFunc(outside.UnsortedList(), func(name string) bool { return !released(name) }); {
	case !narrowed && done, outside.Len() == 0:
		status.OrphanedOutside, status.ReleasedIn = nil, nil
	case done:
		status.OrphanedOutside, status.ReleasedIn = sets.List(outside), sets.List(sets.New(obj.Spec.Namespaces...))
	case narrowed && outside.Len() > len(status.OrphanedOutside):
		status.OrphanedOutside, status.ReleasedIn = sets.List(outside), nil
	}
}

// recordMoves counts the unwanted copies that have a replacement. After a restart, that looks like a copy that another target had anyway.
func recordMoves(c *state.Cluster, next *v1alpha1.Inventory, complete bool) {
	moving := map[string]int32{}
	for _, id := range c.Drops.Replaced.Keys(true) {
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
