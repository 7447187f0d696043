package state

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// Clusters has the targets by name. The cluster stage writes it, and a row goes with its SyncTarget.
type Clusters = table.Table[string, *Cluster]

// Cluster is all that is known of one target. It has its own watches and queue, so that a dead or slow
// target delays no other. It lasts through outages, and remembers the copies meanwhile.
type Cluster struct {
	Name string
	UID  types.UID
	// Queue has the IDs that the gates, the syncer and gc are to look at.
	Queue loop.Loop[inventory.ID]

	// Link is nil until the first probe has ended, and again after an edit of spec.namespaces.
	Link atomic.Pointer[Link]
	// Kinds are recorded in the Inventory and watched. Until Recorded, the Inventory has not been read.
	Kinds    table.Table[schema.GroupKind, schema.GroupVersionKind]
	Recorded atomic.Bool

	// Watches write these, and delete their rows.
	Copies   *watch.Pool[inventory.ID, *Copy]
	CopiesIn table.Index[Scope, inventory.ID]
	CopiesOf table.Index[inventory.Source, inventory.ID]
	// Unbound has, under true, the claims that may be waiting for a consumer.
	Unbound table.Index[bool, inventory.ID]
	// Origins has all objects of the kinds that are returned from here, and Schemas the generations of imported kinds' CRDs.
	Origins   *watch.Pool[inventory.ID, Origin]
	OriginsIn table.Index[Scope, inventory.ID]
	Schemas   *watch.Pool[string, int64]
	// Departed has the last state of Jobs and Pods that were seen being deleted, for as long as they are desired.
	Departed table.Table[inventory.ID, *Copy]

	// Git is in a repository while the target asks for that.
	Git *review.GitState
	// Proposed is true once the gates have told git of every item.
	Proposed atomic.Bool

	// The syncer writes these two, and deletes their rows once an ID has neither an item nor a copy.
	Results  *Results
	Memories table.Table[inventory.ID, Memory]
	// Creating has the sources of the copies that a worker is creating, and Vacating the namespaces that one is deleting, right now.
	Creating table.Table[inventory.ID, []inventory.Source]
	Vacating table.Table[string, bool]
	// Inherited has the names of the copies that api-syncagent made. The syncer writes it, and a row goes with its source's plan.
	Inherited table.Table[inventory.Source, inventory.ID]

	// Turns has the answers to each SyncSet's tickets. The order gate writes it, and a row goes with the last ticket.
	Turns table.Table[string, map[inventory.ID]Turn]

	Drops *Drops
	Tally struct{ Repaired, Pruned, Released atomic.Int64 }
	// Sweeps counts the wake-ups that go by the results, and so miss a copy whose result is still being made.
	Sweeps atomic.Int64
	// OnWarm is called once every item and copy has been looked at.
	OnWarm func()

	opening   opening
	warm      atomic.Bool
	wasPinned bool
	referrers table.Index[inventory.ID, inventory.ID]
	hub       *Hub
	api       *API
	rules     *Rules
	plans     *Plans
}

// Link is the way to a target, or why there is none.
type Link struct {
	Endpoint *kube.Endpoint
	Cluster  *kube.Fingerprint
	Version  string
	Problem  problem.Problem
}

// NewCluster returns empty tables. The caller adds the queue.
func NewCluster(obj *v1alpha1.SyncTarget, hub *Hub, api *API, rules *Rules, plans *Plans) *Cluster {
	ids := &table.Keyspace[inventory.ID]{}
	c := &Cluster{
		Name: obj.Name, UID: obj.UID, hub: hub, api: api, rules: rules, plans: plans, OnWarm: func() {}, wasPinned: obj.Status.ClusterID != "",
		Kinds:     table.New[schema.GroupKind](table.Same[schema.GroupVersionKind]),
		Departed:  table.New[inventory.ID, *Copy](nil),
		Git:       review.NewGitState(),
		Creating:  table.New[inventory.ID, []inventory.Source](nil),
		Vacating:  table.New[string, bool](nil),
		Inherited: table.New[inventory.Source, inventory.ID](nil),
		Turns:     table.New[string, map[inventory.ID]Turn](nil),
		Drops:     newDrops(),
		opening:   opening{opened: make(chan struct{})},
	}
	c.Results = newResults(table.NewPacked(ids, (*Result).equal, c.packResult, packedResult.unpack))
	c.Memories = table.NewPacked(ids, nil, c.packMemory, packedMemory.unpack)
	byID := func(obj *unstructured.Unstructured, _ watch.Query) inventory.ID { return inventory.IDOf(obj) }
	namespaceOf := func(id inventory.ID) string { return id.Namespace }
	c.Copies = watch.NewPool(watch.Options[inventory.ID, *Copy]{
		Objects: table.NewPacked(ids, nil, c.packCopy, packedCopy.unpack),
		Key:     byID, NamespaceOf: namespaceOf, Value: c.observe, Deleted: c.sawDeleted, LabelSelector: hub.ID.Selector(), AnyVersion: true, Turns: hub.Lists,
	})
	c.CopiesIn = table.NewIndex(c.Copies.Objects, func(id inventory.ID, o *Copy) []Scope {
		return slices.Concat([]Scope{{Kind: id.GroupKind()}, {Namespace: id.Namespace}},
			only(Workloads[id.GroupKind()] != nil, Scope{Kind: id.GroupKind(), Namespace: id.Namespace}),
			only(!OnHub(o.Source), Scope{Workspace: o.Source.Workspace, All: true}))
	})
	c.CopiesOf = table.NewIndex(c.Copies.Objects, func(_ inventory.ID, o *Copy) []inventory.Source { return []inventory.Source{o.Source} })
	c.Unbound = table.NewIndex(c.Copies.Objects, func(_ inventory.ID, o *Copy) []bool { return only(o.Verdict.Class != "", true) })
	c.referrers = table.NewIndex(c.Copies.Objects, func(_ inventory.ID, o *Copy) []inventory.ID { return o.Needs })
	c.Origins = watch.NewPool(watch.Options[inventory.ID, Origin]{Key: byID, NamespaceOf: namespaceOf, Turns: hub.Lists, Value: func(obj *unstructured.Unstructured, _ watch.From) Origin {
		return Origin{Labels: obj.GetLabels(), Stays: hub.ID.Observe(obj).Managed || render.Generated(obj)}
	}})
	c.OriginsIn = table.NewIndex(c.Origins.Objects, func(id inventory.ID, _ Origin) []Scope {
		return []Scope{{Kind: id.GroupKind(), Namespace: id.Namespace}}
	})
	c.Schemas = watch.NewPool(watch.Options[string, int64]{
		Key: watch.ByName, Value: func(obj *unstructured.Unstructured, _ watch.From) int64 { return obj.GetGeneration() },
	})
	return c
}

// Target returns the SyncTarget as planning sees it, or nil.
func (c *Cluster) Target() *plan.Target {
	t, _ := c.rules.Targets.Get(c.Name)
	return t
}

// Suspended reports whether nothing may be written to the target.
func (c *Cluster) Suspended() bool { return !c.Standstill().IsZero() }

// Standstill says why nothing may be written to the target, if so.
func (c *Cluster) Standstill() problem.Problem {
	switch t := c.Target(); {
	case t != nil && !t.Spec.Suspend:
		return problem.Problem{}
	case t != nil && unreadable.Err(t) != nil:
		return Private(problem.Of(ReasonInvalidSpec, unreadable.Err(t))).Within("SyncTarget " + c.Name + " is invalid: ")
	}
	return problem.New("Suspended", "SyncTarget %s is suspended", c.Name).WithHint("to go on, run %s", problem.Set("synctarget", c.Name, "suspend", "false"))
}

// Closed says why the target takes no change at this time, if so, and when it will.
func (c *Cluster) Closed(now time.Time) (why problem.Problem, until time.Time) {
	if t := c.Target(); t != nil {
		return t.Closed(now)
	}
	return c.Standstill(), until
}

// Deleting reports whether the SyncTarget is being deleted.
func (c *Cluster) Deleting() bool {
	t := c.Target()
	return t != nil && t.Deleting()
}

// GitMode is empty without git.
func (c *Cluster) GitMode() v1alpha1.GitMode { return GitModeOf(c.Target()) }

// GitModeOf is empty for nil too. The owner's deletion of a SyncTarget needs no review.
func GitModeOf(t *plan.Target) v1alpha1.GitMode {
	if t != nil && t.Spec.Git != nil && !t.Deleting() {
		return t.Spec.Git.Mode
	}
	return ""
}

// Inventory returns the target's Inventory, which is empty if there is none.
func (c *Cluster) Inventory() *v1alpha1.Inventory {
	return cmp.Or(c.api.Inventories.Get(c.Name), &v1alpha1.Inventory{})
}

// ExactID returns the cluster's ID, if it is known. It does not go by Target, which may lack the pin when the copies are already listed.
func (c *Cluster) ExactID() string {
	if obj := c.api.SyncTargets.Get(c.Name); obj != nil && obj.UID == c.UID {
		return obj.Status.ExactClusterID()
	}
	return ""
}

// Endpoint is nil while the target cannot be used.
func (c *Cluster) Endpoint() *kube.Endpoint {
	if link := c.Link.Load(); link != nil {
		return link.Endpoint
	}
	return nil
}

// WatchOf returns the state of a kind's watch. One that is not recorded yet is starting.
func (c *Cluster) WatchOf(kind schema.GroupKind) watch.State {
	gvk, _ := c.Kinds.Get(kind)
	return c.Copies.State(gvk)
}

// WatchAt is WatchOf for one object, whose namespace may be seen while another is not.
func (c *Cluster) WatchAt(id inventory.ID) watch.State {
	gvk, _ := c.Kinds.Get(id.GroupKind())
	return c.Copies.StateIn(gvk, id.Namespace)
}

// Outside reports whether spec.namespaces leaves an object out. That it has no known copy then means nothing.
func (c *Cluster) Outside(id inventory.ID) bool { return !c.Target().Outside(id).IsZero() }

// Admitted reports whether the namespace that a link shows is known to be no other target's. The Inventory records that.
func (c *Cluster) Admitted(link *Link, namespace string) bool {
	if !link.Endpoint.Confined() {
		return true
	}
	record := c.api.Inventories.Get(c.Name)
	return record != nil && link.Cluster.UIDs[namespace] != "" && record.Status.NamespaceUIDs[namespace] == link.Cluster.UIDs[namespace]
}

// Narrowed reports whether the target may have copies outside of its spec.namespaces.
func (c *Cluster) Narrowed() bool {
	t, record := c.Target(), c.Inventory().Status
	return t != nil && len(t.Spec.Namespaces) > 0 && record.ClusterID != "" &&
		(len(record.Namespaces) == 0 || slices.ContainsFunc(record.Namespaces, func(name string) bool { return !slices.Contains(t.Spec.Namespaces, name) }))
}

// ClusterScoped reports whether the target is known to serve a kind without namespaces.
func (c *Cluster) ClusterScoped(kind schema.GroupKind) bool {
	resource := c.WatchOf(kind).Resource
	return resource.Plural != "" && !resource.Namespaced
}

// Blind says why the copies of the kinds that matter cannot all be seen, or nothing if they can.
func (c *Cluster) Blind(matters func(schema.GroupKind) bool) string {
	if c.Endpoint() == nil {
		return "it is not Ready"
	}
	for _, gvk := range c.Kinds.Values() {
		if watched := c.Copies.State(gvk); !watched.Live && !errors.Is(watched.Err, kube.ErrNotServed) && matters(gvk.GroupKind()) {
			return fmt.Sprintf("%s cannot be watched there", gvk.Kind)
		}
	}
	return ""
}

// Sees reports whether all copies of a kind can be seen.
func (c *Cluster) Sees(kind schema.GroupKind) bool {
	return c.Blind(func(other schema.GroupKind) bool { return other == kind }) == ""
}

// SeesAll reports whether every copy that is not Outside can be seen.
func (c *Cluster) SeesAll() bool {
	return c.Recorded.Load() && c.Blind(func(schema.GroupKind) bool { return true }) == ""
}

// UpToDate reports whether the results reflect the plans and the copies as they are now.
func (c *Cluster) UpToDate() bool {
	if !c.listed() || !c.Queue.Idle() || c.Results.Flagged.Has(Pending) {
		return false
	}
	if !c.warm.Swap(true) {
		c.OnWarm()
	}
	return true
}

// UpToDateFor is UpToDate for one SyncSet's results, which need not wait for tenants that it does not read.
func (c *Cluster) UpToDateFor(set string) bool {
	if c.UpToDate() {
		return true
	}
	return c.rules.NeedsNoTenant(set) && c.listed() && c.Queue.IdleFor("") && !slices.ContainsFunc(c.Results.Flagged.Keys(Pending), func(id inventory.ID) bool {
		r, ok := c.Results.Get(id)
		return ok && slices.Contains(r.SyncSets, set)
	})
}

// LookedAt is Warm for those who judge the steps of rollouts, and so cannot wait for a result that waits for a step.
func (c *Cluster) LookedAt() bool {
	return c.Warm() || c.listed() && c.Queue.Idle() && !slices.ContainsFunc(c.Results.Flagged.Keys(Pending), func(id inventory.ID) bool {
		r, ok := c.Results.Get(id)
		return ok && r.Awaits == nil
	})
}

// listed reports whether all copies that can be known are, and the queue has been told of all plans.
func (c *Cluster) listed() bool {
	link := c.Link.Load()
	return c.IsOpen() && link != nil && (link.Endpoint == nil || c.Recorded.Load() && c.Copies.Started())
}

// Warm reports whether the results have been up to date once. Until then, what the hub has stored may be the better knowledge.
func (c *Cluster) Warm() bool { return c.warm.Load() }

// Unproven reports whether the SyncTarget is new and not Warm yet. What the hub calls healthy under its name may then be on an earlier one.
func (c *Cluster) Unproven() bool { return !c.wasPinned && !c.Warm() }
