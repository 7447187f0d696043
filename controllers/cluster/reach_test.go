package cluster

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/gitops/review"
)

func TestATargetThatWasNarrowedLeavesItsInventoryForTheCopiesOutside(t *testing.T) {
	for earlier, kept := range map[string]bool{"[]": true, "[blog, shop]": true, "[shop]": false} {
		t.Run(earlier, func(t *testing.T) {
			g, stored := NewWithT(t), &v1alpha1.Inventory{}
			h, r := inventories(t)
			r.Git = review.NewManager(t.Context(), review.Options{Hub: h.Client})
			h.Decode(`metadata: {name: eu}, status: {clusterID: eu, namespaces: `+earlier+`}`, stored)
			h.API.Inventories.Objects.Set("eu", stored)
			obj := h.API.SyncTargets.Get("eu").DeepCopy()
			obj.DeletionTimestamp, obj.Finalizers, obj.Spec.Namespaces = new(metav1.Now()), []string{v1alpha1.Finalizer}, []string{"shop"}
			h.API.SyncTargets.Objects.Set("eu", obj)
			h.Rules.Targets.Set("eu", plan.NewTarget(obj))

			g.Expect(r.Reconcile(t.Context(), "eu")).To(Succeed())

			g.Expect(h.API.SyncTargets.Get("eu").Finalizers).To(BeEmpty())
			g.Expect(slices.Contains(h.On("eu").Inventory().Status.Orphaned, "*")).To(Equal(kept))
		})
	}
}

func TestOnlyATargetWithOneOfItsNamespacesInheritsAnInventory(t *testing.T) {
	for namespace, heirs := range map[string]int{"shop": 1, "blog": 0} {
		h, r := inventories(t)
		left, obj, next := &v1alpha1.Inventory{}, &v1alpha1.SyncTarget{}, &v1alpha1.Inventory{}
		h.Decode(`metadata: {name: gone}, status: {clusterID: eu, orphaned: ["*"], namespaces: [shop]}`, left)
		h.API.Inventories.Objects.Set(left.Name, left)
		obj.Spec.Namespaces, next.Status.ClusterID = []string{namespace}, "eu"
		NewWithT(t).Expect(r.inherit(obj, next)).To(HaveLen(heirs), namespace)
	}
}
