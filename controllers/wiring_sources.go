package controllers

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/planner"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// wireSources says what a change to an object on the hub, or to its watch, wakes.
func (h *hub) wireSources(ctx context.Context) {
	h.sources.Objects.Subscribe(ctx, h.sourceChanged)
	h.sources.Watched.Subscribe(ctx, func(c table.Change[state.KindAt, bool]) { h.imports.Add(c.Key) })
	h.sources.States.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) {
		defer h.progress.Edit()()
		kind := state.KindOfQuery(c.Key)
		if kind.Export == "" {
			h.imports.Add(kind)
		}
		for _, set := range h.rules.UsersOf(kind) {
			h.setStatus.Add(set.Name)
		}
		h.wakeSeekers(h.plans.BySoughtKind.Keys(kind))
		for _, key := range h.sources.In.Keys(state.Scope{Kind: kind.GroupKind()}) {
			if c.New.Live && state.KindOf(key) == kind {
				h.wakeWriters(key, c.New.Resource)
				if obj, ok := h.sources.Objects.Get(key); ok && obj.Bare() && h.sources.Needed(obj) {
					h.plan.AddBulk(key.Source) // content that was loaded during the list could not be kept
				}
			}
		}
		h.wakeUnwanted()
	})
}

func (h *hub) sourceChanged(c table.Change[plan.Key, *plan.Object]) {
	source, site := c.Key.Source, h.sources.SiteOf(c.Key)
	if c.Has {
		h.sources.SeenDeleted.Delete(source)
	}
	if c.Had && c.Has {
		h.checkOrder(c.Old.ResourceVersion, c.New.ResourceVersion)
	}
	if state.IsNamespace(source.ID) && (!c.Had || !c.Has || !maps.Equal(c.Old.Labels, c.New.Labels)) {
		contents := h.sources.In.Keys(state.Scope{Workspace: source.Workspace, Namespace: source.Name})
		if len(contents) > 0 {
			defer h.progress.Edit()()
		}
		h.replan(append(contents, c.Key))
	}
	if !site.Live && !site.Hidden() {
		defer h.progress.Edit()() // it is a part of a list
	}
	if site.Live {
		h.plan.Add(source)
	} else {
		h.plan.AddBulk(source)
	}
	if c.Had && (site.Resource.HasStatus || !c.Has) {
		h.status.Add(source)
	}
	if c.Has && !state.OnHub(source) {
		h.finalizer.Add(source)
	}
	if obj := cmp.Or(c.New, c.Old); obj.ReturnedFor() != (inventory.Source{}) {
		h.returns.Add(obj.ReturnedFor())
		h.wakeFinalizer(obj.ReturnedFor())
	}
	if h.sources.ReturnedFor.Has(source) && (!c.Has || c.New.Terminating) {
		h.returns.Add(source)
	}
	h.wakeSeekers(h.plans.SeekersOf(c.Key))
	h.replanOwned(source)
}

func (h *hub) replan(keys []plan.Key) {
	for _, key := range keys {
		h.plan.AddBulk(key.Source)
		h.wakeFinalizer(key.Source)
	}
}

// replanOwned is for owners that may have started or stopped travelling. What they control may have no plan by which to find it.
func (h *hub) replanOwned(owners ...inventory.Source) {
	for _, owner := range owners {
		for _, key := range h.sources.OwnedBy.Keys(owner) {
			h.plan.AddBulk(key.Source)
		}
	}
}

// credentialsChanged plans a Secret again, and what refers to it, when a SyncTarget starts or stops naming it.
func (h *hub) credentialsChanged(old, now *v1alpha1.SyncTarget) {
	before, after := plan.Credentials(old), plan.Credentials(now)
	if slices.Equal(before, after) {
		return
	}
	for _, id := range slices.Concat(before, after) {
		for _, workspace := range []string{"", h.ClusterID} { // a hub can bind its own export
			for _, key := range h.sources.KeysOf(inventory.Source{Workspace: workspace, ID: id}) {
				h.plan.Add(key.Source)
				h.wakeSeekers(h.plans.SeekersOf(key))
			}
		}
	}
}

func (h *hub) wakeSeekers(sources []inventory.Source) {
	h.plan.Add(sources...)
	for _, source := range sources {
		if p, ok := h.plans.Get(source); ok && len(p.Returns) > 0 {
			h.returns.Add(source)
		}
	}
}

// wakeWriters is for an object that could not be written to while its watch was down.
func (h *hub) wakeWriters(key plan.Key, resource kube.Resource) {
	if resource.HasStatus {
		h.status.AddBulk(key.Source)
	}
	if obj, ok := h.sources.Objects.Get(key); ok && obj.ReturnedFor() != (inventory.Source{}) {
		h.returns.AddBulk(obj.ReturnedFor())
	}
	h.wakeFinalizer(key.Source)
}

func (h *hub) wakeFinalizer(source inventory.Source) {
	if !state.OnHub(source) {
		h.finalizer.AddBulk(source)
	}
}

// wireTenants says what a change to an export's shards or bindings wakes.
func (h *hub) wireTenants(ctx context.Context) {
	tenants := h.sources.Tenants
	tenants.Shards.Subscribe(ctx, func(table.Change[string, []*kube.Endpoint]) { h.watches.Add(struct{}{}) })
	tenants.Tenants.Subscribe(ctx, func(c table.Change[tenant.Key, *tenant.Tenant]) { h.tenant.Add(c.Key) })
	tenants.Slices.Objects.Subscribe(ctx, func(c table.Change[string, []string]) {
		h.imports.Add(slices.DeleteFunc(h.sources.Watched.Keys(), func(kind state.KindAt) bool { return kind.Export != c.Key || c.Has })...)
		h.tenantChanged(nil)
	})
	for _, states := range []table.Table[watch.Query, watch.State]{tenants.Slices.States, tenants.Bindings.States} {
		states.Subscribe(ctx, func(table.Change[watch.Query, watch.State]) { h.tenantChanged(nil) })
	}
}

func (h *hub) tenantChanged(sources []inventory.Source) {
	defer h.progress.Edit()()
	for _, queue := range []loop.Loop[inventory.Source]{h.plan, h.finalizer, h.returns, h.status} {
		queue.AddBulk(sources...)
	}
	h.setStatus.Add(h.rules.Sets.Keys()...)
	h.wakeUnwanted()
}

// wireCoordination says what a change to a coordinator or its instructions wakes.
func (h *hub) wireCoordination(ctx context.Context, leases *planner.Leases) {
	replan := func() {
		for _, set := range h.rules.SortedSets() {
			if set.Coordinated() {
				h.plan.AddBulk(h.plans.BySet.Keys(set)...)
				h.setStatus.Add(set.Name)
			}
		}
	}
	h.api.Leases.Objects.Subscribe(ctx, func(c table.Change[string, *coordinationv1.Lease]) { h.lease.Add(c.Key) })
	h.api.Leases.States.Subscribe(ctx, func(table.Change[watch.Query, watch.State]) { replan() })
	h.sources.States.Subscribe(ctx, func(table.Change[watch.Query, watch.State]) { replan() })
	leases.Holders.Subscribe(ctx, func(table.Change[string, plan.LeaseHolder]) { replan() })
	h.api.Views.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncView]) {
		if !reflect.DeepEqual(planner.InstructionsOf(c.Old), planner.InstructionsOf(c.New)) {
			h.plan.Add(plan.ViewKey(cmp.Or(c.New, c.Old)).Source)
		}
	})
	// One set may be another's rival. And instructions bind an object in other sets too, and where it comes along with another source.
	h.rules.Sets.Subscribe(ctx, func(c table.Change[string, *plan.Set]) {
		defer h.progress.Edit()()
		replan()
		for _, kind := range h.plans.BySoughtKind.Terms() {
			coordinates := func(set *plan.Set) bool { return set != nil && set.Coordinated() && set.Names(kind.GroupKind()) }
			if coordinates(c.Old) || coordinates(c.New) {
				h.plan.AddBulk(h.plans.BySoughtKind.Keys(kind)...)
			}
		}
	})
	h.plans.Subscribe(ctx, func(c table.Change[inventory.Source, *plan.Plan]) {
		for _, p := range []*plan.Plan{c.Old, c.New} {
			if p != nil && p.Coordinator() != "" {
				h.plan.Add(h.plans.SeekersOf(p.Key)...)
			}
		}
	})
}
