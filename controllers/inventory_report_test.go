package controllers

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/prune"
	"syncset.dev/syncset/inventory"
)

func TestAHeldCopyStaysListedUntilItIsJudgedOtherwise(t *testing.T) {
	id := inventory.ID{Kind: "ConfigMap", Name: "settings"}
	heldFor := func(reason v1alpha1.HoldReason) []v1alpha1.Hold {
		return []v1alpha1.Hold{{Reason: reason, SyncSet: "shop", Count: 1, Copies: []v1alpha1.HeldCopy{{Object: id.String(), UID: "held"}}}}
	}
	stored := heldFor(v1alpha1.HoldDeselected)
	for name, c := range map[string]struct {
		result result
		want   []v1alpha1.Hold
	}{
		"waiting for the caches":   {result{uid: "held", pending: true}, stored},
		"waiting for evidence":     {result{uid: "held", undecided: true}, stored},
		"being removed":            {result{uid: "held"}, nil},
		"another copy of its name": {result{uid: "new", pending: true}, nil},
		"held for another reason": {
			result{uid: "held", latch: &prune.Decision{Latch: v1alpha1.HoldSourcesVanished, SyncSet: "shop"}},
			heldFor(v1alpha1.HoldSourcesVanished),
		},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(listHolds([]row{{id, &c.result}}, stored)).To(Equal(c.want))
		})
	}
}
