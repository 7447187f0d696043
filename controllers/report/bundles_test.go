package report

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/inventory"
)

const bundledJob = `apiVersion: batch/v1, kind: Job, metadata: {namespace: shop, name: migrate}, `

// released has a healthy copy on eu of the only object of the Bundle addon.
func released(t *testing.T) (*statetest.Hub, inventory.Source) {
	h := statetest.New(t, "eu")
	job := h.SetBundle("addon", bundledJob)[0]
	h.Release("app", statetest.AddOn)
	h.Sync("eu", job)
	return h, job
}

func TestABundleIsReadyOnlyOnceItsPresentRevisionIsHealthy(t *testing.T) {
	type change func(h *statetest.Hub, job inventory.Source)
	edited := func(spec string) change {
		return func(h *statetest.Hub, _ inventory.Source) { h.Release("app", spec) }
	}
	revised := func(h *statetest.Hub, _ inventory.Source) { h.SetBundle("addon", bundledJob+"spec: {}") }
	for name, tc := range map[string]struct {
		change change
		want   string
	}{
		"nothing has changed":    {func(*statetest.Hub, inventory.Source) {}, "1 True Healthy"},
		"a revision is not read": {revised, "1 True Healthy"},
		"a revision is not planned": {func(h *statetest.Hub, job inventory.Source) {
			revised(h, job)
			h.SetSyncSet("app", statetest.AddOn)
			h.Progress.Planning.Add(job)
		}, "1 True Healthy"},
		"a revision is not synced": {func(h *statetest.Hub, job inventory.Source) {
			revised(h, job)
			h.Release("app", statetest.AddOn)
			h.On("eu").Queue.Add(job.ID)
		}, "2 False Progressing"},
		"a revision cannot be read": {func(h *statetest.Hub, job inventory.Source) {
			revised(h, job)
			h.Bundles.Err = statetest.ErrDown
			h.Release("app", statetest.AddOn)
		}, "2 False InvalidSpec"},
		"a copy has failed": {func(h *statetest.Hub, job inventory.Source) {
			statetest.Change(h.On("eu").Results.Table, job.ID, func(r *state.Result) { r.Health = v1alpha1.Failed })
		}, "1 False Failed"},
		"another source of its SyncSet has": {func(h *statetest.Hub, _ inventory.Source) {
			h.On("eu").Results.Set(web.ID, &state.Result{Finding: state.Finding{Health: v1alpha1.Failed}, SyncSets: []string{"app"}, Sources: []inventory.Source{web}})
		}, "1 True Healthy"},
		"its target is not looked at yet": {func(h *statetest.Hub, job inventory.Source) {
			h.On("eu").Results.Delete(job.ID)
			h.On("eu").Queue.Add(job.ID)
		}, "1 False Progressing"},
		"it is on no target":       {func(h *statetest.Hub, job inventory.Source) { h.On("eu").Results.Delete(job.ID) }, "1 False NothingSelected"},
		"its SyncSet is suspended": {edited(statetest.AddOn + "suspend: true"), "1 False Suspended"},
		"no SyncSet names it":      {edited(statetest.App), "1 False Unused"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			h, job := released(t)
			r := &Bundles{API: h.API, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Progress: h.Progress, Queue: statetest.Queue[string](t)}
			g.Expect(r.Reconcile(t.Context(), "addon")).To(Succeed())
			tc.change(h, job)
			g.Expect(r.Reconcile(t.Context(), "addon")).To(Succeed())

			status := h.API.Bundles.Get("addon").Status
			ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
			g.Expect(fmt.Sprint(status.Revision, " ", ready.Status, " ", ready.Reason)).To(Equal(tc.want))
			g.Expect(ready.ObservedGeneration).To(Equal(status.Revision))
			h.Client.Writes = nil
			g.Expect(r.Reconcile(t.Context(), "addon")).To(Succeed())
			g.Expect(h.Client.Writes).To(BeEmpty(), "what is no news is not written")
		})
	}
}

func TestABundleThatIsOnNoTargetIsNotWrittenBecauseATargetIsBusy(t *testing.T) {
	g := NewWithT(t)
	h, job := released(t)
	h.On("eu").Results.Delete(job.ID)
	r := &Bundles{API: h.API, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Progress: h.Progress, Queue: statetest.Queue[string](t)}
	g.Expect(r.Reconcile(t.Context(), "addon")).To(Succeed())
	h.Client.Writes = nil

	h.On("eu").Queue.Add(web.ID)

	g.Expect(r.Reconcile(t.Context(), "addon")).To(Succeed())
	g.Expect(h.Client.Writes).To(BeEmpty())
}

func TestTheViewOfABundlesFinishedJobOutlastsAnUnreadableBundleButNotItsTarget(t *testing.T) {
	g := NewWithT(t)
	h, job := released(t)
	r, view := sources(t, h), &v1alpha1.SyncView{}
	p, _ := h.Plans.Get(job)
	describeSource(view, p.Members[0].Set.Bundled(job), p)
	view.Status.Targets = []v1alpha1.TargetView{{Name: "eu", Digest: state.DigestOf(h.On("eu").Rendered(job.ID)), Finished: true}}
	h.API.Views.Objects.Set(view.Name, view)
	h.On("eu").Copies.Objects.Delete(job.ID)
	h.On("eu").Results.Delete(job.ID)
	g.Expect(h.API.View(inventory.Source{ID: job.ID})).To(BeNil(), "the hub's Job of that name is another")

	h.Bundles.Err = statetest.ErrDown
	h.Release("app", statetest.AddOn)
	g.Expect(r.Reconcile(t.Context(), job)).To(Succeed())
	g.Expect(h.API.View(job)).NotTo(BeNil())

	h.Bundles.Err = nil
	h.Release("app", `bundles: [{name: addon}], placements: [{name: us, targetSelector: {matchLabels: {region: us}}}]`)
	g.Expect(r.Reconcile(t.Context(), job)).To(Succeed())
	g.Expect(h.API.View(job)).To(BeNil(), "or the hook would not run when the release is installed there again")
}
