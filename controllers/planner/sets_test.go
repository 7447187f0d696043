package planner

import (
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/table"
)

func TestASyncSetIsCompiledOnceItHasOurFinalizerAndGoesWithItsObject(t *testing.T) {
	g, h := NewWithT(t), statetest.New(t)
	sets := &Sets{API: h.API, Rules: h.Rules, Teardown: statetest.Teardown{}}
	h.API.SyncSets.Objects.Set("app", &v1alpha1.SyncSet{ObjectMeta: metav1.ObjectMeta{Name: "app"}})
	h.Client.Err = statetest.ErrDown
	g.Expect(sets.Reconcile(t.Context(), "app")).To(MatchError(statetest.ErrDown))
	g.Expect(h.Rules.Sets.Len()).To(BeZero())

	h.Client.Err = nil
	g.Expect(sets.Reconcile(t.Context(), "app")).To(Succeed())
	set, _ := h.Rules.Sets.Get("app")
	g.Expect(set.Finalizers).To(ConsistOf(v1alpha1.Finalizer))
	g.Expect(sets.Reconcile(t.Context(), "app")).To(Succeed())
	g.Expect(h.Rules.Sets.Values()).To(ConsistOf(BeIdenticalTo(set)), "or all of its sources would be planned again")

	h.Rules.Selected.Set("app", set)
	h.API.SyncSets.Deletions.Set("app", state.Deletion{})
	h.API.SyncSets.Objects.Delete("app")
	g.Expect(sets.Reconcile(t.Context(), "app")).To(Succeed())
	g.Expect([]int{h.Rules.Sets.Len(), h.Rules.Selected.Len(), h.API.SyncSets.Deletions.Len()}).To(HaveEach(0))
}

func TestADeletedSyncSetIsSuspendedUnlessSomebodyAskedForThat(t *testing.T) {
	for cause, suspended := range map[statetest.Teardown]bool{{}: false, {Teardown: true}: true, {Doubt: statetest.ErrDown}: true} {
		g, h := NewWithT(t), statetest.New(t)
		h.SetSyncSet("app", statetest.App+"deletionPolicy: Orphan")
		statetest.Change(h.API.SyncSets.Objects, "app", func(set *v1alpha1.SyncSet) { set.DeletionTimestamp = new(metav1.Now()) })

		g.Expect((&Sets{API: h.API, Rules: h.Rules, Teardown: cause, Queue: statetest.Queue[string](t)}).Reconcile(t.Context(), "app")).To(Succeed())

		set, _ := h.Rules.Sets.Get("app")
		g.Expect([]bool{set.Spec.Suspend, !set.Orphans()}).To(HaveEach(suspended), "%+v", cause)
	}
}

func TestAHolderGoesWithItsLease(t *testing.T) {
	g, h := NewWithT(t), statetest.New(t)
	leases := &Leases{API: h.API, Holders: table.New[string](table.Same[plan.LeaseHolder])}
	h.API.Leases.Objects.Set("apps", &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{LeaseTransitions: new(int32(3))}})
	g.Expect(leases.Reconcile(t.Context(), "apps")).To(Succeed())
	g.Expect(leases.Holders.Values()).To(ConsistOf(plan.LeaseHolder{Epoch: 3}))

	h.API.Leases.Objects.Delete("apps")
	g.Expect(leases.Reconcile(t.Context(), "apps")).To(Succeed())
	g.Expect(leases.Holders.Len()).To(BeZero())
}
