package preview

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

func TestRemovalOfACopyWhoseSourceHasNoTarget(t *testing.T) {
	deleted := v1alpha1.SyncTarget{
		ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())},
		Spec:       v1alpha1.SyncTargetSpec{DeletionPolicy: v1alpha1.DeletionPolicyDelete},
	}
	for name, c := range map[string]struct {
		target   v1alpha1.SyncTarget
		orphaned []string
		want     Action
	}{
		"the target stays":                      {want: Hold},
		"an earlier SyncTarget left its copies": {orphaned: []string{prune.OrphanedAll}, want: Release},
		"the target goes with its copies":       {target: deleted, want: Prune},
		"it was to leave them at first":         {target: deleted, orphaned: []string{prune.OrphanedAll}, want: Prune},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s, err := newSnapshot(func(kindAt) (listing, error) { return listing{}, nil }, nil)
			g.Expect(err).NotTo(HaveOccurred())
			set := &plan.Set{SyncSet: &v1alpha1.SyncSet{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}}
			o := &observed{apply.Copy{Marked: true}, &unstructured.Unstructured{}}
			o.SyncSets, o.Prune = []string{set.Name}, inventory.PruneAuto
			s.Sets, s.plans = []*plan.Set{set}, map[inventory.Source]*plan.Plan{o.Source: {Members: []plan.Member{{Set: set, Rule: &plan.Rule{}, Short: true}}}}
			record := &v1alpha1.Inventory{Status: v1alpha1.InventoryStatus{Orphaned: c.orphaned}}
			compared := &comparison{hub: &hub{}, cluster: &cluster{record: record}, target: plan.NewTarget(&c.target), before: s, after: s}

			g.Expect(compared.remove(o, prune.Removal{Cause: prune.Requested}, nil).action).To(Equal(c.want))
		})
	}
}
