package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// recheckEach bounds the rate at which all targets together are looked at again while their work is under way.
const recheckEach = 2 * time.Millisecond

// Inventories keeps each target's Inventory: what must be remembered, and the report.
// It also ends a SyncTarget's deletion, since that depends on both.
type Inventories struct {
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Progress *state.Progress
	Git      *review.Manager
	Notes    table.Table[string, NoteTry]
	Queue    loop.Loop[string]
	Throttle loop.Throttle[string]

	waiting state.Checkpoints[string]
	edits   edits
	// resting has, for a target with many problems or unwanted copies, the time until which they are not listed again.
	resting sync.Map
	// finished has the UID of a SyncTarget that was let go, until the cache knows that too.
	finished sync.Map
}

// Reconcile looks at one target.
func (r *Inventories) Reconcile(ctx context.Context, name string) error {
	obj := r.API.SyncTargets.Get(name)
	if uid, _ := r.finished.Load(name); obj != nil && uid == obj.UID {
		return nil // or its Inventory would be made again
	}
	r.finished.Delete(name)
	c, ok := r.Clusters.Get(name)
	if ok {
		defer openUnlessRecorded(c)
	}
	// An Inventory that a restore brings back may come before its SyncTarget. And one that is going with its CRD asks for nothing.
	if obj == nil || !ok || c.UID != obj.UID || !controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) || obj.DeletionTimestamp != nil && !c.Deleting() {
		r.waiting.Forget(name)
		if obj == nil {
			r.edits.forget(name)
			r.resting.Delete(name)
		}
		return nil
	}
	reached := r.Progress.Planned
	if obj.DeletionTimestamp != nil { // its groups move first, lest a new SyncTarget of its name be taken for it
		reached = r.Progress.Placed
	}
	recovered := c.Drops.Rewound.Load() && r.following() // before the rest, which then covers all that the watches have listed
	planned := r.waiting.Reached(name, reached)
	upToDate := planned && c.UpToDate()
	if !upToDate {
		r.recheck(c)
	}
	stored, pinned := c.Inventory(), obj.Status.ClusterID
	if stored.Status.ClusterID != "" && stored.Status.ClusterID != pinned {
		return r.setAside(ctx, obj, stored)
	}
	complete := upToDate && c.SeesAll()
	noted := stored.Status.Review == nil
	emptied, hidden := complete && c.Results.Len() == 0, leavesHidden(obj, stored)
	if obj.DeletionTimestamp != nil && noted && (pinned == "" || emptied && !hidden) {
		if !planned {
			return nil
		}
		return r.finish(ctx, obj, stored)
	}

	next := stored.DeepCopy()
	next.Name, next.Status.ClusterID, next.Status.Namespaces = name, pinned, reach(obj, stored)
	inherited := r.inherit(obj, next, stored.Status.ClusterID == "")
	r.recordKinds(c, next, upToDate)
	r.recordOrphans(c, obj, next, complete)
	urgent := !equality.Semantic.DeepEqual(stored.Status, next.Status)
	recordMoves(c, next, complete)
	urgent = urgent || movesMore(stored.Status.Moving, next.Status.Moving)
	r.recordGit(c, next)
	if urgent || r.rested(name) {
		r.recordObserved(c, next, upToDate) // before the report, which is then at least as late
		r.report(c, next, complete)
		if err := r.write(ctx, c, stored, next, urgent); err != nil {
			return err
		}
	}
	if pinned != "" {
		follow(c, next.Status.Kinds)
		c.Recorded.Store(true)
	}
	for _, old := range inherited {
		if err := r.API.Inventories.Delete(ctx, old); err != nil {
			return err
		}
	}
	if upToDate && noted && slices.Contains(next.Status.Orphaned, prune.OrphanedAll) && leavesCopies(obj) && (!complete || obj.Spec.Suspend || stuck(c) || emptied && hidden) {
		return r.finish(ctx, obj, &v1alpha1.Inventory{}) // the Inventory stays, for the copies that are still to be released
	}
	if complete {
		c.ForgetDrops(func(id inventory.ID, o *state.Copy) bool { _, judged := c.Results.Get(id); return o == nil && !judged })
	}
	if complete && recovered && !anyUnwanted(c, func(row state.Row) bool { return unbatched(c, row) }) {
		c.Drops.Rewound.Store(false)
	}
	return nil
}

// openUnlessRecorded ends a restarted target's wait for lists that have not begun, and may never.
func openUnlessRecorded(c *state.Cluster) {
	if !c.Recorded.Load() {
		c.Open()
	}
}

// write saves a change: at once if it is urgent, and otherwise when the throttle allows.
func (r *Inventories) write(ctx context.Context, c *state.Cluster, stored, next *v1alpha1.Inventory, urgent bool) error {
	if equality.Semantic.DeepEqual(stored.Spec, next.Spec) && equality.Semantic.DeepEqual(stored.Status, next.Status) {
		return nil
	}
	if !urgent {
		if wait := r.Throttle.Take(c.Name, time.Now()); wait > 0 {
			r.Queue.Remind(c.Name, wait)
			return nil
		}
	}
	return r.save(ctx, c, next)
}

func (r *Inventories) recheck(c *state.Cluster) {
	r.Queue.Remind(c.Name, max(loop.PollInterval, time.Duration(r.Clusters.Len())*recheckEach)+c.Results.Slack()+r.Rules.Slack())
}

// following reports whether the caches follow all that the hub serves.
func (r *Inventories) following() bool {
	watches := append(r.Sources.States.Values(), r.API.SyncSets.Watch(), r.API.SyncTargets.Watch(), r.API.Choices.Watch())
	return !slices.ContainsFunc(watches, func(s watch.State) bool { return !s.Live && !state.Unserved(s.Err) })
}

// save stops applying a kind before the Inventory forgets it.
func (r *Inventories) save(ctx context.Context, c *state.Cluster, next *v1alpha1.Inventory) error {
	follow(c, slices.DeleteFunc(slices.Clone(next.Status.Kinds), func(kind v1alpha1.Kind) bool {
		return !slices.Contains(c.Kinds.Values(), plan.GVK(kind))
	}))
	return r.API.Inventories.Save(ctx, next)
}

// follow watches exactly the given kinds, which the Inventory has recorded.
func follow(c *state.Cluster, kinds []v1alpha1.Kind) {
	queries := make([]watch.Query, len(kinds))
	for i, kind := range kinds {
		queries[i].GroupVersionKind = plan.GVK(kind)
	}
	for _, gvk := range c.Kinds.Values() {
		if !slices.Contains(queries, watch.Query{GroupVersionKind: gvk}) {
			c.Kinds.Delete(gvk.GroupKind())
		}
	}
	c.Copies.Want("inventory", queries...)
	for _, query := range queries {
		c.Kinds.Set(query.GroupKind(), query.GroupVersionKind)
	}
}

func leavesCopies(obj *v1alpha1.SyncTarget) bool {
	return obj.DeletionTimestamp != nil && obj.Spec.DeletionPolicy != v1alpha1.DeletionPolicyDelete
}

func anyUnwanted(c *state.Cluster, test func(state.Row) bool) bool {
	for row := range c.Results.Each(state.Unwanted) {
		if test(row) {
			return true
		}
	}
	return false
}

// stuck reports whether unwanted copies are left, and none is on its way out. The last may have gone during this reconcile.
func stuck(c *state.Cluster) bool {
	left := slices.Collect(c.Results.Each(state.Unwanted))
	return len(left) > 0 && !slices.ContainsFunc(left, func(row state.Row) bool { return row.Health == v1alpha1.Progressing })
}

func (r *Inventories) finish(ctx context.Context, obj *v1alpha1.SyncTarget, stored *v1alpha1.Inventory) error {
	// It may have had git earlier. A controller that may not list Secrets has stored none.
	if err := r.Git.Forget(ctx, obj.Name); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if stored.UID != "" {
		if err := r.API.Inventories.Delete(ctx, stored); err != nil {
			return err
		}
	}
	if _, err := r.API.SyncTargets.SetFinalizer(ctx, obj, false); err != nil {
		return err
	}
	r.finished.Store(obj.Name, obj.UID)
	return nil
}

// setAside makes way where an Inventory is that of an earlier SyncTarget of the same name. If it has
// copies to release, it is kept under another name for the day that their cluster is registered again.
func (r *Inventories) setAside(ctx context.Context, obj *v1alpha1.SyncTarget, stored *v1alpha1.Inventory) error {
	if obj.Status.ClusterID == "" { // it may yet turn out to be the same cluster
		if obj.DeletionTimestamp == nil {
			return nil
		}
		return r.finish(ctx, obj, &v1alpha1.Inventory{})
	}
	name := stored.Name + "." + stored.Status.ClusterID
	if slices.Contains(stored.Status.Orphaned, prune.OrphanedAll) && r.API.Inventories.Get(name) == nil {
		aside := &v1alpha1.Inventory{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: *stored.Status.DeepCopy()}
		if err := r.API.Inventories.Save(ctx, aside); err != nil {
			return err
		}
	}
	return r.API.Inventories.Delete(ctx, stored)
}
