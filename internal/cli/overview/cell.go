package overview

import (
	"cmp"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
)

// Cell is one SyncSet's copies on one target.
type Cell struct {
	// Name is the target's.
	Name string `json:"name"`
	// Health is the worst among the copies.
	Health v1alpha1.Health `json:"health"`
	v1alpha1.Counts
}

// On returns the SyncSet's cell for a target, if it has one.
func (s SyncSet) On(target string) (Cell, bool) {
	i, ok := slices.BinarySearchFunc(s.Targets, target, func(c Cell, name string) int { return cmp.Compare(c.Name, name) })
	if !ok {
		return Cell{}, false
	}
	return s.Targets[i], true
}

// Sum adds cells up to one that has no name.
func Sum(cells ...Cell) Cell {
	var sum v1alpha1.Counts
	for _, c := range cells {
		sum.Total += c.Total
		sum.Healthy += c.Healthy
		sum.Progressing += c.Progressing
		sum.Held += c.Held
		sum.Degraded += c.Degraded
		sum.Unreachable += c.Unreachable
		sum.Conflict += c.Conflict
		sum.Failed += c.Failed
	}
	return Cell{Health: worst(sum), Counts: sum}
}

func cells(targets []v1alpha1.NamedCounts, only []string) []Cell {
	all := []Cell{}
	for _, t := range targets {
		if admits(only, t.Name) {
			all = append(all, Cell{t.Name, worst(t.Counts), t.Counts})
		}
	}
	slices.SortFunc(all, func(a, b Cell) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

type tally struct {
	health v1alpha1.Health
	count  int32
}

func tallies(c v1alpha1.Counts) [6]tally {
	return [...]tally{
		{v1alpha1.Progressing, c.Progressing}, {v1alpha1.Held, c.Held}, {v1alpha1.Degraded, c.Degraded},
		{v1alpha1.Unreachable, c.Unreachable}, {v1alpha1.Conflict, c.Conflict}, {v1alpha1.Failed, c.Failed},
	}
}

func count(c v1alpha1.Counts, health v1alpha1.Health) int32 {
	for _, t := range tallies(c) {
		if t.health == health {
			return t.count
		}
	}
	return 0
}

func worst(c v1alpha1.Counts) v1alpha1.Health {
	health := v1alpha1.Healthy
	for _, t := range tallies(c) {
		if t.count > 0 && t.health.Severity() > health.Severity() {
			health = t.health
		}
	}
	return health
}
