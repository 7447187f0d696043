package overview

import (
	"cmp"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
)

// Cell is one SyncSet's or Bundle's copies on one target.
type Cell struct {
	// Name is the target's.
	Name string `json:"name"`
	// Health is the worst among the copies.
	Health v1alpha1.Health `json:"health"`
	v1alpha1.Counts
}

// On returns the row's cell for a target, if it has one.
func (s Row) On(target string) (Cell, bool) {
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

// unhealthy returns the number of copies for each health but Healthy.
func unhealthy(c v1alpha1.Counts) map[v1alpha1.Health]int32 {
	return map[v1alpha1.Health]int32{
		v1alpha1.Progressing: c.Progressing, v1alpha1.Held: c.Held, v1alpha1.Degraded: c.Degraded,
		v1alpha1.Unreachable: c.Unreachable, v1alpha1.Conflict: c.Conflict, v1alpha1.Failed: c.Failed,
	}
}

func worst(c v1alpha1.Counts) v1alpha1.Health {
	worst := v1alpha1.Healthy
	for health, count := range unhealthy(c) {
		if count > 0 && health.Severity() > worst.Severity() {
			worst = health
		}
	}
	return worst
}
