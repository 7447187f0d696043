package report

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

func TestTheViewOfAJobOutlastsALossButNotARemoval(t *testing.T) {
	finished, running := v1alpha1.TargetView{Name: "us", Digest: "d", Finished: true}, v1alpha1.TargetView{Name: "us", Digest: "d"}
	kept, orphaned := &v1alpha1.Inventory{}, &v1alpha1.Inventory{Status: v1alpha1.InventoryStatus{Orphaned: []string{prune.OrphanedAll}}}
	for name, tc := range map[string]struct {
		view    v1alpha1.TargetView
		record  *v1alpha1.Inventory
		setLost bool
		want    int
	}{
		"its target is lost":          {view: finished, record: kept, want: 1},
		"it was still running there":  {view: running, record: kept, want: 1},
		"it had no copy there":        {view: v1alpha1.TargetView{Name: "us"}, record: kept},
		"its target was removed":      {view: finished},
		"while that was out of reach": {view: finished, record: orphaned},
		"its SyncSet is lost":         {view: finished, setLost: true, want: 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), statetest.New(t, "eu")
			if !tc.setLost {
				h.SetSyncSet("app", statetest.Everywhere+`resources: [{apiVersion: batch/v1, kind: Job}]`)
			}
			if tc.record != nil {
				h.API.Inventories.Objects.Set("us", tc.record)
			}
			job := &plan.Object{Key: plan.Key{Source: inventory.Source{ID: inventory.ID{Group: "batch", Kind: "Job", Name: "migrate"}}}}
			stored := &v1alpha1.SyncView{Status: v1alpha1.SyncViewStatus{Targets: []v1alpha1.TargetView{tc.view}}}
			r := sources(t, h)

			g.Expect(r.awaited(job, stored, nil)).To(HaveLen(tc.want))
			g.Expect(r.awaited(job, stored, []view{{TargetView: tc.view}})).To(BeEmpty(), "a present view takes its place")
		})
	}
}
