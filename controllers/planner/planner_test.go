package planner

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

var (
	web = statetest.Web
	// costly takes a gold source more than a quick plan may spend, and any other nothing.
	costly = fmt.Sprintf(`filter: "object.data.color != 'gold' || %[1]s.all(a, %[1]s.all(b, a + b >= 0))"`, "["+strings.Repeat("1,", 149)+"1]")
)

// fixture has a SyncSet with the costly filter, and notes the generations of web's plans.
type fixture struct {
	*statetest.Hub
	t         *testing.T
	planner   *Planner
	published []int64
	// meanwhile runs once, in the next plan that has read its source and gone on to a related object.
	meanwhile func()
}

// interruption is the failure of the related kind's watch. A plan has no other seam through which to hold it up.
type interruption struct{ f *fixture }

func (interruption) Error() string { return kube.ErrNotServed.Error() }

func (i interruption) Unwrap() error {
	if run := i.f.meanwhile; run != nil {
		i.f.meanwhile = nil
		run()
	}
	return kube.ErrNotServed
}

func setUp(t *testing.T) *fixture {
	h := statetest.New(t, "eu")
	f := &fixture{Hub: h, t: t, planner: &Planner{
		Hub: h.Hub, API: h.API, Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Leases: &Leases{},
		Costly: statetest.Queue[inventory.Source](t), Explain: func(_, _ *plan.Plan, _ plan.Inputs, _ plan.World) func() { return func() {} },
	}}
	h.SetSyncSet("app", statetest.Everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, `+costly+`,
		related: [{identifier: login, origin: Hub, apiVersion: v1, kind: Secret, name: "'login'"}]}]`)
	h.Sources.States.Set(watch.Query{GroupVersionKind: statetest.Secret.GroupVersionKind}, watch.State{Err: interruption{f}})
	h.Plans.Subscribe(t.Context(), func(c table.Change[inventory.Source, *plan.Plan]) {
		if c.Has {
			f.published = append(f.published, c.New.Generation)
		}
	})
	return f
}

func (f *fixture) quick() {
	NewWithT(f.t).Expect(f.planner.Reconcile(f.t.Context(), web)).To(Succeed())
}

func (f *fixture) full() {
	NewWithT(f.t).Expect(f.planner.ReconcileCostly(f.t.Context(), web)).To(Succeed())
}

func (f *fixture) edit(color string) {
	f.Put(web, color)
	f.quick()
}

func TestOnlyACostlyPlanGoesToTheOtherQueue(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.edit("blue")
	g.Expect(f.planner.Costly.Idle()).To(BeTrue())

	f.edit("gold")
	g.Expect(f.planner.Costly.Idle()).To(BeFalse())
	g.Expect(f.Plans.Defers("app")).To(BeTrue())
	g.Expect(f.Plans.Values()).To(ConsistOf(HaveField("Generation", int64(1))), "the last plan stands")

	f.full()
	g.Expect(f.Plans.Defers("app")).To(BeFalse())
	g.Expect(f.published).To(Equal([]int64{1, 2}))
}

func TestASourceThatAwaitsItsFirstPlanIsNotTakenToHaveNone(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.edit("gold")
	_, sure := f.Plans.Sure(web, f.Progress)
	g.Expect(sure).To(BeFalse())
	g.Expect(f.Rules.Selected.Len()).To(BeZero())

	f.full()
	g.Expect(f.Rules.Selected.Len()).To(Equal(1))
}

func TestACostlyPlanThatWasOvertakenNeverHasTheLastWord(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(*fixture)
		want      []int64
	}{
		"by a cheap edit":  {func(f *fixture) { f.edit("blue") }, []int64{2}},
		"by a costly edit": {func(f *fixture) { f.edit("gold") }, []int64{1, 2}},
		"by a deletion":    {func(f *fixture) { f.Delete(web); f.quick() }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.edit("gold")
			f.meanwhile = func() { tc.meanwhile(f) }
			f.full()
			f.full()
			NewWithT(t).Expect(f.published).To(Equal(tc.want))
		})
	}
}

func TestAllThatIsKeptOfASourceGoesWithIt(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.edit("blue")
	f.edit("gold")
	rows := func() []int { return []int{f.Plans.Len(), len(f.planner.inputs), f.Plans.Deferred.Len()} }
	g.Expect(rows()).To(HaveEach(1))

	f.Delete(web)
	f.quick()
	g.Expect(rows()).To(HaveEach(0))
}

func TestWhatAPlanLosesIsRecordedBeforeItIsPublished(t *testing.T) {
	f := setUp(t)
	f.edit("blue")
	var generations []int64
	f.planner.Explain = func(last, next *plan.Plan, before plan.Inputs, _ plan.World) func() {
		return func() {
			generations = []int64{f.Plans.Values()[0].Generation, last.Generation, before[0].Generation, next.Generation}
		}
	}
	f.edit("red")
	NewWithT(t).Expect(generations).To(Equal([]int64{1, 1, 1, 2}))
}

func TestAQuickPlanDoesNotOverwriteANewerCostlyOne(t *testing.T) {
	f := setUp(t)
	f.edit("gold")
	f.meanwhile = func() {
		f.Put(web, "gold")
		f.full()
	}
	f.edit("blue")
	f.quick()
	f.full()
	NewWithT(t).Expect(f.published).To(Or(Equal([]int64{3}), Equal([]int64{2, 3})))
}

func TestOnlyTheCostlySetWaitsForASharedSource(t *testing.T) {
	f := setUp(t)
	f.SetSyncSet("app", statetest.App)
	f.edit("gold")
	f.SetSyncSet("added", statetest.Everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, `+costly+`}]`)
	f.quick()
	NewWithT(t).Expect([]bool{f.Plans.Defers("added"), f.Plans.Defers("app")}).To(HaveExactElements(true, false))
}
