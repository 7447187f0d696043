package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"syncset.dev/syncset/internal/placement"
	"syncset.dev/syncset/internal/plan"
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
		for _, t := range s.Targets {
			candidate := s.candidate(set, p, t, members[g])
			candidate.Groups = load[t.Name]
			request.Targets = append(request.Targets, candidate)
		}
		choice := placement.Choose(request)
		s.choices[g] = &choice
		count(request.Chosen, -1)
		count(choice.Targets, 1)
	}
}

func compareGroups(a, b plan.Group) int {
	return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Placement, b.Placement), cmp.Compare(a.Key, b.Key))
}

// candidate weighs a target for a group. No tenant's object decides for the others.
func (s *snapshot) candidate(set *plan.Set, p *plan.Placement, t *plan.Target, members []*plan.Plan) placement.Target {
	c, mixed, misfits := p.Weigh(t), set.Mixes(p.GroupOf(members[0].Source)), 0
	if cluster := s.clusters[t.Name]; cluster != nil {
		c.Unable, c.Partial = cluster.unable(set, p, members)
		c.Holds = slices.ContainsFunc(members, func(m *plan.Plan) bool { return cluster.has(m.Source) })
	}
	if t.Spec.Suspend {
		c.Unable = "is suspended"
	}
	for _, member := range members {
		for _, misfit := range member.MemberOf(set).Misfits {
			switch {
			case misfit.Placement != p.Name || misfit.Target != t.Name:
			case misfit.Doubt == "":
				misfits++
			case !mixed:
				c.Unable = fmt.Sprintf("is in doubt (%s)", misfit.Doubt)
			}
		}
	}
	if misfits > 0 && (!mixed || misfits == len(members)) {
		c.Unfit = plan.Filtered
	}
	return c
}
