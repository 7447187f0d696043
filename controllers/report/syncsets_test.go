package report

import (
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

var web = statetest.Web

// synced has a healthy copy of web on eu.
func synced(t *testing.T) *statetest.Hub {
	h := statetest.New(t, "eu")
	h.SetSyncSet("app", statetest.App)
	h.Edit("blue", web)
	h.Sync("eu", web)
	return h
}

func syncSets(t *testing.T, h *statetest.Hub) *SyncSets {
	return &SyncSets{
		API: h.API, Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Progress: h.Progress, Queue: statetest.Queue[string](t),
		Interim:   rate.NewLimiter(rate.Inf, 0),
		Finalized: func(_ *plan.Set, recorded []v1alpha1.ExportedKind, _ bool) []v1alpha1.ExportedKind { return recorded },
	}
}

// flooded returns a queue in which a tenant's work never ends.
func flooded[K comparable](t *testing.T, key K) loop.Loop[K] {
	l := loop.New(t.Context(), loop.Options[K]{Name: "test", Flow: func(K) string { return "loud" }}, nil)
	l.Add(key)
	return l
}

func TestOnlyTheCountsOfWorkUnderWayAreRationed(t *testing.T) {
	g, h := NewWithT(t), synced(t)
	r := syncSets(t, h)
	r.Interim = rate.NewLimiter(0, 0)
	countsAfter := func(name string, health v1alpha1.Health) v1alpha1.Counts {
		h.On("eu").Results.Set(inventory.ID{Name: name}, &state.Result{SyncSets: []string{"app"}, Finding: state.Finding{Health: health}})
		g.Expect(r.Reconcile(t.Context(), "app")).To(Succeed())
		return h.API.SyncSets.Get("app").Status.Targets[0].Counts
	}
	h.On("eu").Queue.Add(web.ID)

	g.Expect(countsAfter("a", v1alpha1.Progressing).Total).To(BeEquivalentTo(2), "the first word")
	g.Expect(countsAfter("b", v1alpha1.Progressing).Total).To(BeEquivalentTo(2), "only a count")
	g.Expect(countsAfter("c", v1alpha1.Failed).Total).To(BeEquivalentTo(4), "another reason")
	h.On("eu").Results.Delete(inventory.ID{Name: "a"})
	g.Expect(countsAfter("c", v1alpha1.Failed).Total).To(BeEquivalentTo(3), "a total that falls")
	g.Expect(countsAfter("a", v1alpha1.Failed).Total).To(BeEquivalentTo(3), "one that rises again")
	h.On("eu").Queue = statetest.Queue[inventory.ID](t)
	g.Expect(countsAfter("d", v1alpha1.Failed).Total).To(BeEquivalentTo(5), "the last word")
}

func TestASyncSetIsReadyOnlyOnceAllIsKnownAndHealthy(t *testing.T) {
	flood := func(h *statetest.Hub) {
		h.Progress.Planning, h.On("eu").Queue = flooded(t, web), flooded(t, web.ID)
	}
	for name, tc := range map[string]struct {
		change func(*statetest.Hub)
		want   string
	}{
		"all is well":          {func(*statetest.Hub) {}, "True Healthy"},
		"an older plan is due": {func(h *statetest.Hub) { h.Progress.Planning.Add(web) }, "False Progressing"},
		"a costly plan is due": {func(h *statetest.Hub) { h.Plans.Deferred.Set(web, state.Deferral{Sets: []string{"app"}}) }, "False Progressing"},
		"a copy is due":        {func(h *statetest.Hub) { h.On("eu").Queue.Add(web.ID) }, "False Progressing"},
		"a tenant floods":      {flood, "True Healthy"},
		"the same, and it has had tenants": {func(h *statetest.Hub) {
			flood(h)
			statetest.Change(h.API.SyncSets.Objects, "app", func(set *v1alpha1.SyncSet) { set.Status.Finalized = []v1alpha1.ExportedKind{{}} })
		}, "False Progressing"},
		"the same, and a copy is pending": {func(h *statetest.Hub) {
			flood(h)
			statetest.Change(h.On("eu").Results.Table, web.ID, func(r *state.Result) { r.Pending = true })
		}, "False Progressing"},
		"it is invalid": {func(h *statetest.Hub) { h.SetSyncSet("app", statetest.Invalid) }, "False InvalidSpec"},
		"a copy has failed": {func(h *statetest.Hub) {
			statetest.Change(h.On("eu").Results.Table, web.ID, func(r *state.Result) { r.Health = v1alpha1.Failed })
		}, "False Failed"},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), synced(t)
			r := syncSets(t, h)
			tc.change(h)

			for range 2 {
				g.Expect(r.Reconcile(t.Context(), "app")).To(Succeed())
			}

			ready := meta.FindStatusCondition(h.API.SyncSets.Get("app").Status.Conditions, v1alpha1.ConditionReady)
			g.Expect(string(ready.Status) + " " + ready.Reason).To(Equal(tc.want))
			g.Expect(h.Client.Writes).To(HaveExactElements("report SyncSet"), "what is no news is not written")
		})
	}
}

func TestADeletedSyncSetStaysWhileItMayHaveCopies(t *testing.T) {
	g, h := NewWithT(t), synced(t)
	r, eu := syncSets(t, h), h.On("eu")
	finalizers := func() []string {
		g.Expect(r.Reconcile(t.Context(), "app")).To(Succeed())
		return h.API.SyncSets.Get("app").Finalizers
	}
	statetest.Change(h.API.SyncSets.Objects, "app", func(set *v1alpha1.SyncSet) { set.DeletionTimestamp = new(metav1.Now()) })
	h.Rules.Sets.Set("app", plan.Compile(h.API.SyncSets.Get("app")))
	h.API.Inventories.Objects.Set("eu", &v1alpha1.Inventory{Status: v1alpha1.InventoryStatus{ClusterID: "eu"}})
	g.Expect(finalizers()).To(HaveLen(1))

	eu.Results.Delete(web.ID)
	link := eu.Link.Swap(&state.Link{})
	g.Expect(finalizers()).To(HaveLen(1), "while the target is dead")

	eu.Link.Store(link)
	g.Expect(finalizers()).To(BeEmpty())
}
