package deletion

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// fixture has twelve sources of one SyncSet, and their copies on eu.
type fixture struct {
	*statetest.Hub
	gate     *Gate
	recorder *Recorder
	sources  []inventory.Source
}

func setUp(t *testing.T) *fixture {
	h := statetest.New(t, "eu")
	f := &fixture{Hub: h, recorder: &Recorder{Sources: h.Sources, Rules: h.Rules, Clusters: h.Clusters, Progress: h.Progress}}
	f.gate = &Gate{Cluster: h.On("eu"), Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Progress: h.Progress, Baseline: NewBaseline(h.API)}
	f.gate.Follow(t.Context())
	h.Explain = f.recorder.Explain
	for i := range 12 {
		f.sources = append(f.sources, statetest.Source(fmt.Sprintf("item-%02d", i)))
	}
	h.SetSyncSet("app", statetest.App)
	h.Edit("blue", f.sources...)
	h.Sync("eu", f.sources...)
	return f
}

// deselect edits the SyncSet so that it leaves out the first n sources, and plans none of them.
func (f *fixture) deselect(n int) {
	f.SetSyncSet("app", statetest.Everywhere+fmt.Sprintf(`resources: [{apiVersion: v1, kind: ConfigMap, filter: "object.metadata.name >= 'item-%02d'"}]`, n))
}

// verdicts counts what the rule makes of the unwanted copies: "delete", "wait", "doubt", or the reason of a hold.
func (f *fixture) verdicts() map[string]int {
	verdicts := map[string]int{}
	for _, source := range f.sources {
		if a := f.Attempt("eu", source); a.Result.Copy != nil && f.Admit(f.gate, a, a.Rendered(a.ID)) == nil {
			d := prune.Decide(f.gate.Weigh(a, &a.Result.Copy.Copy, prune.Case{
				Marked: true, Prune: inventory.PruneAuto, Owners: []prune.Owner{{Name: "app"}},
				Ask: func() (prune.Answer, error) { return prune.Answer{Gone: f.Sources.Cached(source) == nil}, nil },
			}))
			verdicts[cmp.Or(string(d.Hold), map[prune.Action]string{prune.Delete: "delete", prune.Wait: "wait", prune.Retry: "doubt"}[d.Action])]++
		}
	}
	return verdicts
}

const deselected, vanished = string(v1alpha1.HoldDeselected), string(v1alpha1.HoldSourcesVanished)

func TestARemovalIsHeldByItsCauseAndItsExtent(t *testing.T) {
	edit := func(f *fixture, n int) { f.deselect(n) }
	remove := func(f *fixture, n int) { f.Delete(f.sources[:n]...) }
	lose := func(f *fixture, n int) { f.Lose(f.sources[:n]...) }
	for name, tc := range map[string]struct {
		change func(*fixture, int)
		n      int
		want   string
	}{
		"an edit deselects nine":  {edit, 9, "delete"},
		"an edit deselects ten":   {edit, 10, deselected},
		"all sources are deleted": {remove, 12, "delete"},
		"half of them vanish":     {lose, 6, "delete"},
		"most of them vanish":     {lose, 7, vanished},
		"one goes with its CRD": {func(f *fixture, n int) {
			remove(f, n)
			f.Sources.CRDRemovedAt.Set(statetest.ConfigMap.GroupKind(), 1)
		}, 1, vanished},
		"one is deleted that is younger than its CRD": {func(f *fixture, n int) {
			remove(f, n)
			f.Sources.CRDCreatedAt.Set(statetest.ConfigMap.GroupKind(), time.Now().Add(-time.Hour))
		}, 1, "delete"},
		"one is seen to go when its CRD has been made again": {func(f *fixture, n int) {
			remove(f, n)
			f.Sources.CRDCreatedAt.Set(statetest.ConfigMap.GroupKind(), time.Now().Add(time.Minute))
		}, 1, vanished},
		"one vanishes, and the rest cannot be watched": {func(f *fixture, n int) {
			lose(f, n)
			statetest.SetWatches(f.Sources.States, watch.State{Err: statetest.ErrDown})
		}, 1, "doubt"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			tc.change(f, tc.n)
			f.Plan(f.sources...)
			NewWithT(t).Expect(f.verdicts()).To(Equal(map[string]int{tc.want: tc.n}))
		})
	}
}

func TestOneEditIsJudgedWholeAndStaysHeld(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.deselect(10)
	done := f.Progress.Edit()
	f.Plan(f.sources[:3]...)
	g.Expect(f.verdicts()).To(Equal(map[string]int{"wait": 3}))

	f.Plan(f.sources[3:]...)
	done()
	g.Expect(f.verdicts()).To(Equal(map[string]int{deselected: 10}))

	for _, confirmed := range f.sources[:8] {
		f.gate.Copies.Objects.Delete(confirmed.ID)
	}
	g.Expect(f.verdicts()).To(Equal(map[string]int{deselected: 2}))
}

func TestNoBatchIsMadeWhileOlderWorkWaits(t *testing.T) {
	for name, work := range map[string]func(*fixture){
		"a plan":        func(f *fixture) { f.Progress.Planning.AddBulk(statetest.Web) },
		"a costly plan": func(f *fixture) { f.Plans.Deferred.Set(statetest.Web, state.Deferral{Sets: []string{"app"}}) },
		"a choice":      func(f *fixture) { f.Progress.Placing.Add(plan.Group{Set: "app"}) },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.deselect(1)
			f.Plan(f.sources...)
			work(f)
			NewWithT(t).Expect(f.verdicts()).To(Equal(map[string]int{"wait": 1}))
		})
	}
}

func TestTwoEditsAreJudgedApart(t *testing.T) {
	f := setUp(t)
	for _, n := range []int{6, 11} {
		f.deselect(n)
		f.Plan(f.sources...)
		NewWithT(t).Expect(f.verdicts()).To(Equal(map[string]int{"delete": n}))
	}
}

func TestOneSourceThatARestoredHubLacksIsHeld(t *testing.T) {
	// restart finds the copies, beside a hub that had counted so many of them.
	restart := func(counted int32, inventories ...*v1alpha1.Inventory) func(*testing.T, *fixture) {
		return func(t *testing.T, f *fixture) {
			statetest.Change(f.API.SyncSets.Objects, "app", func(set *v1alpha1.SyncSet) {
				set.ResourceVersion = "5"
				set.Status.ObservedGeneration, set.Status.Targets = 1, []v1alpha1.NamedCounts{{Name: "eu", Counts: v1alpha1.Counts{Total: counted}}}
			})
			for _, stored := range inventories {
				f.API.Inventories.Objects.Set(stored.Name, stored)
			}
			for _, source := range f.sources {
				f.gate.Results.Delete(source.ID)
			}
			f.gate.Baseline = NewBaseline(f.API)
			statetest.SetWatches(f.gate.Copies.States, watch.State{})
			f.gate.Follow(t.Context())
			statetest.Watch(f.gate.Copies.States, statetest.ConfigMap)
		}
	}
	stored := func(version string, counted int32, held ...types.UID) *v1alpha1.Inventory {
		obj := &v1alpha1.Inventory{ObjectMeta: metav1.ObjectMeta{Name: "eu", ResourceVersion: version}}
		obj.Status.SyncSets = []v1alpha1.NamedCounts{{Name: "app", Counts: v1alpha1.Counts{Total: counted}}}
		for _, uid := range held {
			obj.Status.Holds = append(obj.Status.Holds, v1alpha1.Hold{Reason: v1alpha1.HoldNotReviewed, SyncSet: "app", Copies: []v1alpha1.HeldCopy{{UID: uid}}})
		}
		return obj
	}
	for name, tc := range map[string]struct {
		sign func(*testing.T, *fixture)
		want string
	}{
		"the hub had counted its copy":     {restart(12), "delete"},
		"the hub had never counted it":     {restart(11), vanished},
		"the later count has it":           {restart(11, stored("6", 12)), "delete"},
		"only an earlier Inventory has it": {restart(11, stored("4", 12)), vanished},
		"only the status has it":           {restart(12, stored("6", 11)), "delete"},
		"it has a pruned copy's place":     {restart(12, stored("6", 12, "pruned")), vanished},
		"a held copy is wanted again": {func(t *testing.T, f *fixture) {
			statetest.Change(f.gate.Copies.Objects, f.sources[0].ID, func(c *state.Copy) { c.Born = 1 })
			restart(12, stored("6", 12, f.gate.Copy(f.sources[1].ID).UID))(t, f)
		}, "delete"},
		"resource versions run backwards": {func(_ *testing.T, f *fixture) { f.recorder.Rewind() }, vanished},
		"the SyncSet is newer than the copy": {func(_ *testing.T, f *fixture) {
			statetest.Change(f.gate.Copies.Objects, f.sources[0].ID, func(c *state.Copy) { c.Applied = 1 })
			restored := f.API.SyncSets.Get("app").DeepCopy()
			restored.CreationTimestamp = metav1.Unix(2, 0)
			f.Rules.Sets.Set("app", plan.Compile(restored))
		}, vanished},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.Lose(f.sources[0])
			f.Plans.Delete(f.sources[0]) // this process never had it
			tc.sign(t, f)
			NewWithT(t).Expect(f.verdicts()).To(Equal(map[string]int{tc.want: 1}))
		})
	}
}

func TestADropGoesWithItsCopyOrWhenThatIsWantedAgain(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.deselect(2)
	f.Plan(f.sources...)
	f.gate.Copies.Objects.Delete(f.sources[0].ID)
	g.Expect(f.gate.Drops.Keys()).To(ConsistOf(f.sources[1].ID))

	f.deselect(1)
	f.Plan(f.sources...)
	g.Expect(f.gate.Drops.Keys()).To(BeEmpty())
}

func TestNoRemovalIsProposedAfterAStartUntilTheCopiesHaveBeenSeen(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.SetTarget("eu", `git: {url: "file:///fleet", mode: Review}`)
	f.Explain = nil // an earlier process saw the plans change
	f.Lose(f.sources[0])
	f.Plan(f.sources[0])

	link := f.On("eu").Link.Swap(&state.Link{})
	g.Expect(f.verdicts()).To(Equal(map[string]int{"doubt": 1}))

	f.On("eu").Link.Store(link)
	f.On("eu").WakeAll()
	g.Expect(f.verdicts()).NotTo(HaveKey("doubt"))
}
