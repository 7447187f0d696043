package controllers

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// unstarted returns a hub that is wired, and whose queues keep their keys.
func unstarted(t *testing.T) *hub { return newHub(t.Context(), statetest.New(t).Hub, Options{}) }

func TestASourceWaitsForTheRulesAndItsOwnWorkspace(t *testing.T) {
	in := func(workspace, name string) inventory.Source {
		return inventory.Source{Workspace: workspace, ID: inventory.ID{Name: name}}
	}
	for name, tc := range map[string]struct {
		work                func(*hub)
		planned, plannedFor bool
	}{
		"nothing":               {func(*hub) {}, true, true},
		"a costly plan":         {func(h *hub) { h.costly.Add(in("quiet", "db")) }, true, true},
		"another tenant's plan": {func(h *hub) { h.plan.Add(in("loud", "web")) }, false, true},
		"a plan of the hub":     {func(h *hub) { h.plan.Add(in("", "web")) }, false, true},
		"a neighbour's plan":    {func(h *hub) { h.plan.Add(in("quiet", "db")) }, false, false},
		"a SyncSet":             {func(h *hub) { h.api.SyncSets.Objects.Set("web", &v1alpha1.SyncSet{}) }, false, false},
		"a SyncTarget":          {func(h *hub) { h.api.SyncTargets.Objects.Set("east", &v1alpha1.SyncTarget{}) }, false, false},
		"a binding":             {func(h *hub) { h.tenant.Add(tenant.Key{Workspace: "quiet"}) }, false, false},
		"a first list":          {func(h *hub) { h.sources.States.Set(watch.Query{}, watch.State{}) }, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := unstarted(t)
			tc.work(h)
			NewWithT(t).Expect([]bool{h.progress.Planned(&state.Checkpoint{}), h.progress.PlannedFor("quiet")}).To(HaveExactElements(tc.planned, tc.plannedFor))
		})
	}
}

func TestRowsGoWithTheEventsThatTheyName(t *testing.T) {
	g, h, web := NewWithT(t), unstarted(t), statetest.Web
	c := statetest.New(t, "eu").On("eu")
	h.clusters.Set("eu", c)

	h.sources.SeenDeleted.Set(web, state.SeenDeleted{})
	h.sources.Objects.Set(plan.Key{Source: web}, &plan.Object{})
	g.Expect(h.sources.SeenDeleted.Len()).To(BeZero(), "its source has come back")

	c.Inherited.Set(web, web.ID)
	h.plans.Set(web, &plan.Plan{})
	g.Expect(c.Inherited.Len()).To(Equal(1))
	h.plans.Delete(web)
	g.Expect(c.Inherited.Len()).To(BeZero(), "its plan has gone")
}

func TestAHubWhoseVersionsRunBackwardsCountsAsRestored(t *testing.T) {
	h, c := unstarted(t), statetest.New(t, "eu").On("eu")
	h.clusters.Set("eu", c)
	for _, version := range []string{"9", "10", "8"} {
		h.sources.Objects.Set(plan.Key{Source: statetest.Web}, &plan.Object{ResourceVersion: version})
		NewWithT(t).Expect(c.Drops.Rewound.Load()).To(Equal(version == "8"))
	}
}
