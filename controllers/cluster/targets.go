// Package cluster keeps a connection to each SyncTarget, and its Inventory.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
)

// Targets gives each SyncTarget a state.Cluster, and connects that while the right cluster answers.
// It needs a queue with one worker, so that two targets cannot pin one cluster.
type Targets struct {
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Progress *state.Progress
	Teardown state.Teardown
	Git      *review.Manager
	Queue    loop.Loop[string]
	Links    *Links
	Now      func() time.Time
	// Start makes a target's tables and workers, which last until its context ends.
	Start func(context.Context, *v1alpha1.SyncTarget) *state.Cluster
	// Connected is told when a target's link has changed.
	Connected func(*state.Cluster)
	// Lifetime bounds the clusters, which outlive a reconcile.
	Lifetime context.Context //nolint:containedctx // see above

	running map[string]running
	waiting state.Checkpoints[*state.Cluster]
}

type running struct {
	ctx  context.Context //nolint:containedctx // bounds the watches, which are connected later
	stop context.CancelFunc
}

// Reconcile looks at one SyncTarget.
func (r *Targets) Reconcile(ctx context.Context, name string) error {
	obj, err := r.admit(ctx, name)
	c, ok := r.Clusters.Get(name)
	if ok && (obj == nil || obj.UID != c.UID) {
		r.remove(c)
		c = nil
	}
	if obj == nil || err != nil {
		r.forgetDeleted(name)
		return err
	}
	if c == nil {
		c = r.add(obj)
	}
	r.API.Secrets.Want(name, state.SecretQueries(obj)...)
	r.configureGit(c, obj) // before the target's row is written, so that no mode meets the files of another
	if endpoint := c.Endpoint(); endpoint != nil && !slices.Equal(endpoint.Namespaces, obj.Spec.Namespaces) {
		c.Link.Store(nil) // its watches say nothing of the new list
		r.watch(c, nil)
	}
	link := r.Links.link(ctx, obj)
	t := r.standing(obj, link)
	r.Rules.Targets.Set(name, t) // before it connects, lest it prune what is wanted again
	r.Rules.DeletedTargets.Delete(name)
	if link == nil {
		return nil
	}
	if link.Problem.Reason == plan.ReasonUnverified {
		r.Queue.Remind(name, compareAgainAfter)
	}
	if link.Endpoint == nil || obj.Status.ClusterID != "" {
		r.connect(c, link) // otherwise once the cluster is pinned, which brings us here again
	}
	return r.report(ctx, t, c, link)
}

// admit returns the SyncTarget as it is to be acted on, also with an error. One that goes in a teardown is
// absent at once, and leaves its copies, its Inventory and its Secrets' values as they are for its return.
func (r *Targets) admit(ctx context.Context, name string) (*v1alpha1.SyncTarget, error) {
	obj := r.API.SyncTargets.Get(name)
	if obj == nil {
		r.API.SyncTargets.Deletions.Delete(name)
		return nil, nil //nolint:nilnil // absence is an answer here
	}
	why := r.Teardown.Explain(ctx, r.API.SyncTargets.Deletions, "synctargets", obj)
	switch {
	case obj.DeletionTimestamp == nil:
		return r.API.SyncTargets.SetFinalizer(ctx, obj, true)
	case why.Teardown:
		_, err := r.API.SyncTargets.SetFinalizer(ctx, obj, false)
		return nil, err
	case why.Doubt != nil:
		obj = obj.DeepCopy()
		obj.DeletionTimestamp = nil
	}
	r.Queue.Remind(name, state.AskAgainAfter)
	return obj, nil
}

func (r *Targets) add(obj *v1alpha1.SyncTarget) *state.Cluster {
	ctx, stop := context.WithCancel(log.IntoContext(r.Lifetime, log.FromContext(r.Lifetime).WithValues("target", obj.Name)))
	if r.running == nil {
		r.running = map[string]running{}
	}
	r.running[obj.Name] = running{ctx, stop}
	c := r.Start(ctx, obj)
	r.Clusters.Set(obj.Name, c)
	return c
}

func (r *Targets) remove(c *state.Cluster) {
	if c.Deleting() { // one that is merely absent keeps its place in the choices
		r.Rules.DeletedTargets.Set(c.Name, true)
	}
	r.Links.stopProbing(c.Name)
	r.API.Secrets.Want(c.Name)
	r.Rules.Targets.Delete(c.Name)
	r.Clusters.Delete(c.Name)
	r.Git.Remove(c.Git)
	r.waiting.Forget(c)
	r.running[c.Name].stop()
	delete(r.running, c.Name)
	c.Unshare()
}

func (r *Targets) forgetDeleted(name string) {
	if !r.API.ChoicesOn.Has(name) {
		r.Rules.DeletedTargets.Delete(name)
	}
}

// connect moves a cluster's watches to another link.
func (r *Targets) connect(c *state.Cluster, to *state.Link) {
	if from := c.Link.Load(); from != nil && *from == *to {
		return
	}
	if to.Endpoint == nil {
		c.Link.Store(to)
	}
	r.watch(c, to.Endpoint)
	c.Link.Store(to)
	c.WakeAll()
	r.Connected(c)
}

func (r *Targets) watch(c *state.Cluster, endpoint *kube.Endpoint) {
	ctx := r.running[c.Name].ctx
	c.Copies.Connect(ctx, endpoint)
	c.Schemas.Connect(ctx, endpoint)
	c.Origins.Connect(ctx, endpoint)
}

// standing turns the passing of time into facts that plans can depend on. link is nil until it is known.
func (r *Targets) standing(obj *v1alpha1.SyncTarget, link *state.Link) *plan.Target {
	passed := func(at time.Time) bool {
		left := time.Until(at)
		if left > 0 {
			r.Queue.Remind(obj.Name, left)
		}
		return left <= 0
	}
	t := plan.NewTarget(obj)
	if unreadable.Err(obj) != nil {
		return t // it is suspended, and moves nothing elsewhere either
	}
	t.Draining = obj.Spec.EvictAfter != nil && passed(obj.Spec.EvictAfter.Time)
	since, down := plan.OutageOf(obj)
	if !down || link != nil && link.Endpoint != nil {
		return t
	}
	since = since.Add(time.Second) // it was rounded down
	for _, set := range r.Rules.Sets.Values() {
		for _, p := range set.Placements {
			if p.FailoverAfter != nil && passed(since.Add(p.FailoverAfter.Duration)) {
				t.Down = max(t.Down, p.FailoverAfter.Duration)
			}
		}
	}
	return t
}

func (r *Targets) report(ctx context.Context, t *plan.Target, c *state.Cluster, link *state.Link) error {
	obj := t.SyncTarget
	next := obj.DeepCopy()
	status := &next.Status
	status.ObservedGeneration, status.HubID = obj.Generation, string(r.Links.Hub.ID)
	if link.Cluster != nil {
		status.ClusterID = cmp.Or(status.ClusterID, link.Cluster.ID)
		status.NamespaceUIDs = kube.PinOf(obj.Status).Record(link.Cluster, obj.Spec.Namespaces)
	}
	status.KubernetesVersion = cmp.Or(link.Version, status.KubernetesVersion)
	if status.Agent = r.Links.agentStatus(obj); obj.Spec.Agent != nil && link.Endpoint == nil && plan.AwaitsAgent(obj) {
		status.Agent = &v1alpha1.AgentStatus{Awaited: true}
	}
	ready, why := link.Endpoint != nil, cmp.Or(link.Problem, problem.New("Connected", "the target answers"))
	invalid := unreadable.Err(obj)
	if ready { // windows do not hide an outage, which may have to start a failover
		invalid = cmp.Or(invalid, t.WindowsErr)
	}
	if invalid != nil {
		ready, why = false, state.Because(state.ReasonInvalidSpec, problem.Of("", invalid)).Located("%s", problem.Edit("synctarget", obj.Name))
	}
	if doubt := r.API.SyncTargets.DeletionOf(obj).Doubt; doubt != nil {
		why = problem.New(why.Reason, "%v; %v", why, doubt)
	}
	if obj.DeletionTimestamp != nil {
		why = problem.New(why.Reason, "%v; its deletion waits for its copies, as its Inventory shows", why)
		if obj.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete {
			why.Hint = fmt.Sprintf("deletionPolicy: Orphan leaves them, as in `syncset target remove %s --copies=orphan`", obj.Name)
		}
	}
	conditions := state.Conditions{List: &status.Conditions, Hints: &status.Hints, Generation: obj.Generation}
	conditions.Set(v1alpha1.ConditionReady, ready, why)
	_, was := plan.OutageOf(obj)
	if _, is := plan.OutageOf(next); is && !was { // the time until now does not count for failoverAfter
		meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady).LastTransitionTime = metav1.Now()
	}
	reportGit(c, conditions)
	r.reportWindows(t, conditions)
	if equality.Semantic.DeepEqual(obj.Status, *status) {
		return nil
	}
	return r.API.SyncTargets.SaveStatus(ctx, next)
}
