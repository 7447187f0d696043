package planner

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
)

func TestASyncSetIsCompiledWithEachRevisionWhichIsReadOnce(t *testing.T) {
	g, h := NewWithT(t), statetest.New(t)
	sets := &Sets{API: h.API, Rules: h.Rules, Teardown: statetest.Teardown{}, Bundles: h.Bundles}
	compiled := func(name string, want any) *plan.Set {
		g.Expect([]error{sets.Reconcile(t.Context(), name)}).To(ConsistOf(want))
		set, _ := h.Rules.Sets.Get(name)
		return set
	}
	h.SetSyncSet("app", statetest.AddOn)
	h.SetSyncSet("other", statetest.AddOn)
	g.Expect(compiled("app", loop.ErrRetry).Err).To(MatchError(ContainSubstring("there is no Bundle addon")))

	sources := h.SetBundle("addon", `apiVersion: v1, kind: Namespace, metadata: {name: shop}`)
	first := compiled("app", BeNil())
	g.Expect(first.BundledSources()).To(Equal(sources))
	g.Expect(compiled("app", BeNil())).To(BeIdenticalTo(first), "or all of its sources would be planned again")
	g.Expect(compiled("other", BeNil()).Release("addon")).To(BeIdenticalTo(first.Release("addon")))
	g.Expect(h.Bundles.Reads).To(Equal(1))

	sources, h.Bundles.Err = h.SetBundle("addon", `apiVersion: v1, kind: Namespace, metadata: {name: blog}`), statetest.ErrDown
	g.Expect(compiled("app", loop.ErrRetry).Err).To(HaveOccurred(), "the earlier revision does not stand in")
	h.Bundles.Err = nil
	g.Expect(compiled("app", BeNil()).BundledSources()).To(Equal(sources))

	statetest.Change(h.API.Bundles.Objects, "addon", func(obj *v1alpha1.Bundle) { obj.DeletionTimestamp = new(metav1.Now()) })
	g.Expect(compiled("app", loop.ErrRetry).MayWant(sources[0])).To(BeTrue())
}
