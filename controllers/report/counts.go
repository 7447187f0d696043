package report

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
)

// counted is the share of a target's results that one status sums up.
type counted struct {
	// sets place it on the targets.
	sets     []*plan.Set
	countsOn func(*state.Cluster) v1alpha1.Counts
	has      func(*state.Result) bool
}

func ofSet(set *plan.Set) counted {
	return counted{
		sets:     []*plan.Set{set},
		countsOn: func(c *state.Cluster) v1alpha1.Counts { return c.Results.CountsOf(set.Name) },
		has:      func(r *state.Result) bool { return slices.Contains(r.SyncSets, set.Name) },
	}
}

func ofBundle(name string, sets []*plan.Set) counted {
	return counted{
		sets:     sets,
		countsOn: func(c *state.Cluster) v1alpha1.Counts { return c.Results.CountsOfBundle(name) },
		has:      func(r *state.Result) bool { return slices.Contains(r.Bundles(), name) },
	}
}

func sortedClusters(clusters state.Clusters) []*state.Cluster {
	return slices.SortedFunc(slices.Values(clusters.Values()), func(a, b *state.Cluster) int { return cmp.Compare(a.Name, b.Name) })
}

// count returns what takes the place of the stored counts, and whether that reflects all that is known.
func (s counted) count(clusters []*state.Cluster, before []v1alpha1.NamedCounts, planned bool) (targets []v1alpha1.NamedCounts, upToDate bool) {
	upToDate = planned
	byName := make(map[string]v1alpha1.Counts, len(before))
	for _, t := range before {
		byName[t.Name] = t.Counts
	}
	for _, c := range clusters {
		t, stored, counts := c.Target(), byName[c.Name], s.countsOn(c)
		matches := t != nil && slices.ContainsFunc(s.sets, func(set *plan.Set) bool { return set.Matches(t) })
		current := planned && !slices.ContainsFunc(s.sets, func(set *plan.Set) bool { return !c.UpToDateFor(set.Name) })
		upToDate = upToDate && (current || !matches && stored.Total == 0)
		if unseen := stored.Healthy - counts.Healthy; unseen > 0 && c.Unproven() {
			stored.Healthy, stored.Progressing = counts.Healthy, stored.Progressing+unseen
		}
		if !current && !c.Warm() && counts.Total <= stored.Total {
			counts = stored // a restart is no news
		}
		if matches || counts.Total > 0 {
			targets = append(targets, v1alpha1.NamedCounts{Name: c.Name, Counts: counts})
		}
	}
	return targets, upToDate
}

// example names one object that has the health.
func (s counted) example(clusters state.Clusters, targets []v1alpha1.NamedCounts, health v1alpha1.Health) problem.Problem {
	for _, t := range targets {
		c, ok := clusters.Get(t.Name)
		if !ok || health == v1alpha1.Healthy || *state.Counter(&t.Counts, health) == 0 {
			continue
		}
		for _, row := range c.Results.List(state.Problems) {
			if row.Health == health && s.has(row.Result) {
				return row.Problem.Within(fmt.Sprintf("%s on %s: ", row.ID, c.Name))
			}
		}
	}
	return problem.Problem{}
}

func sum(targets []v1alpha1.NamedCounts) (total v1alpha1.Counts) {
	for _, t := range targets {
		total.Total += t.Total
		for _, health := range state.Healths {
			*state.Counter(&total, health) += *state.Counter(&t.Counts, health)
		}
	}
	return total
}

func allWarm(clusters []*state.Cluster) bool {
	return !slices.ContainsFunc(clusters, func(c *state.Cluster) bool { return !c.Warm() })
}

var beingSynced = problem.New(string(v1alpha1.Progressing), "its sources are being synced")

// readyNews is what decides whether a Ready condition may change yet.
type readyNews struct {
	stored                    []metav1.Condition
	generation                int64
	upToDate, warm, recounted bool
}

func (n readyNews) tell(conditions state.Conditions, ready bool, why problem.Problem) {
	// Good news must wait until all is known, unless it is no news.
	stored := meta.FindStatusCondition(n.stored, v1alpha1.ConditionReady)
	current := stored != nil && stored.ObservedGeneration == n.generation
	if !n.upToDate && ready && (!current || stored.Status != metav1.ConditionTrue) {
		ready, why = false, beingSynced
	}
	// After a restart, its example is not known again yet.
	if n.upToDate || n.warm || !current || stored.Reason != why.Reason || n.recounted {
		conditions.Set(v1alpha1.ConditionReady, ready, why)
	}
}
