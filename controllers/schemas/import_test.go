package schemas

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/watch"
)

var configMaps = state.KindAt{GroupVersionKind: statetest.ConfigMap.GroupVersionKind}

func setUp(t *testing.T) (*statetest.Hub, *Importer) {
	h := statetest.New(t, "eu")
	h.SetSyncSet("app", statetest.App)
	return h, &Importer{Hub: h.Hub, Sources: h.Sources, Rules: h.Rules, Clusters: h.Clusters}
}

func TestNothingIsImportedUnlessTheHubLacksItAndATargetOffersIt(t *testing.T) {
	fails := func(words string) OmegaMatcher {
		return ConsistOf(HaveField("Failure.Message", ContainSubstring(words)))
	}
	lacking := watch.State{Err: kube.ErrNotServed}
	for name, tc := range map[string]struct {
		onHub   watch.State
		change  func(*statetest.Hub)
		want    OmegaMatcher
		retried bool
	}{
		"the hub has its own":       {watch.State{Live: true, Resource: statetest.ConfigMap}, func(*statetest.Hub) {}, ConsistOf(state.Import{}), false},
		"the hub has yet to say":    {watch.State{}, func(*statetest.Hub) {}, BeEmpty(), false},
		"the hub cannot be watched": {watch.State{Err: statetest.ErrDown}, func(*statetest.Hub) {}, BeEmpty(), false},
		"the target lacks it too":   {lacking, func(*statetest.Hub) {}, fails("nor does any Ready target"), false},
		"the target is not Ready":   {lacking, func(h *statetest.Hub) { h.On("eu").Link.Store(&state.Link{}) }, fails("nor does any Ready target"), false},
		"the target does not reply": {lacking, func(h *statetest.Hub) { h.Servers["eu"].Down = true }, fails("importing it failed"), true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			h, r := setUp(t)
			statetest.SetWatches(h.Sources.States, tc.onHub)
			tc.change(h)

			err := r.Reconcile(t.Context(), configMaps)

			g.Expect(err != nil).To(Equal(tc.retried))
			g.Expect(h.Rules.Imports.Values()).To(tc.want)
			g.Expect(h.Client.Writes).To(BeEmpty())
		})
	}
}

func TestAnImportAndTheWatchOfItsSchemaGoWithTheLastSyncSet(t *testing.T) {
	g, widgets := NewWithT(t), state.KindAt{GroupVersionKind: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}}
	h, r := setUp(t)
	rows := func() []int { return []int{h.Rules.Imports.Len(), h.On("eu").Schemas.States.Len()} }
	h.Sources.Watched.Set(widgets, true)
	h.Rules.Imports.Set(widgets, state.Import{Imported: true})
	r.follow(widgets, h.Clusters.Values(), "widgets.example.com")
	g.Expect(rows()).To(HaveEach(1))

	g.Expect(r.Reconcile(t.Context(), widgets)).To(Succeed())
	g.Expect(rows()).To(HaveEach(0))
}
