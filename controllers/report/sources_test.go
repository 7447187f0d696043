package report

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

func sources(t *testing.T, h *statetest.Hub) *Sources {
	return (&Sources{
		API: h.API, Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Progress: h.Progress, Live: h.Live,
		Events: &Recorder{warnings: table.New[inventory.Source, []string](nil)}, Queue: statetest.Queue[inventory.Source](t),
	}).Init()
}

func TestAViewSaysWhatATargetHasOfThePresentSource(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*statetest.Hub)
		want   string
	}{
		"its copy is healthy":     {func(*statetest.Hub) {}, "Active Healthy"},
		"it has just been edited": {func(h *statetest.Hub) { h.Edit("red", web) }, "Pending Progressing"},
		"it has been deleted":     {func(h *statetest.Hub) { h.Delete(web); h.Plan(web) }, "Leaving Progressing"},
		"another tenant has its name": {func(h *statetest.Hub) {
			statetest.Change(h.On("eu").Copies.Objects, web.ID, func(c *state.Copy) { c.Source.Workspace = "alice" })
		}, "Pending Conflict"},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), synced(t)
			tc.change(h)
			p, _ := h.Plans.Get(web)

			views := sources(t, h).viewsOf(web, p, nil)

			g.Expect(views).To(HaveLen(1))
			g.Expect(fmt.Sprint(views[0].State, " ", views[0].Health)).To(Equal(tc.want))
		})
	}
}

func TestASeenDeletionOutlastsThePlansThatAreDue(t *testing.T) {
	g, h := NewWithT(t), synced(t)
	h.Delete(web)
	h.Plan(web)
	h.On("eu").Copies.Objects.Delete(web.ID)
	h.Progress.Planning.Add(inventory.Source{ID: inventory.ID{Name: "referrer"}})

	g.Expect(sources(t, h).Reconcile(t.Context(), web)).To(Succeed())

	g.Expect(h.Sources.SeenDeleted.Keys()).To(ConsistOf(web))
}

func TestAViewAndASeenDeletionGoWithTheLastCopy(t *testing.T) {
	g, h := NewWithT(t), synced(t)
	r, view := sources(t, h), &v1alpha1.SyncView{}
	rows := func() []int {
		g.Expect(r.Reconcile(t.Context(), web)).To(Succeed())
		return []int{h.API.Views.Objects.Len(), h.Sources.SeenDeleted.Len(), r.Events.warnings.Len()}
	}
	describeSource(view, h.Sources.Cached(web), nil)
	h.API.Views.Objects.Set(view.Name, view)
	r.Events.warnings.Set(web, nil)
	h.Delete(web)
	h.Plan(web)
	g.Expect(rows()).To(Equal([]int{1, 1, 0}))

	h.On("eu").Copies.Objects.Delete(web.ID)
	h.Compiling = true
	g.Expect(rows()).To(Equal([]int{1, 1, 0}), "a plan may be on the way")

	h.Compiling = false
	g.Expect(rows()).To(Equal([]int{0, 0, 0}))
}

func TestATenantReadsNoProblemThatIsForOperators(t *testing.T) {
	h, cause := synced(t), problem.New("Refused", "robot may not push to git.internal")
	obj := h.Put(web, "blue")
	obj.Export = "db"
	for p, want := range map[problem.Problem]string{
		cause:                     "the target has refused a request; ask the provider",
		cause.Summarized("later"): "later",
		cause.Public():            cause.Message,
	} {
		var v view
		v.say(v1alpha1.Failed, p)
		NewWithT(t).Expect(sources(t, h).input(obj, nil, []view{v}, nil).Views).To(ConsistOf(HaveField("Message", want)))
	}
}

func TestHiddenTargetsAreNotNamedToTheirExportsTenants(t *testing.T) {
	g, h := NewWithT(t), synced(t)
	h.SetSyncSet("db", statetest.App+"source: {apiExport: db}, tenants: {hideTargets: true}")
	g.Expect(discreetly(h.Rules, "db", "eu-queue is Failed on eu.")).To(Equal("eu-queue is Failed on <target>."))
	g.Expect(discreetly(h.Rules, "other", "on eu")).To(Equal("on eu"))
}
