package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/gates/approval"
	"syncset.dev/syncset/controllers/gates/deletion"
	"syncset.dev/syncset/controllers/gates/order"
	"syncset.dev/syncset/controllers/gates/repair"
	"syncset.dev/syncset/controllers/gates/rollout"
	"syncset.dev/syncset/controllers/gates/suspension"
	"syncset.dev/syncset/controllers/gates/window"
	"syncset.dev/syncset/controllers/gc"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/syncer"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// burstDelay lets one look cover the many results of a burst.
const burstDelay = 25 * time.Millisecond

// tallyDelay is burstDelay for a look at all targets, which costs more in a larger fleet.
func (h *hub) tallyDelay() time.Duration {
	return max(burstDelay, time.Duration(h.clusters.Len())*time.Millisecond)
}

// startTarget puts together the stages that run on one target's queue, until ctx ends.
func (h *hub) startTarget(ctx context.Context, obj *v1alpha1.SyncTarget) *state.Cluster {
	c := state.NewCluster(obj, h.Hub, h.api, h.rules, h.plans)
	rolloutGate := &rollout.Gate{Rules: h.rules, Plans: h.plans, Judge: h.judge}
	approvalGate := &approval.Gate{API: h.api, Rules: h.rules, Plans: h.plans, Events: h.events}
	windowGate := &window.Gate{Now: time.Now}
	orderGate := &order.Gate{Rules: h.rules, Plans: h.plans}
	deletionGate := &deletion.Gate{Cluster: c, Sources: h.sources, Rules: h.rules, Plans: h.plans, Progress: h.progress, Baseline: h.baseline}
	collector := &gc.Collector{
		Sources: h.sources, Rules: h.rules, Plans: h.plans, Steps: h.steps, Live: h.live, Events: h.events, Replan: h.plan.Add,
		Witnesses: []state.Witness{deletionGate, approvalGate}, Gates: []state.RemovalGate{rolloutGate, windowGate, orderGate},
	}
	worker := &syncer.Worker{
		Cluster: c, Hub: h.Hub, API: h.api, ReturnProblems: h.plans.ReturnProblems, Progress: h.progress, Events: h.events, Replan: h.plan.Add,
		Gates: []state.Gate{
			rolloutGate, approvalGate, deletionGate, windowGate, orderGate,
			&repair.Gate{Hub: h.ID, API: h.api, Plans: h.plans, Store: h.released}, &suspension.Gate{Rules: h.rules, Plans: h.plans},
		},
		Collect: collector.Collect,
		Writer: func(endpoint *kube.Endpoint, resource kube.Resource) state.Writer {
			return apply.Target{Hub: h.ID, Endpoint: endpoint, Resource: resource}
		},
		Pods:    syncer.NewPods(ctx, c, h.api),
		Sending: loop.Throttle[inventory.ID]{Min: 100 * time.Millisecond, Max: 10 * time.Second},
	}
	approvalGate.Decide = collector.Propose
	c.Queue = loop.New(ctx, loop.Options[inventory.ID]{Name: "copy", Workers: h.Concurrency, Class: apply.Stage, Flow: c.Flow, Pool: h.workers}, worker.Reconcile)
	c.OnWarm = func() {
		h.wakeViews(c.Name)
		h.wakeReleased(c)
	}

	turns := &order.Judge{Cluster: c, Rules: h.rules, Plans: h.plans, Progress: h.progress, Now: time.Now}
	turns.Queue = loop.New(ctx, loop.Options[string]{Name: "order"}, turns.Reconcile)

	checker := &approval.Checker{Cluster: c, Hub: h.ID}
	checker.Tries = loop.New(ctx, loop.Options[inventory.ID]{Name: "check", Workers: min(h.Concurrency, 2)}, checker.Reconcile)

	deletionGate.Follow(ctx)
	forGood := context.WithoutCancel(ctx) // the target's own tables go with it
	checker.Follow(forGood)
	h.wireCopies(forGood, c)
	h.wireResults(forGood, c, turns.Queue)
	measured.add(ctx, h.ID, c)
	openWhenListed(forGood, c)
	h.startOnUse(ctx, c, c.Queue, worker.Pods.Queue, turns.Queue, checker.Tries)
	return c
}

func (h *hub) connected(c *state.Cluster) {
	if c.Endpoint() == nil { // it will not be listed
		c.Open()
	}
	h.scheduler.Wake(false)
	h.inventory.Add(c.Name)
	h.setStatus.Add(h.rules.Sets.Keys()...)
	h.imports.Add(h.sources.Watched.Keys()...)
}

// wireCopies says what a change on the target wakes.
func (h *hub) wireCopies(ctx context.Context, c *state.Cluster) {
	c.Copies.Objects.Subscribe(ctx, func(change table.Change[inventory.ID, *state.Copy]) {
		wakeNeighbours(c, change)
		if source := cmp.Or(change.New, change.Old).Source; !change.Had || !change.Has || change.Old.Source != source {
			h.wakeFinalizer(source)
			if p, ok := h.plans.Get(source); ok && len(p.Returns) > 0 {
				h.returns.AddBulk(source)
			}
			if !change.Has && !c.CopiesIn.Has(state.Scope{Workspace: source.Workspace, All: true}) {
				h.tenant.Add(slices.DeleteFunc(h.sources.SeenUnbound.Keys(), func(key tenant.Key) bool { return key.Workspace != source.Workspace })...)
			}
		}
	})
	c.Copies.States.Subscribe(ctx, func(change table.Change[watch.Query, watch.State]) {
		if c.WakeKind(change.Key.GroupKind()); change.New.Live && c.Warm() {
			h.wakeReleased(c)
		}
		h.inventory.Add(c.Name)
		h.imports.Add(slices.DeleteFunc(h.sources.Watched.Keys(), func(kind state.KindAt) bool { return h.rules.OnTargets(kind) != change.Key.GroupVersionKind })...)
		h.scheduler.Wake(false)
	})
	c.Kinds.Subscribe(ctx, func(change table.Change[schema.GroupKind, schema.GroupVersionKind]) { c.WakeKind(change.Key) })
	c.Schemas.Objects.Subscribe(ctx, func(table.Change[string, int64]) { h.imports.Add(h.rules.Imports.Keys()...) })

	wakeReturns := func(kind schema.GroupKind) {
		for _, returned := range h.plans.ByReturnedKind.Terms() {
			if returned.Target == c.Name && returned.GroupKind() == kind {
				h.returns.AddBulk(h.plans.ByReturnedKind.Keys(returned)...)
			}
		}
	}
	c.Origins.States.Subscribe(ctx, func(change table.Change[watch.Query, watch.State]) { wakeReturns(change.Key.GroupKind()) })
	c.Origins.Objects.Subscribe(ctx, func(change table.Change[inventory.ID, state.Origin]) {
		named, anonymous := state.ObjectOn{Target: c.Name, ID: change.Key}, state.ObjectOn{Target: c.Name, ID: change.Key}
		if anonymous.Name = ""; change.Key.Namespace == "" { // a plan does not know that the kind has no namespaces
			wakeReturns(change.Key.GroupKind())
		} else {
			h.returns.Add(slices.Concat(h.plans.ByReturned.Keys(named), h.plans.ByReturned.Keys(anonymous))...)
		}
	})
}

// wakeNeighbours wakes a copy that has changed, and those that depend on it.
func wakeNeighbours(c *state.Cluster, change table.Change[inventory.ID, *state.Copy]) {
	id := change.Key
	// The look that follows our own create is short, and frees its place in the queue. Every create waits for that at a Namespace.
	if _, ours := c.Creating.Get(id); change.Had || ours || state.IsNamespace(id) {
		c.Queue.Add(id)
	} else {
		c.Queue.AddBulk(id)
	}
	if !change.Has && id.Namespace != "" && !c.CopiesIn.Has(state.Scope{Namespace: id.Namespace}) {
		c.Queue.AddBulk(apply.NamespaceID(id.Namespace))
	}
	if id.GroupKind() == kube.CRDKind.GroupKind() {
		c.Copies.Retry()
	}
	if change.Had && (!change.Has || change.Old.Digest != change.New.Digest) {
		c.Queue.AddBulk(slices.DeleteFunc(slices.Clone(change.Old.Needs), func(id inventory.ID) bool { return id.Name == "" || c.Rendered(id) != nil })...)
	}
	if change.Had && change.Has && change.Old.Verdict.Health != change.New.Verdict.Health && state.Workloads[id.GroupKind()] != nil { // its rollout may have ended
		c.Queue.AddBulk(slices.DeleteFunc(c.Results.Flagged.Keys(state.Unwanted), func(other inventory.ID) bool {
			return other.Namespace != id.Namespace || !render.Mountable(other.GroupKind())
		})...)
	}
	for _, needed := range cmp.Or(change.New, change.Old).Needs { // it may have made the Pod that a claim waits for
		if claim := c.Copy(needed); claim != nil && claim.Verdict.Class != "" {
			c.Queue.AddBulk(needed)
		}
	}
}

// wireResults says what a change in the target's results, or in its repository, wakes.
func (h *hub) wireResults(ctx context.Context, c *state.Cluster, turns loop.Loop[string]) {
	c.Results.Subscribe(ctx, func(change table.Change[inventory.ID, *state.Result]) {
		delay := h.tallyDelay()
		for _, r := range []*state.Result{change.Old, change.New} {
			if r == nil {
				continue
			}
			for _, source := range r.Sources {
				switch shared := crowdDelay(len(r.Sources)); {
				case (r.Copy == nil || r.Copy.Status == "") && h.mute(source):
				case shared > 0: // one look then covers the changes that follow
					h.status.Postpone(source, shared)
				default:
					h.status.Add(source)
				}
			}
			for _, set := range r.SyncSets {
				h.setStatus.Postpone(set, delay)
			}
			for _, name := range r.Bundles() {
				h.bundleStatus.Postpone(name, delay)
			}
		}
		if change.Has && change.New.Awaits != nil && (!change.Had || !ptr.Equal(change.Old.Awaits, change.New.Awaits)) {
			h.step.Postpone(*change.New.Awaits, delay)
		}
		if change.Has && change.New.Ticket != nil && (!change.Had || !ptr.Equal(change.Old.Ticket, change.New.Ticket)) {
			turns.Postpone(change.New.Ticket.Set, burstDelay)
		}
		h.inventory.Postpone(c.Name, delay+c.Results.Slack()+h.rules.Slack())
	})
	c.Git.Files.Subscribe(ctx, func(change table.Change[inventory.ID, review.File]) { c.Queue.AddBulk(change.Key) })
	c.Git.State.Subscribe(ctx, func(change table.Change[struct{}, *review.State]) {
		if change.Had != change.Has || change.Old.Read != change.New.Read {
			c.WakeAll()
			c.Proposed.Store(false)
		}
		c.Queue.AddBulk(c.Results.Flagged.Keys(state.Unapproved)...)
		h.inventory.Add(c.Name)
		h.target.Add(c.Name)
	})
}
