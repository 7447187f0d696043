package report

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/prune"
)

func TestAFinishedViewStaysStoredOnlyForATargetThatMayComeBack(t *testing.T) {
	for name, tc := range map[string]struct {
		finished bool
		record   *v1alpha1.Inventory
		want     int
	}{
		"the hub has lost it":               {finished: true, record: &v1alpha1.Inventory{}, want: 1},
		"nothing had finished there":        {record: &v1alpha1.Inventory{}},
		"it was removed":                    {finished: true},
		"it was removed while out of reach": {finished: true, record: &v1alpha1.Inventory{Status: v1alpha1.InventoryStatus{Orphaned: []string{prune.OrphanedAll}}}},
	} {
		t.Run(name, func(t *testing.T) {
			h := synced(t)
			obj, stored := h.Sources.Cached(web), &v1alpha1.SyncView{}
			describeSource(stored, obj, nil)
			stored.Status.Targets = []v1alpha1.TargetView{{Name: "gone", Finished: tc.finished}}
			if tc.record != nil {
				h.API.Inventories.Objects.Set("gone", tc.record)
			}

			NewWithT(t).Expect(sources(t, h).awaited(obj, stored, nil)).To(HaveLen(tc.want))
		})
	}
}
