package source

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

var web = statetest.Web

func setUp(t *testing.T) (*statetest.Hub, *Live) {
	h := statetest.New(t, "eu")
	h.SetSyncSet("app", statetest.App)
	return h, &Live{Hub: h.Hub, API: h.API, Sources: h.Sources, Cached: h.World}
}

func TestASourceIsGoneOnlyIfTheHubSaysSoAndKeepsItsKind(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*statetest.Hub)
		want   string
	}{
		"only the cache has it": {func(h *statetest.Hub) { h.Put(web, "blue") }, "gone"},
		"only the hub has it": {func(h *statetest.Hub) {
			h.Servers["hub"].Objects["configmaps/web"] = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "web"}}`
		}, "there"},
		"the hub does not answer":  {func(h *statetest.Hub) { h.Servers["hub"].Down = true }, "unknown"},
		"its kind is being listed": {func(h *statetest.Hub) { statetest.SetWatches(h.Sources.States, watch.State{}) }, "unknown"},
		"its kind is not served":   {func(h *statetest.Hub) { statetest.SetWatches(h.Sources.States, watch.State{Err: kube.ErrNotServed}) }, "unknown"},
		"its CRD is being deleted": {func(h *statetest.Hub) { h.Client.CRDsDeleted = new(metav1.Now()) }, "unknown"},
		"its CRD cannot be read":   {func(h *statetest.Hub) { h.Client.Err = statetest.ErrDown }, "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			h, live := setUp(t)
			tc.change(h)
			got := "there"
			if obj, err := live.World(t.Context()).Read(plan.Key{Source: web, Version: "v1"}); err != nil {
				got = "unknown"
			} else if obj == nil {
				got = "gone"
			}
			NewWithT(t).Expect(got).To(Equal(tc.want))
		})
	}
}

func TestADeletionHoldsTheCopiesUnlessItsCRDIsKnownToStay(t *testing.T) {
	for name, tc := range map[string]struct {
		crdDeleted *metav1.Time
		err        error
		holds      bool
	}{
		"the CRD stays":          {nil, nil, false},
		"the CRD goes too":       {new(metav1.Now()), nil, true},
		"the CRD cannot be read": {nil, statetest.ErrDown, true},
	} {
		t.Run(name, func(t *testing.T) {
			h, live := setUp(t)
			h.Client.CRDsDeleted, h.Client.Err = tc.crdDeleted, tc.err
			obj := &metav1.ObjectMeta{Name: "app", UID: "app", DeletionTimestamp: new(metav1.Now())}
			NewWithT(t).Expect(live.Explain(t.Context(), h.API.SyncSets.Deletions, "syncsets", obj).Holds()).To(Equal(tc.holds))
		})
	}
}

func TestOnlyDeletionsThatAreAskedAboutAgainShareAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		h, live := setUp(t)
		holds := func(name string) bool {
			time.Sleep(time.Millisecond)
			obj := &metav1.ObjectMeta{Name: name, UID: types.UID(name), DeletionTimestamp: new(metav1.Now())}
			return live.Explain(t.Context(), h.API.SyncSets.Deletions, "syncsets", obj).Holds()
		}
		g.Expect([]bool{holds("a"), holds("b")}).To(HaveEach(false))
		time.Sleep(state.AskAgainAfter)
		g.Expect(holds("a")).To(BeFalse())

		h.Client.CRDsDeleted = new(metav1.Now())

		g.Expect(holds("b")).To(BeFalse(), "it has asked by itself")
		g.Expect(holds("new")).To(BeTrue(), "it has taken an answer from before its deletion")
		time.Sleep(state.AskAgainAfter)
		g.Expect([]bool{holds("a"), holds("b")}).To(HaveEach(true))
	})
}

func TestADeletedSourceIsKeptWhileItMayHaveACopy(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*statetest.Hub)
		kept   bool
	}{
		"it has none":          {func(*statetest.Hub) {}, false},
		"it has one":           {func(h *statetest.Hub) { h.Sync("eu", web) }, true},
		"one is being created": {func(h *statetest.Hub) { h.On("eu").Creating.Set(web.ID, []inventory.Source{web}) }, true},
		"the target is dead":   {func(h *statetest.Hub) { h.On("eu").Link.Store(&state.Link{}) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := setUp(t)
			h.Edit("blue", web)
			tc.change(h)
			f := &Finalizer{API: h.API, Rules: h.Rules, Clusters: h.Clusters, AwaitsReturned: func(inventory.Source) bool { return false }}
			NewWithT(t).Expect(f.outlives(h.Sources.Cached(web))).To(Equal(tc.kept))
		})
	}
}

func TestWhatIsKnownOfAKindGoesWithItsLastSyncSetAndCopy(t *testing.T) {
	g := NewWithT(t)
	h, _ := setUp(t)
	w := &Watcher{API: h.API, Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters}
	rows := func() []int {
		g.Expect(w.Reconcile(t.Context(), struct{}{})).To(Succeed())
		return []int{h.Sources.Watched.Len(), h.Sources.States.Len(), h.Sources.CRDRemovedAt.Len(), h.Sources.CRDCreatedAt.Len()}
	}
	h.Edit("blue", web)
	h.Sync("eu", web)
	h.Sources.CRDCreatedAt.Set(web.GroupKind(), time.Now())
	h.Sources.States.Subscribe(t.Context(), w.WatchChanged)
	statetest.SetWatches(h.Sources.States, watch.State{Err: kube.ErrNotServed})
	g.Expect(rows()).To(Equal([]int{1, 1, 1, 1}))

	h.Rules.Sets.Delete("app")
	h.Plan(web)
	g.Expect(rows()).To(Equal([]int{0, 0, 1, 1}))

	h.On("eu").Copies.Objects.Delete(web.ID)
	g.Expect(rows()).To(Equal([]int{0, 0, 0, 0}))
}

func TestABindingThatWasSeenToGoIsRememberedUntilItsLastCopyHas(t *testing.T) {
	g, key := NewWithT(t), tenant.Key{Export: "db", Workspace: "alice"}
	h, _ := setUp(t)
	tenants := &Tenants{Sources: h.Sources, Clusters: h.Clusters, Changed: func([]inventory.Source) {}}
	remembered := func() bool {
		g.Expect(tenants.Reconcile(t.Context(), key)).To(Succeed())
		return h.Sources.SeenUnbound.Len() > 0
	}
	h.On("eu").Copies.Objects.Set(web.ID, &state.Copy{Copy: apply.Copy{Marks: apply.Marks{Source: inventory.Source{Workspace: "alice", ID: web.ID}}}})
	for _, seen := range []bool{false, true} {
		tenants.BindingChanged(table.Change[tenant.Key, *tenant.Tenant]{Key: key, Had: true, Old: &tenant.Tenant{Leaving: seen}})
		g.Expect(remembered()).To(Equal(seen))
	}
	h.On("eu").Copies.Objects.Delete(web.ID)
	g.Expect(remembered()).To(BeFalse())
}
