package planner

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// bringsLogin is the spec of a SyncSet whose ConfigMaps all bring the Secret login along.
const bringsLogin = statetest.Everywhere + `resources: [{apiVersion: v1, kind: ConfigMap,
	related: [{identifier: login, origin: Hub, apiVersion: v1, kind: Secret, name: "'login'"}]}]`

var login = inventory.Source{ID: inventory.ID{Kind: "Secret", Namespace: "shop", Name: "login"}}

// plain has a planner and no SyncSet.
func plain(t *testing.T, targets ...string) *fixture {
	h := statetest.New(t, targets...)
	statetest.Watch(h.Sources.States, statetest.Secret)
	return &fixture{Hub: h, t: t, planner: &Planner{
		Hub: h.Hub, API: h.API, Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Leases: &Leases{},
		Costly: statetest.Queue[inventory.Source](t), Explain: func(_, _ *plan.Plan, _ plan.Inputs, _ plan.World) func() { return func() {} },
	}}
}

func (f *fixture) planAll(sources ...inventory.Source) {
	f.t.Helper()
	for _, source := range sources {
		if err := f.planner.Reconcile(f.t.Context(), source); err != nil {
			f.t.Fatal(err)
		}
	}
}

func (f *fixture) putMany(n int) (sources []inventory.Source) {
	for i := range n {
		sources = append(sources, statetest.Source(fmt.Sprint("web-", i)))
		f.Put(sources[i], "red")
	}
	return sources
}

func bytesOf(do func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestALargeObjectCostsTheSameHoweverManyBringItAlong(t *testing.T) {
	const size = 100_000
	cost := func(n, size int) float64 {
		f := plain(t, "eu")
		f.SetSyncSet("app", bringsLogin)
		f.Put(login, strings.Repeat("x", size))
		sources := f.putMany(n)
		return bytesOf(func() {
			f.planAll(sources...)
			for range sources { // as their statuses do
				f.On("eu").Rendered(login.ID)
			}
		})
	}
	g := NewWithT(t)
	g.Expect(cost(200, size)-cost(200, 10)).To(BeNumerically("<", 30*size), "rendering it for each would take 200 times its size")
	g.Expect(cost(200, 10) / cost(20, 10)).To(BeNumerically("<", 12))
}

func TestWhatIsSharedFollowsItsInputsAndGoesWithItsLastPlan(t *testing.T) {
	g, f := NewWithT(t), plain(t, "eu")
	red, blue := strings.Repeat("red", 2000), strings.Repeat("blue", 2000)
	sources := f.putMany(20)
	shown := func() *inventory.Entry {
		f.planAll(sources...)
		item := f.On("eu").Rendered(login.ID)
		g.Expect(item.Dispute).To(BeZero())
		return item.Entry
	}
	f.SetSyncSet("app", bringsLogin)
	f.Put(login, red)
	g.Expect(statetest.Color(shown())).To(Equal(red))

	f.Put(login, blue)
	g.Expect(statetest.Color(shown())).To(Equal(blue))

	f.SetSyncSet("app", bringsLogin+`, transforms: [{set: [{path: /metadata/labels/region, value: target.metadata.labels.region}]}]`)
	g.Expect(shown().Object().GetLabels()).To(HaveKeyWithValue("region", "eu"))

	moved := f.API.SyncTargets.Get("eu").DeepCopy()
	moved.Labels["region"] = "uk"
	f.Rules.Targets.Set("eu", plan.NewTarget(moved))
	g.Expect(shown().Object().GetLabels()).To(HaveKeyWithValue("region", "uk"))

	f.Delete(sources...)
	f.planAll(sources[1:]...)
	g.Expect(f.planner.renderings.Len()).To(Equal(1))
	f.planAll(sources[0])
	g.Expect(f.planner.renderings.Len()).To(BeZero())
	g.Expect(f.On("eu").Rendered(login.ID)).To(BeNil())
}

func TestAPlanAllocatesLittleForEachTarget(t *testing.T) {
	allocations := func(targets int) float64 {
		f := plain(t)
		for i := range targets {
			f.SetTarget(fmt.Sprint("edge-", i), "")
		}
		f.SetSyncSet("app", statetest.App)
		f.Put(web, "red")
		return testing.AllocsPerRun(3, func() { f.planAll(web) })
	}
	NewWithT(t).Expect((allocations(1000) - allocations(100)) / 900).To(BeNumerically("<=", 2))
}

func TestAPlanAllocatesNothingForTheSyncSetsThatPassItBy(t *testing.T) {
	allocations := func(others int) float64 {
		f := plain(t, "eu")
		for i := range others {
			f.SetSyncSet(fmt.Sprint("team-", i), statetest.App+fmt.Sprintf(`source: {namespaces: [team-%d]}`, i))
		}
		f.SetSyncSet("app", statetest.App)
		f.Put(web, "red")
		return testing.AllocsPerRun(10, func() { f.planAll(web) })
	}
	NewWithT(t).Expect(allocations(200) / allocations(20)).To(BeNumerically("<", 1.2))
}
