package placement_test

import (
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/placement"
)

// drawZones draws targets that can all be chosen, and have every reason but the spread to be preferred.
func drawZones(t *rapid.T) []placement.Target {
	targets := make([]placement.Target, rapid.IntRange(2, 8).Draw(t, "targets"))
	for i := range targets {
		targets[i] = placement.Target{Name: fmt.Sprint(i), Partial: rapid.Bool().Draw(t, "partial"), Groups: rapid.IntRange(0, 3).Draw(t, "groups")}
		if targets[i].Unlabelled = rapid.IntRange(0, 5).Draw(t, "unlabelled") == 3; !targets[i].Unlabelled {
			targets[i].Domain = rapid.SampledFrom([]string{"x", "y", ""}).Draw(t, "zone")
		}
	}
	return targets
}

// unevenness is least for the choice that has the fewest targets without a label, and then the fewest pairs in one zone.
func unevenness(chosen []placement.Target) (sum int) {
	zones := map[string]int{}
	for _, t := range chosen {
		if t.Unlabelled {
			sum += 100
		} else {
			sum += zones[t.Domain]
			zones[t.Domain]++
		}
	}
	return sum
}

// expectEvenest tries every choice of the same size that has all of kept, and otherwise only what is open.
func expectEvenest(t *rapid.T, r placement.Request, kept, open func(placement.Target) bool) {
	got := placement.Choose(r).Targets
	chosen := slices.DeleteFunc(slices.Clone(r.Targets), func(t placement.Target) bool { return !slices.Contains(got, t.Name) })
	possible := false
	for subset := range uint(1) << len(r.Targets) {
		var other []placement.Target
		allowed := bits.OnesCount(subset) == r.Count
		for i, target := range r.Targets {
			in := subset&(1<<i) != 0
			if allowed = allowed && (in == kept(target) || in && open(target)); in {
				other = append(other, target)
			}
		}
		if possible = possible || allowed && slices.Equal(other, chosen); allowed && unevenness(other) < unevenness(chosen) {
			t.Fatalf("chose %+v, though %+v is more even", chosen, other)
		}
	}
	if !possible {
		t.Fatalf("went from %v to %v", r.Chosen, got)
	}
}

func drawChosen(t *rapid.T, targets []placement.Target, least, most int) (chosen []string) {
	for _, target := range rapid.Permutation(targets).Draw(t, "order")[:rapid.IntRange(least, most).Draw(t, "chosen")] {
		chosen = append(chosen, target.Name)
	}
	return chosen
}

func TestACountGrowsAsEvenlyAsItCanWithoutMoving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := placement.Request{Targets: drawZones(t)}
		r.Count = rapid.IntRange(1, len(r.Targets)).Draw(t, "count")
		r.Chosen = drawChosen(t, r.Targets, 0, r.Count)
		expectEvenest(t, r, func(t placement.Target) bool { return slices.Contains(r.Chosen, t.Name) }, mayCome)
	})
}

func TestACountShrinksToTheEvenestOfItsTargets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := placement.Request{Targets: drawZones(t)}
		r.Count = rapid.IntRange(1, len(r.Targets)).Draw(t, "count")
		r.Chosen = drawChosen(t, r.Targets, r.Count, len(r.Targets))
		expectEvenest(t, r, func(placement.Target) bool { return false }, func(t placement.Target) bool { return slices.Contains(r.Chosen, t.Name) })
	})
}

func TestReplacementsAreSpreadAmongTheTargetsThatStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := placement.Request{Targets: drawZones(t)}
		r.Chosen = drawChosen(t, r.Targets, 1, len(r.Targets)-1)
		r.Count = len(r.Chosen)
		leaving := r.Chosen[:rapid.IntRange(1, min(r.Count, len(r.Targets)-r.Count)).Draw(t, "leaving")]
		for i := range r.Targets {
			if target := &r.Targets[i]; slices.Contains(leaving, target.Name) {
				*rapid.SampledFrom([]*bool{&target.Draining, &target.FailedOver, &target.Deleted}).Draw(t, "cause") = true
			}
		}
		expectEvenest(t, r, func(t placement.Target) bool { return slices.Contains(r.Chosen[len(leaving):], t.Name) }, mayCome)
	})
}

func TestAMoveIsSpreadAmongTheTargetsThatStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := placement.Request{Targets: drawZones(t), Manual: rapid.Bool().Draw(t, "manual")}
		r.Chosen = drawChosen(t, r.Targets, 1, len(r.Targets)-1)
		r.Count, r.Move = len(r.Chosen), &v1alpha1.Move{From: r.Chosen[0]}
		expectEvenest(t, r, func(t placement.Target) bool { return slices.Contains(r.Chosen[1:], t.Name) }, func(t placement.Target) bool { return t.Name != r.Move.From })
	})
}
