package controllers

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/cluster"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// wireAPI says what a change to one of our own objects wakes.
func (h *hub) wireAPI(ctx context.Context) {
	api := h.api
	api.SyncSets.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncSet]) {
		h.compile.Add(c.Key)
		h.setStatus.Add(c.Key)
		if set, ok := h.rules.Sets.Get(c.Key); ok && c.Had && c.Has && !slices.Equal(c.Old.Status.Finalized, c.New.Status.Finalized) {
			h.watches.Add(struct{}{})
			h.finalizer.AddBulk(slices.DeleteFunc(h.plans.BySet.Keys(set), state.OnHub)...)
		}
		if c.Had && c.Has {
			h.checkOrder(c.Old.ResourceVersion, c.New.ResourceVersion)
		}
	})
	api.SyncTargets.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncTarget]) {
		h.target.Add(c.Key)
		h.inventory.Add(c.Key)
		if c.Had {
			h.target.AddBulk(cluster.Contested(c.Old, c.New, api.SyncTargets.Objects.Values)...)
		}
		h.credentialsChanged(c.Old, c.New)
	})
	api.Secrets.Objects.Subscribe(ctx, func(c table.Change[types.NamespacedName, *corev1.Secret]) {
		h.credential.Add(c.Key)
		h.restartKey.SecretChanged(c.Key)
		h.target.Add(api.Naming.Keys(c.Key)...)
	})
	api.Secrets.States.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) {
		h.restartKey.SecretChanged(types.NamespacedName{Namespace: c.Key.Namespace, Name: c.Key.Name})
		h.target.Add(api.Awaiting.Keys(c.Key)...)
	})
	api.Inventories.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.Inventory]) {
		h.inventory.Add(c.Key)
		if c.Had && c.Old.Status.Review != nil || c.Has && c.New.Status.Review != nil {
			h.note.Add(c.Key)
		}
		if on, ok := h.clusters.Get(c.Key); ok && c.Has && !maps.Equal(cmp.Or(c.Old, &v1alpha1.Inventory{}).Status.NamespaceUIDs, c.New.Status.NamespaceUIDs) {
			on.WakeAll()
		}
		if !c.Had || !c.Has {
			return
		}
		if !slices.Equal(c.Old.Spec.Reopened, c.New.Spec.Reopened) {
			h.target.Add(c.Key)
		}
		if on, ok := h.clusters.Get(c.Key); ok && (!slices.Equal(c.Old.Spec.Confirmed, c.New.Spec.Confirmed) || !slices.Equal(c.Old.Status.Orphaned, c.New.Status.Orphaned)) {
			on.WakeUnwanted()
		}
		h.checkOrder(c.Old.ResourceVersion, c.New.ResourceVersion)
	})
	api.Choices.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncChoice]) {
		if c.Had { // a group's first choice takes nothing away
			defer h.progress.Edit()()
		}
		group := plan.ChoiceGroup(cmp.Or(c.New, c.Old))
		h.plan.AddBulk(h.plans.ByGroup.Keys(group)...)
		h.place.Add(group)
		h.target.Add(h.rules.DeletedTargets.Keys()...) // no choice may name them any more
	})
	api.Views.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncView]) {
		h.status.AddBulk(plan.ViewKey(cmp.Or(c.New, c.Old)).Source)
	})
}

// checkOrder notices a hub whose storage is restored under a running controller.
func (h *hub) checkOrder(before, now string) {
	if state.Older(now, before) {
		h.rewind()
	}
}

func (h *hub) rewind() { h.inventory.Add(h.drops.Rewind()...) }

// wireRules says what a change to a rule, a target or a plan wakes.
func (h *hub) wireRules(ctx context.Context) {
	h.rules.Sets.Subscribe(ctx, h.setChanged)
	h.rules.Targets.Subscribe(ctx, h.targetChanged)
	h.rules.Imports.Subscribe(ctx, func(table.Change[state.KindAt, state.Import]) { h.setStatus.Add(h.rules.Sets.Keys()...) })
	h.clusters.Subscribe(ctx, func(c table.Change[string, *state.Cluster]) {
		if c.Had {
			h.wakeViews(c.Key)
		}
		if c.Has && h.progress.Started() {
			c.New.Open()
		}
		h.watches.Add(struct{}{})
	})
	h.plans.Subscribe(ctx, h.planChanged)
	h.plans.Deferred.Subscribe(ctx, h.deferralChanged)
	h.plans.ReturnProblems.Subscribe(ctx, func(c table.Change[inventory.Source, map[string]state.Finding]) {
		p, _ := h.plans.Get(c.Key)
		for _, o := range cmp.Or(p, &plan.Plan{}).Outputs {
			if on, ok := h.clusters.Get(o.Target); ok && !o.Rule.Passive {
				on.Queue.Add(o.ID)
			}
		}
	})
}

func (h *hub) targetChanged(c table.Change[string, *plan.Target]) {
	defer h.progress.Edit()()
	for _, set := range h.rules.Sets.Values() {
		if c.Had && set.Places(c.Old) || c.Has && set.Places(c.New) || h.api.ChoicesOn.Has(c.Key) {
			h.replanSet(set)
		}
	}
	h.replanOwned(h.sources.OwnedBy.Terms()...)
	h.credentialsChanged(cmp.Or(c.Old, &plan.Target{}).SyncTarget, cmp.Or(c.New, &plan.Target{}).SyncTarget)
	h.setStatus.Add(h.rules.Sets.Keys()...)
	h.inventory.Add(c.Key)
	h.note.Add(c.Key)
	h.scheduler.Wake(true)
	if on, ok := h.clusters.Get(c.Key); ok {
		on.WakeAll()
	}
}

func (h *hub) replanSet(set *plan.Set) {
	h.plan.AddBulk(set.BundledSources()...)
	h.replan(h.candidatesOf(set))
	for _, gvk := range set.Reads() {
		h.imports.Add(state.KindAt{Export: set.Export(), GroupVersionKind: gvk})
	}
}

func (h *hub) restartKeyChanged() {
	defer h.progress.Edit()()
	for _, set := range h.rules.Sets.Values() {
		if set.Restarts() {
			h.replanSet(set)
		}
	}
}

func (h *hub) wakeUnwanted() {
	for _, c := range h.clusters.Values() {
		c.WakeUnwanted()
	}
}

// wakeViews wakes the sources whose stored views name the target.
func (h *hub) wakeViews(target string) {
	for _, view := range h.api.Views.Objects.Values() {
		if state.ViewOn(view, target) != nil {
			h.status.AddBulk(plan.ViewKey(view).Source)
		}
	}
}
