package controllers

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// An object that is no source because of another has no plan, so the indexes of plans cannot wake it.

// wireCredentials plans a Secret again, and what refers to it, when a SyncTarget starts or stops naming it.
func (h *hub) wireCredentials(ctx context.Context) {
	changed := func(old, now *v1alpha1.SyncTarget) {
		var before, after []inventory.ID
		if old != nil {
			before = plan.Credentials(old)
		}
		if now != nil {
			after = plan.Credentials(now)
		}
		if slices.Equal(before, after) {
			return
		}
		for _, id := range slices.Concat(before, after) {
			for _, workspace := range []string{"", h.clusterID} { // a hub can bind its own export
				for _, key := range h.keysOf(inventory.Source{Workspace: workspace, ID: id}) {
					h.loops.source.Add(key.Source)
					h.wakeSeekers(h.seekersOf(key))
				}
			}
		}
	}
	h.syncTargets.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncTarget]) { changed(c.Old, c.New) })
	h.targets.Subscribe(ctx, func(c table.Change[string, *plan.Target]) { changed(objectOf(c.Old), objectOf(c.New)) })
	h.wireMarks(ctx)
}

// wireMarks runs the loop that labels credentials. It waits for no plan, since a SyncTarget may soon be gone.
func (h *hub) wireMarks(ctx context.Context) {
	marks := loop.New(ctx, loop.Options[types.NamespacedName]{Name: "credential"}, h.reconcileCredential)
	h.secrets.Objects.Subscribe(ctx, func(c table.Change[types.NamespacedName, *corev1.Secret]) { marks.Add(c.Key) })
	h.rules.Subscribe(ctx, func(table.Change[string, *plan.Set]) { marks.Add(h.secrets.Objects.Keys()...) })
	h.start(ctx, marks.Run)
}

func objectOf(t *plan.Target) *v1alpha1.SyncTarget {
	if t == nil {
		return nil
	}
	return t.SyncTarget
}

// wireOwners plans an object again when its controlling owner may have started or stopped travelling.
func (h *hub) wireOwners(ctx context.Context) {
	owned := table.NewIndex(h.sources.Objects, func(_ plan.Key, obj *plan.Object) (owners []inventory.Source) {
		for _, owner := range obj.Owners {
			unscoped := owner.Source
			unscoped.Namespace = ""
			owners = append(owners, owner.Source, unscoped)
		}
		return slices.Compact(owners)
	})
	wake := func(owner inventory.Source) {
		for _, key := range owned.Keys(owner) {
			h.loops.source.AddBulk(key.Source)
		}
	}
	wakeAll := func() {
		for _, owner := range owned.Terms() {
			wake(owner)
		}
	}
	h.sources.Objects.Subscribe(ctx, func(c table.Change[plan.Key, *plan.Object]) { wake(c.Key.Source) })
	h.rules.Subscribe(ctx, func(table.Change[string, *plan.Set]) { wakeAll() })
	h.targets.Subscribe(ctx, func(table.Change[string, *plan.Target]) { wakeAll() })
}
