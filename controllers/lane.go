package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// lane is all that belongs to one target. It has its own watches, queue and workers, so that a dead
// or slow target delays no other. It lasts through outages, and remembers the copies meanwhile.
type lane struct {
	hub  *hub
	name string
	uid  types.UID
	ctx  context.Context //nolint:containedctx // bounds the watches, which are connected later
	stop context.CancelFunc

	// link is nil until the first probe has ended.
	link atomic.Pointer[link]
	// kinds are recorded in the Inventory and watched. Until recorded, the Inventory has not been read.
	kinds    *table.Table[schema.GroupKind, schema.GroupVersionKind]
	recorded atomic.Bool
	// warm is true once every entry and copy has been looked at.
	warm atomic.Bool
	// sweeps counts the wake-ups that go by the results, and so miss a copy whose result is still being made.
	sweeps atomic.Int64

	copies   *watch.Pool[inventory.ID, *observed]
	copiesIn *table.Index[scope, inventory.ID]
	copiesOf *table.Index[inventory.Source, inventory.ID]
	// referrers finds the copies that need another.
	referrers *table.Index[inventory.ID, inventory.ID]
	// unbound has, under true, the claims that may be waiting for a consumer.
	unbound *table.Index[bool, inventory.ID]
	// inherited has the names of the copies that api-syncagent made.
	inherited *table.Table[inventory.Source, inventory.ID]
	// origins has all objects of the kinds that are returned from here.
	origins   *watch.Pool[inventory.ID, candidate]
	originsIn *table.Index[scope, inventory.ID]
	// departed has the last state of Jobs and Pods that were seen being deleted.
	departed *table.Table[inventory.ID, *observed]
	// schemas follows the CRDs of imported kinds.
	schemas *watch.Pool[string, int64]

	// diagnoses say which Pod keeps a workload from being healthy.
	diagnoses *diagnoses

	// ledger is in git while the target asks for that. wished is true once it has all wishes.
	ledger *review.GitState
	wished atomic.Bool

	// Written by the copy reconciler.
	*results
	memories *table.Table[inventory.ID, memory]
	loop     *loop.Loop[inventory.ID]
	tally    tally
	sending  loop.Throttle[inventory.ID]
	// preparing lets one worker look after a new namespace for all, and listing lets one list its Pods.
	preparing, listing singleflight.Group
	// creating has the sources of the copies that are missing, and that a worker is busy with right now.
	creating *table.Table[inventory.ID, []inventory.Source]
	// vacating has the namespaces that are being deleted right now.
	vacating *table.Table[string, bool]

	// drops says how the leftovers lost their entries. dropped counts the changes that make a batch incomplete.
	drops    *table.Table[inventory.ID, drop]
	dropsBy  *table.Index[inventory.Source, inventory.ID]
	dropped  atomic.Int64
	batching batching
	// found counts, by SyncSet, the copies that were there when their kind was listed.
	found   map[string]int
	foundMu sync.Mutex
	// rewound is true from a restore of the hub's storage until every leftover has been judged.
	rewound atomic.Bool
}

// link is the way to a target, or why there is none.
type link struct {
	endpoint           *kube.Endpoint
	clusterID, version string
	reason, message    string
}

func startLane(ctx context.Context, h *hub, obj *v1alpha1.SyncTarget) *lane {
	l := &lane{
		hub: h, name: obj.Name, uid: obj.UID,
		kinds:     table.New[schema.GroupKind](table.Same[schema.GroupVersionKind]),
		departed:  table.New[inventory.ID, *observed](nil),
		memories:  table.New[inventory.ID, memory](nil),
		creating:  table.New[inventory.ID, []inventory.Source](nil),
		vacating:  table.New[string, bool](nil),
		inherited: table.New[inventory.Source, inventory.ID](nil),
		drops:     table.New[inventory.ID, drop](nil),
		found:     map[string]int{},
		sending:   loop.Throttle[inventory.ID]{Min: 100 * time.Millisecond, Max: 10 * time.Second},
		results:   newResults(),
		ledger:    review.NewGitState(),
	}
	ctx, l.stop = context.WithCancel(log.IntoContext(ctx, log.FromContext(ctx).WithValues("target", l.name)))
	l.ctx = ctx
	l.copies = watch.NewPool(watch.Options[inventory.ID, *observed]{
		Key: byID, Value: l.observe, Deleted: l.depart, LabelSelector: h.id.Selector(), AnyVersion: true,
	})
	l.copiesIn = table.NewIndex(l.copies.Objects, func(id inventory.ID, _ *observed) []scope {
		return append([]scope{{kind: id.GroupKind()}, {namespace: id.Namespace}}, only(podOwners[id.GroupKind()] != nil, scope{kind: id.GroupKind(), namespace: id.Namespace})...)
	})
	l.copiesOf = table.NewIndex(l.copies.Objects, func(_ inventory.ID, c *observed) []inventory.Source { return []inventory.Source{c.Source} })
	l.referrers = table.NewIndex(l.copies.Objects, func(_ inventory.ID, c *observed) []inventory.ID { return c.needs })
	l.unbound = table.NewIndex(l.copies.Objects, func(_ inventory.ID, c *observed) []bool { return only(c.verdict.Class != "", true) })
	l.dropsBy = table.NewIndex(l.drops, func(_ inventory.ID, d drop) []inventory.Source { return []inventory.Source{d.by} })
	l.origins = watch.NewPool(watch.Options[inventory.ID, candidate]{Key: byID, Value: l.candidate})
	l.originsIn = table.NewIndex(l.origins.Objects, func(id inventory.ID, _ candidate) []scope {
		return []scope{{kind: id.GroupKind(), namespace: id.Namespace}}
	})
	l.schemas = watch.NewPool(watch.Options[string, int64]{
		Key:   watch.ByName,
		Value: func(obj *unstructured.Unstructured, _ watch.From) int64 { return obj.GetGeneration() },
	})
	l.loop = loop.New(ctx, loop.Options[inventory.ID]{Name: "copy", Workers: h.Concurrency, Class: apply.Stage, Flow: l.flow}, l.reconcile)
	l.diagnoses = startDiagnoses(ctx, l)
	l.wireDrops(ctx)
	l.wireFound(ctx)
	l.wire(ctx)
	l.wireGit(ctx)
	measured.add(ctx, l)
	h.running.Go(func() {
		select {
		case <-h.planned:
			l.loop.Run(ctx)
		case <-ctx.Done():
		}
	})
	return l
}

func byID(obj *unstructured.Unstructured, _ watch.Query) inventory.ID { return inventory.IDOf(obj) }

// flow names the tenant whose work an ID is.
func (l *lane) flow(id inventory.ID) string {
	if c, ok := l.copies.Objects.Get(id); ok {
		return c.Source.Workspace
	}
	source, _ := l.hub.claimsOn.Any(id)
	return source.Workspace
}

// connect moves the lane to another link.
func (l *lane) connect(to *link) {
	if from := l.link.Load(); from != nil && *from == *to {
		return
	}
	if to.endpoint == nil {
		l.link.Store(to)
	}
	l.copies.Connect(l.ctx, to.endpoint)
	l.schemas.Connect(l.ctx, to.endpoint)
	l.origins.Connect(l.ctx, to.endpoint)
	l.link.Store(to)
	l.wakeAll()
	l.hub.wakeChoices(false)
	l.hub.loops.inventory.Add(l.name)
	l.hub.loops.syncSetStatus.Add(l.hub.rules.Keys()...)
	l.hub.loops.imports.Add(l.hub.watched.Keys()...)
}

// follow watches exactly the given kinds, which the Inventory has recorded.
func (l *lane) follow(kinds []v1alpha1.Kind) {
	queries := make([]watch.Query, len(kinds))
	for i, kind := range kinds {
		queries[i].GroupVersionKind = plan.GVK(kind)
	}
	for _, gvk := range l.kinds.Values() {
		if !slices.Contains(queries, watch.Query{GroupVersionKind: gvk}) {
			l.kinds.Delete(gvk.GroupKind())
		}
	}
	l.copies.Want("inventory", queries...)
	for _, query := range queries {
		l.kinds.Set(query.GroupKind(), query.GroupVersionKind)
	}
}

// record returns the target's Inventory, which is empty if there is none.
func (l *lane) record() *v1alpha1.Inventory {
	return cmp.Or(l.hub.inventories.get(l.name), &v1alpha1.Inventory{})
}

// watchOf returns the state of a kind's watch. One that is not recorded yet is starting.
func (l *lane) watchOf(kind schema.GroupKind) watch.State {
	gvk, _ := l.kinds.Get(kind)
	return l.copies.State(gvk)
}

func (l *lane) hasCopyOf(source inventory.Source) bool {
	return slices.ContainsFunc(l.copiesOf.Keys(source), func(id inventory.ID) bool {
		c, ok := l.copies.Objects.Get(id)
		return ok && c.Marked && !c.Terminating && len(c.SyncSets) > 0
	})
}

// creates reports whether a copy of the source may be on its way to the target. Ask this before looking for its copies.
func (l *lane) creates(source inventory.Source) bool {
	return slices.ContainsFunc(l.creating.Values(), func(sources []inventory.Source) bool { return slices.Contains(sources, source) })
}

// settled reports whether the results reflect all that is known so far. Ask the hub first.
func (l *lane) settled() bool {
	link := l.link.Load()
	if link == nil || link.endpoint != nil && (!l.recorded.Load() || !l.copies.Started()) || !l.loop.Idle() || l.flagged.Has(pending) {
		return false
	}
	if !l.warm.Swap(true) {
		l.hub.wakeViews(l.name)
	}
	return true
}

// blind says why the lane cannot see all of its copies of the kinds that matter, or nothing if it can.
func (l *lane) blind(matters func(schema.GroupKind) bool) string {
	if link := l.link.Load(); link == nil || link.endpoint == nil {
		return "it is not Ready"
	}
	for _, gvk := range l.kinds.Values() {
		if state := l.copies.State(gvk); !state.Live && !errors.Is(state.Err, kube.ErrNotServed) && matters(gvk.GroupKind()) {
			return fmt.Sprintf("%s cannot be watched there", gvk.Kind)
		}
	}
	return ""
}

func anyKind(schema.GroupKind) bool { return true }

func isKind(kind schema.GroupKind) func(schema.GroupKind) bool {
	return func(other schema.GroupKind) bool { return other == kind }
}

// suspended reports whether nothing may be written to the target.
func (l *lane) suspended() bool {
	t, ok := l.hub.targets.Get(l.name)
	return !ok || t.Spec.Suspend
}
