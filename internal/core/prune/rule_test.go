package prune_test

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// change removes a copy of SyncSet shop, and others with it.
type change struct {
	prune.Removal
	With []prune.Removal
	// Kept is the number of the SyncSet's other sources on the target.
	Kept                int
	Prune               inventory.Prune
	Unguarded, Reviewed bool
}

func (c change) decide() prune.Decision {
	c.Prune, c.Batch = cmp.Or(c.Prune, inventory.PruneAuto), prune.NewBatch()
	count := func(r prune.Removal, policy inventory.Prune) {
		if c.Batch.Count("shop", true, r.Cause == prune.Vanished); r.Batched() {
			c.Batch.Add(r, policy)
		}
	}
	count(c.Removal, c.Prune)
	for _, r := range c.With {
		count(r, inventory.PruneAuto)
	}
	for range c.Kept {
		c.Batch.Count("shop", true, false)
	}
	return prune.Decide(prune.Case{
		Target: "eu", Marked: true, Prune: c.Prune, Reviewed: c.Reviewed, Owners: owners{{Name: "shop", Unguarded: c.Unguarded}},
		Ask:     func() (prune.Answer, error) { return prune.Answer{Gone: c.Cause == prune.Vanished}, nil },
		Explain: func(prune.Answer) (prune.Removal, error) { return c.Removal, nil },
	})
}

func several(n int, cause prune.Cause) []prune.Removal {
	removals := make([]prune.Removal, n)
	for i := range removals {
		removals[i].Cause = cause
	}
	return removals
}

func TestTheRuleForDeleting(t *testing.T) {
	type removal = prune.Removal
	const deselected, vanished = v1alpha1.HoldDeselected, v1alpha1.HoldSourcesVanished
	data, gone := removal{Data: true}, removal{Cause: prune.Vanished}
	for name, tc := range map[string]struct {
		change
		hold v1alpha1.HoldReason
	}{
		"nine":                            {change{With: several(8, prune.Deselected)}, ""},
		"ten":                             {change{With: several(9, prune.Deselected)}, deselected},
		"one, as many move":               {change{With: several(20, prune.Replaced)}, ""},
		"one, as many are deleted":        {change{With: several(20, prune.Requested)}, ""},
		"data":                            {change{Removal: data}, deselected},
		"one beside data":                 {change{With: []removal{data}}, deselected},
		"moved":                           {change{Removal: removal{Cause: prune.Replaced}, With: []removal{data}}, ""},
		"moved data":                      {change{Removal: removal{Cause: prune.Replaced, Data: true}}, deselected},
		"data whose source was edited":    {change{Removal: removal{Cause: prune.Requested, Data: true}, With: several(20, prune.Deselected)}, ""},
		"data that is annotated":          {change{Removal: data, Prune: inventory.PruneEnabled}, ""},
		"data without the guard":          {change{Removal: data, Unguarded: true}, ""},
		"data under Review":               {change{Removal: data, Reviewed: true}, ""},
		"all four vanish":                 {change{Removal: gone, With: several(3, prune.Vanished)}, ""},
		"three of five vanish":            {change{Removal: gone, With: several(2, prune.Vanished), Kept: 2}, vanished},
		"three of six vanish":             {change{Removal: gone, With: several(2, prune.Vanished), Kept: 3}, ""},
		"five vanish without the guard":   {change{Removal: gone, With: several(4, prune.Vanished), Unguarded: true}, vanished},
		"five vanish under Review":        {change{Removal: gone, With: several(4, prune.Vanished), Reviewed: true}, ""},
		"data that was deleted meanwhile": {change{Removal: removal{Cause: prune.Vanished, Data: true}, Kept: 20}, ""},
		"one is missing after a restore":  {change{Removal: removal{Cause: prune.Vanished, Restored: true}, Kept: 20, Reviewed: true}, vanished},
		"one is back after its CRD, and deselected": {change{Removal: removal{Cause: prune.Requested, KindLost: true}}, vanished},
		"one has moved after a restore":             {change{Removal: removal{Cause: prune.Replaced, Restored: true}, Unguarded: true}, vanished},
	} {
		t.Run(name, func(t *testing.T) {
			g, got := NewWithT(t), tc.decide()
			if g.Expect(got.Hold).To(Equal(tc.hold)); tc.hold == "" {
				g.Expect(got.Action).To(Equal(prune.Delete))
			} else {
				g.Expect(got.Why.Error()).To(HaveSuffix("`syncset prune eu --syncset shop --reason %s --confirm` to delete them", tc.hold))
			}
		})
	}
}

func TestMoreRemovalsNeverLiftAHold(t *testing.T) {
	removals := rapid.Custom(func(t *rapid.T) prune.Removal {
		return prune.Removal{
			Cause: rapid.SampledFrom([]prune.Cause{prune.Deselected, prune.Vanished, prune.Replaced}).Draw(t, "cause"),
			Data:  rapid.IntRange(0, 15).Draw(t, "data") == 7,
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		c := change{Removal: removals.Draw(t, "removal"), With: rapid.SliceOfN(removals, 0, 20).Draw(t, "with"), Kept: rapid.IntRange(0, 10).Draw(t, "kept")}
		before := c.decide()
		if c.Data && c.Cause != prune.Vanished && before.Action != prune.NeedsConfirmation {
			t.Fatalf("data goes unasked: %+v", c)
		}
		if c.With = append(c.With, c.Removal); before.Action == prune.NeedsConfirmation && c.decide().Action != prune.NeedsConfirmation {
			t.Fatalf("one more lifts the hold: %+v", c)
		}
	})
}

func TestWhatMayHoldData(t *testing.T) {
	for kind, want := range map[string]bool{
		"StatefulSet.apps": true, "Cluster.postgresql.cnpg.io": true, "Gateway.gateway.networking.k8s.io": true,
		"Deployment.apps": false, "Secret": false, "Ingress.networking.k8s.io": false, "APIService.apiregistration.k8s.io": false,
	} {
		NewWithT(t).Expect(prune.MayHoldData(schema.ParseGroupKind(kind))).To(Equal(want), kind)
	}
}
