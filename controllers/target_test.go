package controllers

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// overtakers notes the keys that go ahead of bulk work.
type overtakers struct {
	loop.Loop[inventory.ID]
	ids []inventory.ID
}

func (o *overtakers) Add(ids ...inventory.ID) { o.ids = append(o.ids, ids...) }

func TestOnlyANewNamespaceOvertakesAFirstSync(t *testing.T) {
	c := statetest.New(t, "eu").On("eu")
	queue := &overtakers{Loop: c.Queue}
	c.Queue = queue

	for _, id := range []inventory.ID{statetest.Web.ID, apply.NamespaceID("shop")} {
		wakeNeighbours(c, table.Change[inventory.ID, *state.Copy]{Key: id, New: &state.Copy{}, Has: true})
	}

	NewWithT(t).Expect(queue.ids).To(ConsistOf(apply.NamespaceID("shop")))
}

// unopened returns a target of the hub as it is after a restart. Its queue keeps its keys.
func unopened(t *testing.T, h *hub) *state.Cluster { return started(t, h, "cluster", "cluster") }

func started(t *testing.T, h *hub, pinned, recorded string) *state.Cluster {
	obj, record := &v1alpha1.SyncTarget{}, &v1alpha1.Inventory{}
	obj.Name, obj.Status.ClusterID, record.Status.ClusterID = "eu", pinned, recorded
	record.Status.SyncSets = []v1alpha1.NamedCounts{{Name: "app", Counts: v1alpha1.Counts{Total: 1}}}
	h.api.SyncTargets.Objects.Set(obj.Name, obj)
	h.api.Inventories.Objects.Set(obj.Name, record)
	c := state.NewCluster(obj, h.Hub, h.api, h.rules, h.plans)
	c.Queue = statetest.Queue[inventory.ID](t)
	h.clusters.Set(c.Name, c)
	return c
}

func TestOnlyATargetWithItsOwnInventoryWaitsToOpen(t *testing.T) {
	for name, tc := range map[string]struct {
		pinned, recorded string
		open             bool
	}{
		"a new one":               {"", "", true},
		"one without a record":    {"cluster", "", true},
		"with another's record":   {"cluster", "earlier", true},
		"one that is added again": {"", "cluster", true},
		"after a restart":         {"cluster", "cluster", false},
	} {
		NewWithT(t).Expect(started(t, unstarted(t), tc.pinned, tc.recorded).IsOpen()).To(Equal(tc.open), name)
	}
}

func TestATargetThatIsNotOpenMayHaveTheCopiesThatItHasRecorded(t *testing.T) {
	g, c, set := NewWithT(t), unopened(t, unstarted(t)), &plan.Set{SyncSet: &v1alpha1.SyncSet{}}
	set.Name = "app"
	c.Link.Store(&state.Link{Endpoint: &kube.Endpoint{}})

	g.Expect(c.Blind(set.Brings)).To(BeEmpty())
	g.Expect(c.MayHaveCopies(set)).To(BeTrue())
}

func TestATargetLearnsOfThePlansWhenItOpens(t *testing.T) {
	g, h := NewWithT(t), unstarted(t)
	c := unopened(t, h)
	place := func(name string) inventory.ID {
		source := statetest.Source(name)
		set := &plan.Set{SyncSet: &v1alpha1.SyncSet{}}
		h.plans.Set(source, &plan.Plan{Outputs: []plan.Output{{Target: c.Name, Manifest: &plan.Manifest{ID: source.ID, Set: set, Rule: &plan.Rule{}}}}})
		return source.ID
	}

	earlier := place("earlier")
	c.Link.Store(&state.Link{})
	g.Expect(c.Queue.Idle()).To(BeTrue())
	g.Expect(c.UpToDate()).To(BeFalse(), "its queue is empty only because it knows of no plan")

	h.connected(c)
	g.Expect(c.Queue.Has(earlier)).To(BeTrue(), "one that does not answer opens at once")
	g.Expect(c.Queue.Has(place("later"))).To(BeTrue())
}

func TestATargetWaitsForItsListsButNotForOneThatStalls(t *testing.T) {
	live, failed := watch.State{Live: true}, watch.State{Err: errors.New("forbidden")}
	for name, tc := range map[string]struct {
		namespaces, configMaps watch.State
		atOnce, inTime         bool
	}{
		"both are listed": {live, live, true, true},
		"one has failed":  {live, failed, true, true},
		"one stalls":      {live, watch.State{}, false, true},
		"both stall":      {watch.State{}, watch.State{}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			c := unopened(t, unstarted(t))
			namespaces, configMaps := watch.Query{GroupVersionKind: apply.NamespaceKind}, watch.Query{GroupVersionKind: statetest.ConfigMap.GroupVersionKind}
			c.Copies.States.Set(namespaces, watch.State{})
			c.Copies.States.Set(configMaps, watch.State{})
			openWhenListed(t.Context(), c)

			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				c.Copies.States.Set(namespaces, tc.namespaces)
				c.Copies.States.Set(configMaps, tc.configMaps)
				g.Expect(c.IsOpen()).To(Equal(tc.atOnce))
				<-time.After(listsPatience)
				synctest.Wait()
				g.Expect(c.IsOpen()).To(Equal(tc.inTime))
			})
		})
	}
}
