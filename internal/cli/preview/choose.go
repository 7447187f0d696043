package preview

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/internal/core/placement"
	"syncset.dev/syncset/internal/core/plan"
)

// choose decides for each group whose placement has a count, in order, so that each choice sees the last.
func (s *snapshot) choose() {
	members := map[plan.Group][]*plan.Plan{}
	for _, p := range s.sortedPlans() {
		for _, g := range p.Groups(true) {
			members[g] = append(members[g], p)
		}
	}
	load := map[string]int{}
	count := func(targets []string, by int) {
		for _, name := range targets {
			load[name] += by
		}
	}
	for g := range members {
		if choice := s.choices[g]; choice != nil {
			count(choice.Targets, 1)
		}
	}
	for _, g := range slices.SortedFunc(maps.Keys(members), compareGroups) {
		set := s.set(g.Set)
		p := set.Placement(g.Placement)
		request := placement.Request{Count: int(p.Count), Manual: p.Manual}
		if recorded := s.choices[g]; recorded != nil && set.Spec.Suspend {
			continue
		} else if recorded != nil {
			request.Chosen = recorded.Targets
		}
		var candidates []plan.Candidate
		for _, t := range s.Targets {
			c := s.clusters[t.Name]
			unable := func(kinds sets.Set[schema.GroupKind]) (string, bool) { return c.unable(t, kinds), true }
			candidates = append(candidates, plan.Candidate{Target: t, Unable: unable, Has: c.has, Groups: load[t.Name]})
		}
		request.Targets, _ = set.WeighGroup(p, members[g], candidates) // a snapshot is always sure
		choice := placement.Choose(request)
		s.choices[g] = &choice
		count(request.Chosen, -1)
		count(choice.Targets, 1)
	}
}

func compareGroups(a, b plan.Group) int {
	return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Placement, b.Placement), cmp.Compare(a.Key, b.Key))
}
