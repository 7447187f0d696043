package controllers

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// wire makes the loops, and says which change wakes which.
func (h *hub) wire(ctx context.Context) {
	h.loops.syncSet = loop.New(ctx, loop.Options[string]{Name: "syncset"}, h.reconcileSyncSet)
	h.loops.syncSetStatus = loop.New(ctx, loop.Options[string]{Name: "syncset-status", Workers: 2}, newSetReporter(h).reconcile)
	h.loops.syncTarget = loop.New(ctx, loop.Options[string]{Name: "synctarget"}, newTargetReconciler(ctx, h).reconcile)
	h.loops.inventory = loop.New(ctx, loop.Options[string]{Name: "inventory", Workers: 4}, newInventoryReconciler(h).reconcile)
	h.loops.source = loop.New(ctx, loop.Options[inventory.Source]{Name: "source", Workers: 2, Flow: workspaceOf}, h.reconcileSource)
	h.loops.status = loop.New(ctx, loop.Options[inventory.Source]{Name: "status", Workers: 8, Flow: workspaceOf}, newStatusReconciler(h).reconcile)
	h.loops.imports = loop.New(ctx, loop.Options[kindAt]{Name: "import", Workers: 2}, h.reconcileImport)
	h.loops.placement = loop.New(ctx, loop.Options[plan.Group]{Name: "placement"}, h.reconcilePlacement)
	h.loops.barrier = loop.New(ctx, loop.Options[barrier]{Name: "barrier"}, h.reconcileBarrier)
	h.loops.watches = loop.New(ctx, loop.Options[struct{}]{Name: "watches"}, h.reconcileWatches)
	h.loops.tenant = loop.New(ctx, loop.Options[tenant.Key]{Name: "tenant"}, h.reconcileTenant)
	h.loops.returns = loop.New(ctx, loop.Options[inventory.Source]{Name: "returns", Workers: 4, Flow: workspaceOf}, newReturnsReconciler(h).reconcile)
	h.loops.finalizer = loop.New(ctx, loop.Options[inventory.Source]{Name: "finalizer", Workers: 4, Flow: workspaceOf}, h.reconcileFinalizer)

	h.wireTenants(ctx)
	h.wireCoordination(ctx)
	h.wireAPI(ctx)
	h.wireSources(ctx)
	h.wireCredentials(ctx)
	h.wireOwners(ctx)
	h.wireTables(ctx)
}

func workspaceOf(source inventory.Source) string { return source.Workspace }

func (h *hub) wireAPI(ctx context.Context) {
	h.syncSets.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncSet]) {
		h.loops.syncSet.Add(c.Key)
		h.loops.syncSetStatus.Add(c.Key)
		if set, ok := h.rules.Get(c.Key); ok && c.Had && c.Has && !slices.Equal(c.Old.Status.Finalized, c.New.Status.Finalized) {
			h.loops.watches.Add(struct{}{})
			h.loops.finalizer.AddBulk(slices.DeleteFunc(h.sourcesOf.Keys(set), onHub)...)
		}
	})
	h.syncTargets.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncTarget]) {
		h.loops.syncTarget.Add(c.Key)
		h.loops.inventory.Add(c.Key)
		if c.Had && (!c.Has || c.Old.Status.ClusterID != c.New.Status.ClusterID) {
			h.loops.syncTarget.Add(h.syncTargets.Objects.Keys()...) // one of them may be its duplicate
		}
	})
	h.secrets.Objects.Subscribe(ctx, func(c table.Change[types.NamespacedName, *corev1.Secret]) { h.secretChanged(c.Key) })
	h.secrets.States.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) {
		h.secretChanged(types.NamespacedName{Namespace: c.Key.Namespace, Name: c.Key.Name})
	})
	h.inventories.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.Inventory]) {
		h.loops.inventory.Add(c.Key)
		l, ok := h.lanes.Get(c.Key)
		if ok && c.Had && c.Has && (!slices.Equal(c.Old.Spec.Confirmed, c.New.Spec.Confirmed) || !slices.Equal(c.Old.Status.Orphaned, c.New.Status.Orphaned)) {
			l.wakeLeftovers()
		}
	})
	h.choices.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncChoice]) {
		group := plan.ChoiceGroup(cmp.Or(c.New, c.Old))
		h.loops.source.AddBulk(h.members.Keys(group)...)
		h.loops.placement.Add(group)
	})
	h.views.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncView]) {
		if c.Has {
			h.loops.status.AddBulk(plan.ViewKey(c.New).Source)
		} else {
			h.loops.status.AddBulk(plan.ViewKey(c.Old).Source)
		}
	})
}

func (h *hub) secretChanged(name types.NamespacedName) {
	for _, t := range h.syncTargets.Objects.Values() {
		if slices.Contains(secretsOf(t), name) {
			h.loops.syncTarget.Add(t.Name)
		}
	}
}

func (h *hub) wireTables(ctx context.Context) {
	h.rules.Subscribe(ctx, func(c table.Change[string, *plan.Set]) {
		h.loops.watches.Add(struct{}{})
		if c.Had {
			h.loops.source.AddBulk(h.sourcesOf.Keys(c.Old)...)
		}
		if c.Had && c.Old.Err != nil { // it had no sources, and may have kept finalizers on some
			h.replanSet(c.Old)
		}
		if c.Has {
			h.replanSet(c.New)
		}
		h.loops.syncSetStatus.Add(c.Key)
		h.loops.inventory.Add(h.lanes.Keys()...)
		h.loops.syncTarget.Add(h.lanes.Keys()...) // for failoverAfter
		h.wakeChoices(true)
		for _, l := range h.lanes.Values() {
			if c.Had && c.Old.Err != nil { // it may have held the copies of others
				l.wakeAll()
			}
		}
		h.wakeLeftovers()
	})
	h.targets.Subscribe(ctx, func(c table.Change[string, *plan.Target]) {
		for _, set := range h.rules.Values() {
			if c.Had && set.Places(c.Old) || c.Has && set.Places(c.New) || h.choicesOn.Has(c.Key) {
				h.replanSet(set)
			}
		}
		h.loops.syncSetStatus.Add(h.rules.Keys()...)
		h.loops.inventory.Add(c.Key)
		h.wakeChoices(true)
		if l, ok := h.lanes.Get(c.Key); ok {
			l.wakeAll()
		}
	})
	h.lanes.Subscribe(ctx, func(c table.Change[string, *lane]) {
		if c.Had {
			h.wakeViews(c.Key)
		}
		h.loops.watches.Add(struct{}{})
		for _, p := range h.rendered.Values() { // they stay equal if a SyncTarget is replaced in an instant
			for _, claim := range p.Outputs {
				if c.Has && claim.Target == c.Key {
					c.New.loop.AddBulk(claim.ID)
				}
			}
		}
	})
	h.rendered.Subscribe(ctx, h.planChanged)
	h.imports.Subscribe(ctx, func(table.Change[kindAt, importState]) {
		h.loops.syncSetStatus.Add(h.rules.Keys()...)
	})
}

// planChanged wakes the copies whose claim has changed. An edited source overtakes bulk work.
func (h *hub) planChanged(c table.Change[inventory.Source, *plan.Plan]) {
	old, now := cmp.Or(c.Old, &plan.Plan{}), cmp.Or(c.New, &plan.Plan{})
	if !slices.EqualFunc(old.Members, now.Members, plan.Member.Equal) {
		h.loops.placement.AddBulk(slices.Concat(old.Groups(true), now.Groups(true))...)
		for _, m := range slices.Concat(old.Members, now.Members) {
			if m.Note != "" {
				h.loops.syncSetStatus.Add(m.Set.Name)
			}
		}
	}
	h.companyChanged(c.Key, old, now)
	before, after := old.Outputs, now.Outputs
	wake := func(claims, unless []plan.Output) {
		for i, claim := range claims {
			l, ok := h.lanes.Get(claim.Target)
			switch {
			case !ok, i < len(unless) && claim.Equal(unless[i]) && c.Old.UID == c.New.UID:
			case i < len(unless) && claim.Set == unless[i].Set:
				l.loop.Add(claim.ID)
			default:
				l.loop.AddBulk(claim.ID)
			}
		}
	}
	wake(after, before)
	wake(before, after)
	for _, claim := range before {
		if l, ok := h.lanes.Get(claim.Target); ok && claim.ID.Namespace != "" && !l.claimsIn(claim.ID.Namespace) {
			l.loop.AddBulk(apply.NamespaceID(claim.ID.Namespace))
		}
	}
	for _, l := range h.lanes.Values() {
		if l.flagged.Has(leftover) {
			l.loop.AddBulk(l.copiesOf.Keys(c.Key)...) // what they wait for may have changed
		}
	}
	if !h.mute(c.Key) {
		h.loops.status.AddBulk(c.Key)
	}
}

func (h *hub) replanSet(set *plan.Set) {
	for _, gvk := range set.Kinds {
		h.replan(scope{kind: gvk.GroupKind()})
	}
	for _, gvk := range set.Reads() {
		h.loops.imports.Add(kindAt{set.Export(), gvk})
	}
}

func (h *hub) replan(in scope) {
	for _, key := range h.sourcesIn.Keys(in) {
		h.loops.source.AddBulk(key.Source)
		h.wakeFinalizer(key.Source)
	}
}

func (h *hub) wakeLeftovers() {
	for _, l := range h.lanes.Values() {
		l.wakeLeftovers()
	}
}

// wakeViews wakes the sources whose stored views name the target.
func (h *hub) wakeViews(target string) {
	for _, view := range h.views.Objects.Values() {
		if viewOn(view, target) != nil {
			h.loops.status.AddBulk(plan.ViewKey(view).Source)
		}
	}
}
