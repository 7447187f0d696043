package controllers

import (
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/table"
)

// setChanged wakes what either generation of a set concerns.
func (h *hub) setChanged(c table.Change[string, *plan.Set]) {
	defer h.progress.Edit()()
	h.watches.Add(struct{}{})
	if c.Had {
		h.plan.AddBulk(h.plans.BySet.Keys(c.Old)...)
	}
	if c.Had && c.Old.Err != nil { // it may have held the copies of others
		for _, on := range h.clusters.Values() {
			on.WakeAll()
		}
	}
	for _, set := range []*plan.Set{c.Old, c.New} {
		if set != nil {
			h.replanSet(set) // the earlier one may be in a plan that is still being made, or have kept finalizers
			h.replanOwnedFor(set)
			h.wakeTargetsOf(set)
		}
	}
	h.setStatus.Add(c.Key)
	if c.Has && plan.Exposed(v1alpha1.SystemNamespace, []*v1alpha1.SyncSet{c.New.SyncSet}) {
		h.credential.Add(h.api.Secrets.Objects.Keys()...)
	}
	h.scheduler.WakeSet(c.Key)
}

// reachesOthers reports whether a set may have a say about sources and copies that it does not select.
func reachesOthers(set *plan.Set) bool {
	return set.Err != nil || set.Export() != "" || set.Coordinated() || len(set.Spec.DependsOn) > 0
}

// candidatesOf returns the objects whose plans a set may have a part in.
func (h *hub) candidatesOf(set *plan.Set) (keys []plan.Key) {
	if namespaces, only := set.Namespaces(); only && !reachesOthers(set) {
		for _, namespace := range append(namespaces, "") {
			keys = append(keys, h.sources.In.Keys(state.Scope{Namespace: namespace})...)
		}
	} else {
		for _, gvk := range set.Kinds {
			keys = append(keys, h.sources.In.Keys(state.Scope{Kind: gvk.GroupKind()})...)
		}
	}
	if reachesOthers(set) {
		return keys
	}
	return slices.DeleteFunc(keys, func(key plan.Key) bool {
		obj, ok := h.sources.Objects.Get(key) // a later change of it, or of its Namespace, wakes it anyway
		return !ok || !set.MaySelect(obj, h.sources.Read)
	})
}

// replanOwnedFor is replanOwned for the owners that are of a set's kinds.
func (h *hub) replanOwnedFor(set *plan.Set) {
	for _, owner := range h.sources.OwnedBy.Terms() {
		if set.Names(owner.GroupKind()) {
			h.replanOwned(owner)
		}
	}
}

func (h *hub) wakeTargetsOf(set *plan.Set) {
	if slices.ContainsFunc(set.Placements, func(p *plan.Placement) bool { return p.FailoverAfter != nil }) {
		h.target.Add(h.clusters.Keys()...)
	}
	for _, on := range h.clusters.Values() {
		if t := on.Target(); t == nil || set.Err != nil || set.Matches(t) || on.MayHaveCopies(set) {
			h.inventory.AddAfter(on.Name, h.rules.Slack())
		}
		if reachesOthers(set) {
			on.WakeUnwanted()
			continue
		}
		on.Sweeps.Add(1)
		on.Queue.AddBulk(on.Results.UnwantedOf.Keys(set.Name)...)
		on.Queue.AddBulk(on.Results.Flagged.Keys(state.NeedsConfirmation)...) // a hold counts the copies of all sets
	}
}
