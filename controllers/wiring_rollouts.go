package controllers

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// wireRollouts says what wakes a group's rollout. From then on that looks again by itself until it is complete.
func (h *hub) wireRollouts(ctx context.Context) {
	wake := func(g plan.Group) { h.step.Add(state.RolloutStep{Group: g}) }
	wakeStored := func() {
		for _, obj := range h.api.Rollouts.Objects.Values() {
			wake(plan.RolloutGroup(obj))
		}
	}
	h.api.Rollouts.Objects.Subscribe(ctx, func(c table.Change[string, *v1alpha1.SyncRollout]) {
		if !c.Had || !c.Has || c.New.Spec.Promote != "" {
			wake(plan.RolloutGroup(cmp.Or(c.New, c.Old)))
		}
	})
	h.rules.Sets.Subscribe(ctx, func(table.Change[string, *plan.Set]) { wakeStored() })
	h.rules.Targets.Subscribe(ctx, func(table.Change[string, *plan.Target]) { wakeStored() })
	h.plans.Subscribe(ctx, func(c table.Change[inventory.Source, *plan.Plan]) {
		for _, m := range cmp.Or(c.New, c.Old).Members {
			for _, p := range m.Set.Placements {
				if g := p.GroupOf(c.Key); g.Key == "" && m.Set.Staged() { // a smaller group is woken by a copy that waits
					h.step.Postpone(state.RolloutStep{Group: g}, h.tallyDelay())
				}
			}
		}
	})
	h.clusters.Subscribe(ctx, func(c table.Change[string, *state.Cluster]) {
		if deleted, _ := h.rules.DeletedTargets.Get(c.Key); deleted && !c.Has {
			h.released.ForgetTargets(func(name string) bool { return name == c.Key })
		}
	})
	measured.addRollouts(ctx, h.ID, h.api)
}

// wakeReleased wakes the missing copies that have stored content, since they may be gone for good.
func (h *hub) wakeReleased(c *state.Cluster) {
	c.Queue.AddBulk(slices.DeleteFunc(h.released.Copies(c.Name), func(id inventory.ID) bool { return c.Copy(id) != nil })...)
}

// loadReleased returns after the first try. Without the stored content, a held copy is reported instead of repaired.
func (h *hub) loadReleased(ctx context.Context) {
	tried := make(chan struct{})
	done := sync.OnceFunc(func() { close(tried) })
	backoff := wait.Backoff{Duration: time.Second, Factor: 2, Steps: 10, Cap: 5 * time.Minute}
	h.start(ctx, func(ctx context.Context) {
		defer done()
		_ = backoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
			defer done()
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			if err := h.released.Load(ctx); err != nil {
				log.FromContext(ctx).Info("Cannot read the content that held copies are repaired to", "reason", kube.Describe(err))
				return false, nil
			}
			h.released.ForgetTargets(func(name string) bool {
				return h.api.SyncTargets.Get(name) == nil && h.api.Inventories.Get(name) == nil
			})
			for _, c := range h.clusters.Values() {
				c.WakeAll()
				h.wakeReleased(c)
			}
			return true, nil
		})
	})
	<-tried
}
