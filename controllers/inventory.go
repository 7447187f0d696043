package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// recheck is how soon a reconciler looks again at work that is still under way.
const recheck = 100 * time.Millisecond

// inventoryReconciler keeps a target's Inventory: what must be remembered, and the report.
// It also ends a SyncTarget's deletion, since that depends on both.
type inventoryReconciler struct {
	*hub
	throttle loop.Throttle[string]
}

func newInventoryReconciler(h *hub) *inventoryReconciler {
	return &inventoryReconciler{hub: h, throttle: loop.Throttle[string]{Min: 100 * time.Millisecond, Max: 2 * time.Second}}
}

func (r *inventoryReconciler) reconcile(ctx context.Context, name string) error {
	obj := r.syncTargets.get(name)
	l, ok := r.lanes.Get(name)
	if obj == nil || !ok || l.uid != obj.UID || !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) {
		return nil // an Inventory that a restore brings back may come before its SyncTarget
	}
	if obj.DeletionTimestamp != nil && !l.targetLeaving() {
		return nil // it may be going with its CRD, which asks for nothing: see teardown.go
	}
	recovered := l.rewound.Load() && r.following() // before the rest, which then covers all that the watches have listed
	settled := r.settled() && l.settled()
	if !settled {
		r.loops.inventory.Remind(name, recheck)
	}
	stored, cluster := r.inventories.get(name), obj.Status.ClusterID
	if stored != nil && stored.Status.ClusterID != "" && stored.Status.ClusterID != cluster {
		return r.setAside(ctx, obj, stored)
	}
	if stored == nil {
		stored = &v1alpha1.Inventory{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	complete := settled && l.recorded.Load() && l.blind(anyKind) == ""
	if obj.DeletionTimestamp != nil && (cluster == "" || complete && l.rows.Len() == 0) {
		if !r.loops.placement.Idle() { // its groups move first, lest a new SyncTarget of its name be taken for it
			r.loops.inventory.Remind(name, recheck)
			return nil
		}
		return r.finish(ctx, obj, stored)
	}

	next := stored.DeepCopy()
	next.Status.ClusterID = cluster
	inherited := r.inherit(next)
	r.recordKinds(l, next, settled)
	r.recordOrphans(l, obj, next, complete)
	urgent := !equality.Semantic.DeepEqual(stored.Status, next.Status)
	l.recordMoves(next, complete)
	report(l, next, complete)

	if !equality.Semantic.DeepEqual(stored, next) {
		if wait := r.throttle.Take(name, time.Now()); wait > 0 && !urgent {
			r.loops.inventory.Remind(name, wait)
		} else if err := r.save(ctx, l, next); err != nil {
			return err
		}
	}
	if cluster != "" {
		l.follow(next.Status.Kinds)
		l.recorded.Store(true)
	}
	for _, old := range inherited {
		if err := r.inventories.delete(ctx, old); err != nil {
			return err
		}
	}
	if settled && slices.Contains(next.Status.Orphaned, prune.OrphanedAll) && leavesCopies(obj) && (!complete || obj.Spec.Suspend || l.stuck()) {
		return r.finish(ctx, obj, &v1alpha1.Inventory{}) // the Inventory stays, for the copies that are still to be released
	}
	if complete {
		l.forgetDrops(func(id inventory.ID, c *observed) bool { _, judged := l.rows.Get(id); return c == nil && !judged })
	}
	if complete && recovered && !slices.ContainsFunc(l.list(leftover), l.unbatched) {
		l.rewound.Store(false)
	}
	return nil
}

// save stops applying a kind before the Inventory forgets it.
func (r *inventoryReconciler) save(ctx context.Context, l *lane, next *v1alpha1.Inventory) error {
	l.follow(slices.DeleteFunc(slices.Clone(next.Status.Kinds), func(kind v1alpha1.Kind) bool {
		return !slices.Contains(l.kinds.Values(), plan.GVK(kind))
	}))
	return r.inventories.save(ctx, next)
}

func leavesCopies(obj *v1alpha1.SyncTarget) bool {
	return obj.DeletionTimestamp != nil && obj.Spec.DeletionPolicy != v1alpha1.DeletionPolicyDelete
}

// stuck reports whether every leftover has been tried, and none is on its way out.
func (l *lane) stuck() bool {
	return !slices.ContainsFunc(l.list(leftover), func(r row) bool { return r.health == v1alpha1.Progressing })
}

func (r *inventoryReconciler) finish(ctx context.Context, obj *v1alpha1.SyncTarget, stored *v1alpha1.Inventory) error {
	// It may have had git earlier. A controller that may not list Secrets has stored none.
	if err := r.git.Forget(ctx, obj.Name); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if stored.UID != "" {
		if err := r.inventories.delete(ctx, stored); err != nil {
			return err
		}
	}
	_, err := r.syncTargets.setFinalizer(ctx, obj, false)
	return err
}

// setAside makes way where an Inventory is that of an earlier SyncTarget of the same name. If it has
// copies to release, it is kept under another name for the day that their cluster is registered again.
func (r *inventoryReconciler) setAside(ctx context.Context, obj *v1alpha1.SyncTarget, stored *v1alpha1.Inventory) error {
	if obj.Status.ClusterID == "" { // it may yet turn out to be the same cluster
		if obj.DeletionTimestamp == nil {
			return nil
		}
		return r.finish(ctx, obj, &v1alpha1.Inventory{})
	}
	name := stored.Name + "." + stored.Status.ClusterID
	if slices.Contains(stored.Status.Orphaned, prune.OrphanedAll) && r.inventories.get(name) == nil {
		aside := &v1alpha1.Inventory{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: *stored.Status.DeepCopy()}
		if err := r.inventories.save(ctx, aside); err != nil {
			return err
		}
	}
	return r.inventories.delete(ctx, stored)
}

// inherit takes over the Inventories that deleted SyncTargets left for the same cluster.
func (r *inventoryReconciler) inherit(next *v1alpha1.Inventory) []*v1alpha1.Inventory {
	inherited := slices.DeleteFunc(r.inventories.Objects.Values(), func(old *v1alpha1.Inventory) bool {
		return old.Status.ClusterID != next.Status.ClusterID || old.Name == next.Name ||
			!slices.Contains(old.Status.Orphaned, prune.OrphanedAll) || r.syncTargets.get(old.Name) != nil
	})
	for _, old := range inherited {
		next.Status.Kinds = append(next.Status.Kinds, old.Status.Kinds...)
		next.Status.Orphaned = append(next.Status.Orphaned, prune.OrphanedAll)
	}
	return inherited
}

// recordKinds lists the kinds that may have copies. One is forgotten only when it provably has none.
func (r *inventoryReconciler) recordKinds(l *lane, next *v1alpha1.Inventory, settled bool) {
	named := []schema.GroupVersionKind{apply.NamespaceKind}
	world := r.world(nil)
	if t, ok := r.targets.Get(l.name); ok {
		for _, set := range world.Sets {
			if set.Places(t) {
				named = append(named, set.TargetKinds()...)
			}
		}
	}
	for _, kind := range l.resultsOf.Terms() { // a group may stay on a target that its placement no longer matches
		if _, recorded := l.kinds.Get(kind); !recorded {
			for _, id := range l.resultsOf.Keys(kind) {
				if want := l.want(id); want != nil {
					named = append(named, want.Kind())
					break
				}
			}
		}
	}
	if l.gitMode() == v1alpha1.GitReview {
		filed := l.ledger.Kinds.Terms()
		slices.SortFunc(filed, func(a, b schema.GroupVersionKind) int { return cmp.Compare(a.Version, b.Version) })
		named = append(named, filed...)
	}
	recorded := l.kinds.Values() // someone may have deleted the Inventory
	for _, kind := range next.Status.Kinds {
		recorded = append(recorded, plan.GVK(kind))
	}
	for _, gvk := range recorded {
		state := l.copies.State(gvk)
		empty := settled && (state.Live || errors.Is(state.Err, kube.ErrNotServed)) &&
			!l.resultsOf.Has(gvk.GroupKind()) && !l.copiesIn.Has(scope{kind: gvk.GroupKind()})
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

// recordOrphans remembers whose copies are to be released, until none is left.
func (r *inventoryReconciler) recordOrphans(l *lane, obj *v1alpha1.SyncTarget, next *v1alpha1.Inventory, complete bool) {
	orphaned := next.Status.Orphaned
	if leavesCopies(obj) {
		orphaned = append(orphaned, prune.OrphanedAll)
	}
	for _, set := range r.rules.Values() {
		if set.Orphans() && r.mayHaveCopies(l, set) {
			orphaned = append(orphaned, set.Name)
		}
	}
	if complete && len(orphaned) > 0 {
		leftovers := l.list(leftover)
		orphaned = slices.DeleteFunc(orphaned, func(name string) bool {
			return !slices.ContainsFunc(leftovers, func(r row) bool { return name == prune.OrphanedAll || slices.Contains(r.syncSets, name) })
		})
	}
	slices.Sort(orphaned)
	next.Status.Orphaned = slices.Compact(orphaned)
}

// mayHaveCopies reports whether the set has copies on the lane's target, or that cannot be ruled out.
func (h *hub) mayHaveCopies(l *lane, set *plan.Set) bool {
	if l.countsOf(set.Name).Total > 0 {
		return true
	}
	record := h.inventories.get(l.name)
	t, ok := h.targets.Get(l.name)
	return record != nil && record.Status.ClusterID != "" && l.blind(set.Brings) != "" &&
		(countsNamed(record.Status.SyncSets, set.Name).Total > 0 || ok && set.Matches(t))
}
