package controllers

import (
	"context"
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
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// restarted is a hub that has yet to begin. Its SyncSet app has counted one copy on eu, and has planned web for it again.
type restarted struct {
	*hub
	t   *testing.T
	eu  *state.Cluster
	app *plan.Set
}

func restart(t *testing.T) *restarted {
	r, one := &restarted{hub: unstarted(t), t: t}, v1alpha1.Counts{Total: 1}
	r.app = r.addSet("app", v1alpha1.NamedCounts{Name: "eu", Counts: one})
	r.api.Inventories.Objects.Set("eu", &v1alpha1.Inventory{Status: v1alpha1.InventoryStatus{ClusterID: "eu", SyncSets: []v1alpha1.NamedCounts{{Name: "app", Counts: one}}}})
	r.eu = r.addTarget("eu")
	r.place(r.app, "web")
	return r
}

func (r *restarted) addSet(name string, counted ...v1alpha1.NamedCounts) *plan.Set {
	obj := &v1alpha1.SyncSet{}
	obj.Name, obj.Status.Targets = name, counted
	r.api.SyncSets.Objects.Set(name, obj)
	return &plan.Set{SyncSet: obj}
}

func (r *restarted) addTarget(name string) *state.Cluster {
	obj := &v1alpha1.SyncTarget{}
	obj.Name = name
	c := state.NewCluster(obj, r.Hub, r.api, r.rules, r.plans)
	c.Queue = statetest.Queue[inventory.ID](r.t)
	r.clusters.Set(name, c)
	return c
}

// place plans a source for eu, each time with other content.
func (r *restarted) place(set *plan.Set, name string) {
	source := statetest.Source(name)
	r.plans.Set(source, &plan.Plan{Outputs: []plan.Output{{Target: "eu", Manifest: &plan.Manifest{ID: source.ID, Set: set, Rule: &plan.Rule{}}}}})
}

func TestAfterARestartATargetWaitsOnlyWhileItsStoredCountsHold(t *testing.T) {
	for name, tc := range map[string]struct {
		then func(*restarted)
		open bool
	}{
		"nothing has changed":        {func(r *restarted) { r.begin() }, false},
		"a source is edited":         {func(r *restarted) { r.begin(); r.place(r.app, "web") }, false},
		"a source was added":         {func(r *restarted) { r.place(r.app, "db"); r.begin() }, true},
		"a source is added":          {func(r *restarted) { r.begin(); r.place(r.app, "db") }, true},
		"another SyncSet has it now": {func(r *restarted) { r.place(r.addSet("other"), "web"); r.begin() }, true},
		"the target is replaced":     {func(r *restarted) { r.begin(); r.eu = r.addTarget("eu") }, true},
		"the target does not answer": {func(r *restarted) { r.connected(r.eu) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), restart(t)
			g.Expect(r.eu.Queue.Idle()).To(BeTrue())

			tc.then(r)

			g.Expect(r.eu.IsOpen()).To(Equal(tc.open))
			r.eu.Open()
			for _, source := range r.plans.Keys() {
				g.Expect(r.eu.Queue.Has(source.ID)).To(BeTrue(), source.Name)
			}
		})
	}
}

func TestNothingFollowsFromTheEmptyQueueOfATargetThatIsNotOpen(t *testing.T) {
	g, r := NewWithT(t), restart(t)
	r.eu.Link.Store(&state.Link{Endpoint: &kube.Endpoint{}})
	r.eu.Recorded.Store(true)

	g.Expect(r.eu.SeesAll()).To(BeTrue())
	g.Expect(r.eu.UpToDate()).To(BeFalse())
	g.Expect(r.eu.MayHaveCopies(r.app)).To(BeTrue())
}

// used is a loop that has a key.
type used struct{ running chan struct{} }

func (used) OnUse(do func())       { go do() }
func (u used) Run(context.Context) { close(u.running) }

func TestATargetWorksOnceItIsListedButDoesNotWaitForAListThatStalls(t *testing.T) {
	live, failed := watch.State{Live: true}, watch.State{Err: errors.New("forbidden")}
	namespaces, configMaps := watch.Query{GroupVersionKind: apply.NamespaceKind}, watch.Query{GroupVersionKind: statetest.ConfigMap.GroupVersionKind}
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
			who := statetest.New(t).Hub
			synctest.Test(t, func(t *testing.T) {
				g, h, work := NewWithT(t), &hub{started: make(chan struct{})}, used{make(chan struct{})}
				c := state.NewCluster(&v1alpha1.SyncTarget{}, who, nil, nil, state.NewPlans())
				close(h.started)
				openWhenListed(t.Context(), c)
				h.startOnUse(t.Context(), c, work)
				working := func() bool {
					synctest.Wait()
					closed, _ := BeClosed().Match(work.running)
					return closed
				}
				c.Copies.States.Set(namespaces, watch.State{})
				c.Copies.States.Set(configMaps, watch.State{})

				c.Copies.States.Set(namespaces, tc.namespaces)
				c.Copies.States.Set(configMaps, tc.configMaps)

				g.Expect(working()).To(Equal(tc.atOnce))
				<-time.After(listsPatience)
				g.Expect(working()).To(Equal(tc.inTime))
			})
		})
	}
}
