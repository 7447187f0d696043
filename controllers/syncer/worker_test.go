package syncer

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/podstate"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

type gateFunc func(*state.Attempt, *plan.Item) *plan.Item

func (f gateFunc) Admit(a *state.Attempt, next *plan.Item) *plan.Item { return f(a, next) }

var (
	web              = statetest.Web
	holding gateFunc = func(_ *state.Attempt, next *plan.Item) *plan.Item {
		return state.Held(next, problem.New("Closed", "closed"))
	}
	vetoing   gateFunc = func(*state.Attempt, *plan.Item) *plan.Item { return nil }
	wondering gateFunc = func(a *state.Attempt, next *plan.Item) *plan.Item { a.Unsure = true; return holding(a, next) }
)

// setUp has a blue web rendered for eu. What is handed to gc is noted among the writes.
func setUp(t *testing.T) (*statetest.Hub, *Worker, *statetest.Writer) {
	h, writer := statetest.New(t, "eu"), &statetest.Writer{}
	h.SetSyncSet("app", statetest.App)
	h.Edit("blue", web)
	return h, &Worker{
		Cluster: h.On("eu"), Hub: h.Hub, API: h.API, ReturnProblems: h.Plans.ReturnProblems, Progress: h.Progress, Events: h.Events,
		Writer: func(*kube.Endpoint, kube.Resource) state.Writer { return writer },
		Collect: func(_ context.Context, a *state.Attempt, _ state.Writer) error {
			writer.Writes = append(writer.Writes, "collect")
			a.Say(v1alpha1.Progressing, problem.Problem{})
			return nil
		},
	}, writer
}

func resultOf(w *Worker) *state.Result {
	r, _ := w.Results.Get(web.ID)
	return r
}

func TestOnlyWhatTheGatesReleaseIsWritten(t *testing.T) {
	var blue *inventory.Entry
	var substituting gateFunc = func(_ *state.Attempt, next *plan.Item) *plan.Item {
		item := *next
		item.Entry = blue
		return &item
	}
	for name, tc := range map[string]struct {
		gates           []state.Gate
		desired, writes string
		health          v1alpha1.Health
	}{
		"no gate":             {nil, "red", "apply red", v1alpha1.Healthy},
		"a substitute":        {[]state.Gate{substituting}, "blue", "apply blue", v1alpha1.Healthy},
		"a hold":              {[]state.Gate{holding}, "red, held: Closed", "", v1alpha1.Held},
		"a held substitute":   {[]state.Gate{substituting, holding}, "blue, held: Closed", "", v1alpha1.Held},
		"a hold that may end": {[]state.Gate{wondering}, "red, held: Closed", "", v1alpha1.Progressing},
		"nothing":             {[]state.Gate{vetoing}, "nothing", "collect", v1alpha1.Progressing},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			h, w, writer := setUp(t)
			h.Sync("eu", web)
			var last *state.Attempt
			spy := gateFunc(func(a *state.Attempt, next *plan.Item) *plan.Item { last = a; return next })
			w.Gates, blue = append(tc.gates, spy), w.Rendered(web.ID).Entry
			h.Edit("red", web)

			g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())

			g.Expect(statetest.Describe(last.Desired)).To(Equal(tc.desired))
			g.Expect(strings.Join(writer.Writes, ", ")).To(Equal(tc.writes))
			g.Expect(resultOf(w).Health).To(Equal(tc.health))
		})
	}
}

func TestAHeldCopyIsCreatedOnlyOnceItIsReleased(t *testing.T) {
	g := NewWithT(t)
	_, w, writer := setUp(t)
	w.Gates = []state.Gate{holding}
	g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())
	g.Expect(writer.Writes).To(BeEmpty(), "not even its namespace")

	w.Gates = nil
	g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())
	g.Expect(writer.Writes).To(HaveExactElements("prepare shop", "apply blue"))
	g.Expect(w.Creating.Len()).To(BeZero())
}

func TestNothingIsWrittenOrCollectedWhereTheCopiesCannotBeSeen(t *testing.T) {
	watched := func(err error) func(*Worker) {
		return func(w *Worker) { statetest.SetWatches(w.Copies.States, watch.State{Err: err}) }
	}
	for name, tc := range map[string]struct {
		blind  func(*Worker)
		health v1alpha1.Health
	}{
		"before the first probe": {func(w *Worker) { w.Link.Store(nil) }, v1alpha1.Progressing},
		"a dead target":          {func(w *Worker) { w.Link.Store(&state.Link{}) }, v1alpha1.Unreachable},
		"before the first list":  {watched(nil), v1alpha1.Progressing},
		"a broken watch":         {watched(statetest.ErrDown), v1alpha1.Unreachable},
		"a kind that is missing": {watched(kube.ErrNotServed), v1alpha1.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			h, w, writer := setUp(t)
			h.Sync("eu", web)
			tc.blind(w)
			for _, w.Gates = range [][]state.Gate{nil, {vetoing}} {
				g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())
				g.Expect(writer.Writes).To(BeEmpty())
				g.Expect(resultOf(w).Health).To(Equal(tc.health))
			}
		})
	}
}

func TestACopyWhoseSourceCannotBeRenderedIsLeftAlone(t *testing.T) {
	g := NewWithT(t)
	h, w, writer := setUp(t)
	h.Sync("eu", web)
	h.SetSyncSet("app", statetest.Everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, filter: "object.data.size == 'large'"}]`)
	h.Plan(web)

	g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())

	g.Expect(writer.Writes).To(BeEmpty())
	g.Expect(resultOf(w).Health).To(Equal(v1alpha1.Held))
}

func TestARefusalIsRetriedAndToldOnce(t *testing.T) {
	g := NewWithT(t)
	h, w, writer := setUp(t)
	writer.Refusal = &apply.Outcome{Health: v1alpha1.Failed, Problem: problem.New("Refused", "no"), Retry: true}
	for range 2 {
		g.Expect(w.Reconcile(t.Context(), web.ID)).To(MatchError(loop.ErrRetry))
	}
	g.Expect(h.Events.Reasons).To(HaveExactElements("Failed"))
}

func TestTheRowsOfAnIDGoWithItsItemAndItsCopy(t *testing.T) {
	g := NewWithT(t)
	h, w, _ := setUp(t)
	rows := func() []int {
		g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())
		return []int{w.Results.Len(), w.Memories.Len(), w.Departed.Len()}
	}
	h.Sync("eu", web)
	w.Departed.Set(web.ID, w.Copy(web.ID))
	g.Expect(rows()).To(Equal([]int{1, 1, 1}))

	h.Delete(web)
	h.Plan(web)
	g.Expect(rows()).To(Equal([]int{1, 1, 1}))

	w.Copies.Objects.Delete(web.ID)
	g.Expect(rows()).To(Equal([]int{0, 0, 0}))
}

func TestMoreWaitingClaimsAreEachPolledLessOften(t *testing.T) {
	g := NewWithT(t)
	g.Expect(consumerPoll(1)).To(Equal(15 * time.Second))
	g.Expect(consumerPoll(600)).To(Equal(10 * time.Minute))
}

func TestANewCopyWaitsForNoOtherTenantsDefinitions(t *testing.T) {
	for name, tc := range map[string]struct {
		flow, namespace string
		waits           bool
	}{
		"the hub's":           {"", "other", true},
		"another tenant's":    {"loud", "other", false},
		"one that they share": {"loud", web.Namespace, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, w, _ := setUp(t)
			w.Queue = loop.New(t.Context(), loop.Options[inventory.ID]{Name: "copy", Class: apply.Stage, Flow: func(inventory.ID) string { return tc.flow }}, nil)
			w.Queue.Add(apply.NamespaceID(tc.namespace))

			g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())

			g.Expect(resultOf(w).Pending).To(Equal(tc.waits))
		})
	}
}

func TestAGateKeepsItsPlaceInLineForAnIDThatHasGone(t *testing.T) {
	g := NewWithT(t)
	h, w, _ := setUp(t)
	w.Gates = []state.Gate{gateFunc(func(a *state.Attempt, _ *plan.Item) *plan.Item { a.Planned(); return nil })}
	h.Progress.Planning.Add(web)
	g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())
	first, _ := w.Memories.Get(web.ID)

	g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())
	second, _ := w.Memories.Get(web.ID)
	g.Expect(second).To(And(Not(BeZero()), Equal(first)))

	h.Progress.Planning = statetest.Queue[inventory.Source](t)
	g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())
	g.Expect(w.Memories.Len()).To(BeZero())
}

func TestAFailedHookSaysHowToRunItAgain(t *testing.T) {
	g := NewWithT(t)
	h, w, writer := setUp(t)
	hook := inventory.Source{Bundle: "addon", ID: inventory.ID{Group: "batch", Kind: "Job", Namespace: "shop", Name: "migrate"}}
	h.SetBundle("addon", `apiVersion: batch/v1, kind: Job, metadata: {namespace: shop, name: migrate, annotations: {helm.sh/hook: pre-install}}`)
	h.SetSyncSet("addon", statetest.Everywhere+`bundles: [{name: addon}]`)
	h.Plan(hook)
	a := &attempt{Attempt: h.Attempt("eu", hook), w: w, writer: writer}
	a.Desire(w.Rendered(hook.ID))
	a.Result.Copy = &state.Copy{Verdict: health.Verdict{Health: v1alpha1.Failed, Message: "BackoffLimitExceeded", Finished: true}, Pod: &podstate.Finding{Reason: "Error"}}

	a.judge()

	g.Expect(a.Result.Problem.Hint).To(ContainSubstring("any change to this hook"))
}

func TestAJobThatOnlyAFileStandsForKeepsItsPodsReason(t *testing.T) {
	h, w, _ := setUp(t)
	job := inventory.Source{ID: inventory.ID{Group: "batch", Kind: "Job", Namespace: "shop", Name: "migrate"}}
	h.API.Views.Objects.Set(state.ViewName(job), &v1alpha1.SyncView{Status: v1alpha1.SyncViewStatus{
		Targets: []v1alpha1.TargetView{{Name: "eu", Digest: "ran", Pod: &v1alpha1.PodFinding{Reason: "OOMKilled"}}},
	}})
	w.Pods = NewPods(t.Context(), w.Cluster, h.API)
	a := &attempt{Attempt: h.Attempt("eu", job), w: w}
	a.Result.Sources, a.Result.Copy = []inventory.Source{job}, &state.Copy{Copy: apply.Copy{Marks: apply.Marks{Digest: "ran"}}}

	NewWithT(t).Expect(a.withWorstPod(problem.Problem{}).Reason).To(Equal("OOMKilled"))
}

func TestNothingIsWrittenInANamespaceBeforeTheTargetIsAdmittedToIt(t *testing.T) {
	for name, tc := range map[string]struct {
		seen, recorded string
		writes         int
	}{
		"not probed yet":   {"", "", 0},
		"not recorded yet": {"s", "", 0},
		"created again":    {"s", "earlier", 0},
		"recorded":         {"s", "s", 1},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			h, w, writer := setUp(t)
			w.Link.Store(&state.Link{Endpoint: &kube.Endpoint{Namespaces: []string{"shop"}}, Cluster: &kube.Fingerprint{UIDs: map[string]string{"shop": tc.seen}}})
			h.API.Inventories.Objects.Set("eu", &v1alpha1.Inventory{Status: v1alpha1.InventoryStatus{NamespaceUIDs: map[string]string{"shop": tc.recorded}}})

			g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())

			g.Expect(min(len(writer.Writes), 1)).To(Equal(tc.writes))
		})
	}
}

func TestADisputeCountsOnlyOnceItOutlastsThePlanner(t *testing.T) {
	for name, tc := range map[string]struct {
		known, planning bool
		health          v1alpha1.Health
	}{
		"a new one":                       {false, false, v1alpha1.Conflict},
		"a new one, with plans to come":   {false, true, v1alpha1.Progressing},
		"a known one, with plans to come": {true, true, v1alpha1.Conflict},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			h, w, _ := setUp(t)
			h.Sync("eu", web)
			h.SetSyncSet("rival", statetest.App+`transforms: [{labels: {a: b}}]`)
			h.Plan(web)
			if tc.known {
				g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())
			}
			if tc.planning {
				h.Progress.Planning.AddBulk(statetest.Source("other"))
			}

			g.Expect(w.Reconcile(t.Context(), web.ID)).To(Succeed())

			g.Expect(resultOf(w).Health).To(Equal(tc.health))
		})
	}
}

func TestAFinishedJobIsSpentUnlessItRanOnAnotherCluster(t *testing.T) {
	for seenOn, spent := range map[string]bool{"eu": true, "": true, "us": false} {
		h, w, _ := setUp(t)
		job := h.SetBundle("addon", `apiVersion: batch/v1, kind: Job, metadata: {namespace: shop, name: migrate}`)[0]
		h.SetSyncSet("addon", statetest.Everywhere+`bundles: [{name: addon}]`)
		h.Plan(job)
		a := &attempt{Attempt: h.Attempt("eu", job), w: w}
		a.Desire(w.Rendered(job.ID))
		h.API.Views.Objects.Set(state.ViewName(job), &v1alpha1.SyncView{Status: v1alpha1.SyncViewStatus{
			SourceUID: a.Plan.UID, Targets: []v1alpha1.TargetView{{Name: "eu", Digest: a.Desired.Entry.Digest(), Finished: true, ClusterID: seenOn}},
		}})

		NewWithT(t).Expect(a.spent() != nil).To(Equal(spent), "seen on %q", seenOn)
	}
}
