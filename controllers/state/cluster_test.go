package state_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/watch"
)

var web = statetest.Web

func TestATargetIsUpToDateOnlyWithNothingLeftToLookAt(t *testing.T) {
	for name, tc := range map[string]struct {
		change            func(*state.Cluster)
		upToDate, seesAll bool
	}{
		"all is done":            {func(*state.Cluster) {}, true, true},
		"a copy is due":          {func(c *state.Cluster) { c.Queue.Add(web.ID) }, false, true},
		"it has yet to answer":   {func(c *state.Cluster) { c.Link.Store(nil) }, false, false},
		"it is dead":             {func(c *state.Cluster) { c.Link.Store(&state.Link{}) }, true, false},
		"its kinds are unknown":  {func(c *state.Cluster) { c.Recorded.Store(false) }, false, false},
		"a kind is being listed": {func(c *state.Cluster) { statetest.SetWatches(c.Copies.States, watch.State{}) }, false, false},
		"a watch is broken":      {func(c *state.Cluster) { statetest.SetWatches(c.Copies.States, watch.State{Err: statetest.ErrDown}) }, true, false},
		"a kind is not served":   {func(c *state.Cluster) { statetest.SetWatches(c.Copies.States, watch.State{Err: kube.ErrNotServed}) }, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			c := statetest.New(t, "eu").On("eu")
			tc.change(c)
			NewWithT(t).Expect([]bool{c.UpToDate(), c.SeesAll()}).To(HaveExactElements(tc.upToDate, tc.seesAll))
		})
	}
}

func TestNothingIsRenderedUnderTheNameOfAnotherTenantsCopy(t *testing.T) {
	g, h := NewWithT(t), statetest.New(t, "eu")
	h.SetSyncSet("app", statetest.App)
	h.Edit("blue", web)
	h.Sync("eu", web)
	statetest.Change(h.On("eu").Copies.Objects, web.ID, func(c *state.Copy) { c.Source.Workspace = "alice" })
	g.Expect(h.On("eu").Rendered(web.ID)).To(BeNil())

	h.On("eu").Copies.Objects.Delete(web.ID)
	g.Expect(statetest.Describe(h.On("eu").Rendered(web.ID))).To(Equal("blue"))
}

func TestTheSumsOfTheResultsGoWithTheirRows(t *testing.T) {
	g, h := NewWithT(t), statetest.New(t, "eu")
	results := h.On("eu").Results
	_, _, empty := results.Sums()
	h.SetSyncSet("app", statetest.App)
	h.Edit("blue", web)
	h.Sync("eu", web)
	statetest.Change(results.Table, web.ID, func(r *state.Result) { r.Health = v1alpha1.Held })
	g.Expect(results.CountsOf("app")).To(Equal(v1alpha1.Counts{Total: 1, Held: 1}))

	results.Delete(web.ID)
	total, bySet, digest := results.Sums()
	g.Expect([]any{total, bySet, digest}).To(HaveExactElements(BeZero(), BeEmpty(), empty))
}
