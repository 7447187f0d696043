package cluster

import (
	"errors"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
)

func inventories(t *testing.T) (*statetest.Hub, *Inventories) {
	h := statetest.New(t, "eu")
	h.SetSyncSet("app", statetest.App)
	return h, &Inventories{API: h.API, Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Progress: h.Progress, Notes: table.New[string, NoteTry](nil), Queue: statetest.Queue[string](t)}
}

func TestAKindIsRecordedBeforeItCanBeApplied(t *testing.T) {
	g, secrets := NewWithT(t), statetest.Secret.GroupVersionKind
	h, r := inventories(t)
	h.SetSyncSet("app", statetest.Everywhere+`resources: [{apiVersion: v1, kind: Secret}]`)
	h.Client.Err = statetest.ErrDown
	g.Expect(r.Reconcile(t.Context(), "eu")).To(MatchError(statetest.ErrDown))
	g.Expect(h.On("eu").Kinds.Values()).NotTo(ContainElement(secrets))

	h.Client.Err = nil
	g.Expect(r.Reconcile(t.Context(), "eu")).To(Succeed())
	g.Expect(h.On("eu").Inventory().Status.Kinds).To(ContainElement(plan.KindOf(secrets)))
	g.Expect(h.On("eu").Kinds.Values()).To(ContainElement(secrets))
}

func TestARestartedTargetWaitsOnlyForListsThatHaveBegun(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*statetest.Hub)
		open   bool
	}{
		"they begin":                      {func(*statetest.Hub) {}, false},
		"its Inventory cannot be written": {func(h *statetest.Hub) { h.Client.Err = statetest.ErrDown }, true},
		"its deletion is in doubt": {func(h *statetest.Hub) {
			obj := h.API.SyncTargets.Get("eu").DeepCopy()
			obj.DeletionTimestamp = new(metav1.Now())
			h.API.SyncTargets.Objects.Set("eu", obj)
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			h, r := inventories(t)
			c := state.NewCluster(h.API.SyncTargets.Get("eu"), h.Hub, h.API, h.Rules, h.Plans)
			h.Clusters.Set("eu", c)
			tc.change(h)

			g := NewWithT(t)
			g.Expect(errors.Is(r.Reconcile(t.Context(), "eu"), h.Client.Err)).To(BeTrue())
			g.Expect(c.IsOpen()).To(Equal(tc.open))
		})
	}
}

func TestAKindAndAHoldAreForgottenOnlyOnceNoCopyCanBeLeft(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*statetest.Hub)
		kept   bool
	}{
		"none is left":       {func(*statetest.Hub) {}, false},
		"planning is behind": {func(h *statetest.Hub) { h.Compiling = true }, true},
		"a copy is due":      {func(h *statetest.Hub) { h.On("eu").Queue.Add(statetest.Web.ID) }, true},
		"the watch is down": {func(h *statetest.Hub) {
			statetest.SetWatches(h.On("eu").Copies.States, watch.State{Err: statetest.ErrDown})
		}, true},
		"one is undecided": {func(h *statetest.Hub) {
			h.On("eu").Results.Set(statetest.Web.ID, &state.Result{Finding: state.Finding{Health: v1alpha1.Held}, Unwanted: true, Undecided: true})
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			g, stored := NewWithT(t), &v1alpha1.Inventory{}
			h, r := inventories(t)
			h.Rules.Sets.Delete("app")
			h.Decode(`metadata: {name: eu}, status: {clusterID: eu, kinds: [{apiVersion: v1, kind: ConfigMap}], holds: [{reason: Deselected, syncSet: app, count: 1}]}`, stored)
			h.API.Inventories.Objects.Set("eu", stored)
			tc.change(h)

			g.Expect(r.Reconcile(t.Context(), "eu")).To(Succeed())

			status := h.On("eu").Inventory().Status
			g.Expect([]bool{slices.Contains(status.Kinds, stored.Status.Kinds[0]), len(status.Holds) > 0}).To(HaveEach(tc.kept))
		})
	}
}

func TestARemovalThatNeedsConfirmationIsListedWithItsUID(t *testing.T) {
	g, id := NewWithT(t), statetest.Web.ID
	h, r := inventories(t)
	h.On("eu").Results.Set(id, &state.Result{
		Finding: state.Finding{Health: v1alpha1.Held}, Unwanted: true, UID: "1234", NeedsConfirmation: &prune.Decision{Hold: v1alpha1.HoldDeselected, SyncSet: "app"},
	})

	g.Expect(r.Reconcile(t.Context(), "eu")).To(Succeed())

	g.Expect(h.On("eu").Inventory().Status.Holds).To(ConsistOf(
		v1alpha1.Hold{Reason: v1alpha1.HoldDeselected, SyncSet: "app", Count: 1, Copies: []v1alpha1.HeldCopy{{Object: id.String(), UID: "1234"}}}))
}

func TestAHeldCopyStaysListedUntilItIsJudgedOtherwise(t *testing.T) {
	id := statetest.Web.ID
	held := v1alpha1.HeldCopy{Object: id.String(), UID: "1234"}
	for name, tc := range map[string]struct {
		result state.Result
		listed bool
	}{
		"waiting for the caches":   {state.Result{Unwanted: true, UID: held.UID, Pending: true}, true},
		"waiting for evidence":     {state.Result{Unwanted: true, UID: held.UID, Undecided: true}, true},
		"being removed":            {state.Result{Unwanted: true, UID: held.UID}, false},
		"another copy of its name": {state.Result{Unwanted: true, UID: "5678", Pending: true}, false},
	} {
		t.Run(name, func(t *testing.T) {
			h, r := inventories(t)
			tc.result.Health = v1alpha1.Progressing
			h.On("eu").Results.Set(id, &tc.result)
			next := &v1alpha1.Inventory{Status: v1alpha1.InventoryStatus{Holds: []v1alpha1.Hold{
				{Reason: v1alpha1.HoldDeselected, SyncSet: "app", Count: 1, Copies: []v1alpha1.HeldCopy{held}},
			}}}

			r.reportHolds(h.On("eu"), next, false)

			NewWithT(t).Expect(slices.Contains(next.Status.Holds[0].Copies, held)).To(Equal(tc.listed))
		})
	}
}

func TestAReleaseIsStuckOnlyWhileACopyIsLeft(t *testing.T) {
	for health, want := range map[v1alpha1.Health]bool{"": false, v1alpha1.Progressing: false, v1alpha1.Held: true} {
		h, _ := inventories(t)
		if health != "" {
			h.On("eu").Results.Set(statetest.Web.ID, &state.Result{Finding: state.Finding{Health: health}, Unwanted: true})
		}
		NewWithT(t).Expect(stuck(h.On("eu"))).To(Equal(want), "a copy is %q", health)
	}
}

func TestATargetThatWasLetGoGetsNoNewInventory(t *testing.T) {
	g := NewWithT(t)
	h, r := inventories(t)
	r.Git = review.NewManager(t.Context(), review.Options{Hub: h.Client})
	obj := h.API.SyncTargets.Get("eu").DeepCopy()
	obj.DeletionTimestamp, obj.Finalizers = new(metav1.Now()), []string{v1alpha1.Finalizer}
	h.API.SyncTargets.Objects.Set("eu", obj)
	h.Rules.Targets.Set("eu", plan.NewTarget(obj))
	g.Expect(r.Reconcile(t.Context(), "eu")).To(Succeed())
	g.Expect(h.API.SyncTargets.Get("eu").Finalizers).To(BeEmpty())

	h.API.SyncTargets.Objects.Set("eu", obj) // the watch lags
	h.On("eu").Queue.Add(statetest.Web.ID)
	g.Expect(r.Reconcile(t.Context(), "eu")).To(Succeed())

	g.Expect(h.API.Inventories.Get("eu")).To(BeNil())
}
