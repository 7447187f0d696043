package controllers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/cluster"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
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
	secretsChanged := func(changed func(types.NamespacedName) bool) {
		for _, t := range api.SyncTargets.Objects.Values() {
			if slices.ContainsFunc(state.SecretsOf(t), changed) {
				h.target.Add(t.Name)
			}
		}
	}
	api.Secrets.Objects.Subscribe(ctx, func(c table.Change[types.NamespacedName, *corev1.Secret]) {
		h.credential.Add(c.Key)
		h.restartKey.SecretChanged(c.Key)
		secretsChanged(func(name types.NamespacedName) bool { return name == c.Key })
	})
	api.Secrets.States.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) {
		h.restartKey.SecretChanged(types.NamespacedName{Namespace: c.Key.Namespace, Name: c.Key.Name})
		secretsChanged(func(name types.NamespacedName) bool { return state.SecretQuery(name) == c.Key })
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
		h.watches.Add(struct{}{})
		for _, p := range h.plans.Values() { // they stay equal if a SyncTarget is replaced in an instant
			for _, o := range p.On(c.Key) {
				if c.Has {
					c.New.Queue.AddBulk(o.ID)
				}
			}
		}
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

func (h *hub) planChanged(c table.Change[inventory.Source, *plan.Plan]) {
	source, old, now := c.Key, cmp.Or(c.Old, &plan.Plan{}), cmp.Or(c.New, &plan.Plan{})
	if !slices.EqualFunc(old.Members, now.Members, plan.Member.Equal) {
		h.place.AddBulk(slices.Concat(old.Groups(true), now.Groups(true))...)
		for _, m := range slices.Concat(old.Members, now.Members) {
			if !m.Note.IsZero() {
				h.setStatus.Add(m.Set.Name)
			}
		}
	}
	if !slices.Equal(state.SoughtKinds(old), state.SoughtKinds(now)) || !slices.Equal(state.ReturnedKinds(old), state.ReturnedKinds(now)) {
		h.watches.Add(struct{}{})
	}
	if len(old.Returns)+len(now.Returns) > 0 || h.sources.ReturnedFor.Has(source) {
		h.returns.Add(source)
	}
	if slices.ContainsFunc(now.Sought, func(key plan.Key) bool { return !slices.Contains(old.Sought, key) }) {
		h.plan.AddBulk(source) // it may have changed before this plan could be found and woken
	}
	if !c.Had || !c.Has {
		h.wakeFinalizer(source)
	}
	delay := h.sharingDelay(old, now)
	h.wakeOutputs(now, old, delay)
	h.wakeOutputs(old, now, delay)
	for _, o := range old.Outputs {
		if on, ok := h.clusters.Get(o.Target); ok && o.ID.Namespace != "" && !h.plans.ByNamespace.Has(state.NamespaceOn{Target: o.Target, Namespace: o.ID.Namespace}) {
			on.Queue.AddBulk(apply.NamespaceID(o.ID.Namespace))
		}
	}
	for _, on := range h.clusters.Values() {
		if on.Results.Flagged.Has(state.Unwanted) {
			on.Queue.AddBulk(on.CopiesOf.Keys(source)...) // what they wait for may have changed
		}
		if !c.Has {
			on.Inherited.Delete(source)
		}
	}
	if !h.mute(source) {
		h.status.Postpone(source, 2*delay)
	}
}

// crowdDelay is about as long as it takes to plan so many sources.
func crowdDelay(sources int) time.Duration {
	if sources < state.Crowd {
		return 0
	}
	return min(time.Duration(sources)*400*time.Microsecond, time.Second)
}

// sharingDelay is zero unless a plan has changed only in what a crowd of plans share. The others are then about to
// change too, and each look at that object meanwhile would weigh them all again.
func (h *hub) sharingDelay(old, now *plan.Plan) time.Duration {
	if len(old.Outputs) != len(now.Outputs) || old.UID != now.UID || old.Generation != now.Generation {
		return 0
	}
	var fewest int
	for i, o := range now.Outputs {
		switch was := old.Outputs[i]; {
		case o.Equal(was):
		case !o.Rule.Passive || o.ID != was.ID || o.Target != was.Target:
			return 0
		default:
			sharers := h.plans.ByID.Len(o.ID)
			fewest = min(cmp.Or(fewest, sharers), sharers)
		}
	}
	return crowdDelay(fewest)
}

// deferralChanged wakes what has waited for the last of a set's costly plans.
func (h *hub) deferralChanged(c table.Change[inventory.Source, state.Deferral]) {
	for _, name := range c.Old.Sets {
		if h.plans.Defers(name) {
			continue
		}
		groups := h.plans.ByGroup.Terms()
		for _, choice := range h.api.Choices.Objects.Values() {
			groups = append(groups, plan.ChoiceGroup(choice))
		}
		h.place.AddBulk(slices.DeleteFunc(groups, func(g plan.Group) bool { return g.Set != name })...)
		h.setStatus.Add(name)
	}
}

// wakeOutputs wakes the copies of a plan that another lacks or has otherwise. An edited source overtakes bulk work.
func (h *hub) wakeOutputs(p, other *plan.Plan, delay time.Duration) {
	for _, o := range p.Outputs {
		there := other.On(o.Target)
		switch on, ok := h.clusters.Get(o.Target); {
		case !ok, p.UID == other.UID && slices.ContainsFunc(there, o.Equal):
		case delay > 0:
			on.Queue.Postpone(o.ID, delay)
		case slices.ContainsFunc(there, func(was plan.Output) bool { return was.Set == o.Set }):
			on.Queue.Add(o.ID)
		default:
			on.Queue.AddBulk(o.ID)
		}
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
