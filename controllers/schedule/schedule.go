// Package schedule chooses the targets of each group whose placement has a count, and records that in a SyncChoice.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/placement"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// +kubebuilder:rbac:groups=syncset.dev,resources=syncchoices,verbs=get;list;watch;create;update;delete

// Scheduler needs a queue with one worker, so that each choice sees the last and new groups spread evenly.
type Scheduler struct {
	API      *state.API
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Progress *state.Progress
	Queue    loop.Loop[plan.Group]

	waiting state.Checkpoints[plan.Group]
}

// Reconcile chooses for one group.
func (s *Scheduler) Reconcile(ctx context.Context, g plan.Group) error {
	if !s.waiting.Reached(g, s.Progress.PlannedOf(s.Rules, g.Set)) { // the group may not be whole yet
		s.Queue.Postpone(g, loop.PollInterval) // it stays older work, so that one edit's removals are judged together
		return nil
	}
	if s.Plans.Defers(g.Set) {
		return nil // its last plan brings us back
	}
	stored := s.API.Choices.Get(state.GroupName(g))
	next := s.choose(g, stored)
	switch {
	case next == nil && stored != nil:
		return s.API.Choices.Delete(ctx, stored)
	case equality.Semantic.DeepEqual(stored, next):
		return nil
	}
	return s.API.Choices.Save(ctx, next)
}

// choose returns the choice as it is to be, or nil if there is to be none.
func (s *Scheduler) choose(g plan.Group, stored *v1alpha1.SyncChoice) *v1alpha1.SyncChoice {
	set, known := s.Rules.Sets.Get(g.Set)
	members := s.Plans.MembersOf(g)
	switch {
	case known && !set.Deleting() && (set.Err != nil || !s.Rules.Unavailable(set).IsZero() && len(members) == 0):
		return stored
	case !known || len(members) == 0 || set.Placement(g.Placement) == nil || set.Placement(g.Placement).Count == 0:
		return nil
	case set.Spec.Suspend && stored != nil: // what would move it now may be over by the time that it goes on
		return stored
	}
	p := set.Placement(g.Placement)
	targets, sure := s.candidates(set, p, members)
	if !sure {
		s.Queue.Remind(g, loop.PollInterval)
		return stored
	}
	next := &v1alpha1.SyncChoice{Spec: v1alpha1.SyncChoiceSpec{SyncSet: g.Set, Placement: g.Placement, Group: g.Key}}
	if next.Name = state.GroupName(g); stored != nil {
		next = stored.DeepCopy()
	}
	refusal := next.Status.Refusal
	next.Status = placement.Choose(placement.Request{
		Set: g.Set, Count: int(p.Count), Manual: p.Manual, Chosen: next.Status.Targets, Move: next.Spec.Move, Targets: targets,
	})
	if next.Spec.Move == nil {
		next.Status.Refusal = refusal
	}
	next.Spec.Move = nil
	return next
}

// candidates weighs every target for a group. It is not sure while one that fits has yet to answer or fail.
func (s *Scheduler) candidates(set *plan.Set, p *plan.Placement, members []*plan.Plan) (targets []placement.Target, sure bool) {
	seen := slices.ContainsFunc(s.Clusters.Values(), func(c *state.Cluster) bool {
		return slices.ContainsFunc(members, func(m *plan.Plan) bool { return c.Has(m.Source) })
	})
	var candidates []plan.Candidate
	for _, t := range s.Rules.SortedTargets() {
		c, ok := s.Clusters.Get(t.Name)
		if !ok {
			return nil, false
		}
		candidates = append(candidates, plan.Candidate{
			Target: t, Groups: s.API.ChoicesOn.Len(t.Name),
			Unable: func(kinds sets.Set[schema.GroupKind]) (string, bool) { return unable(c, kinds) },
			Has:    func(source inventory.Source) bool { return c.Has(source) || !seen && s.mayHide(c, set, source) },
		})
	}
	if targets, sure = set.WeighGroup(p, members, candidates); !sure {
		return nil, false
	}
	for _, name := range s.Rules.DeletedTargets.Keys() {
		targets = append(targets, placement.Target{Name: name, Deleted: true})
	}
	slices.SortStableFunc(targets, func(a, b placement.Target) int { return cmp.Compare(a.Name, b.Name) })
	return targets, true
}

// unable says why a target cannot take objects of these kinds right now.
func unable(c *state.Cluster, kinds sets.Set[schema.GroupKind]) (reason string, sure bool) {
	switch link := c.Link.Load(); {
	case link == nil:
		return "", false
	case link.Endpoint == nil:
		return "is not Ready", true
	}
	for kind := range kinds {
		switch watched := c.WatchOf(kind); {
		case watched.Starting():
			return "", false
		case watched.Live, errors.Is(watched.Err, kube.ErrNotServed) && kinds.Has(kube.CRDKind.GroupKind()): // the group may bring the kind itself
		default:
			reason = max(reason, fmt.Sprintf("does not serve %s", kind))
		}
	}
	if t := c.Target(); c.Suspended() {
		reason = "is suspended"
	} else if t != nil && t.WindowsErr != nil {
		reason = "has invalid windows"
	}
	return reason, true
}

// mayHide reports whether a silent target may have a source that has no view to tell: the Inventory counts
// objects of its set, and the source is from before the outage.
func (s *Scheduler) mayHide(c *state.Cluster, set *plan.Set, source inventory.Source) bool {
	p, planned := s.Plans.Get(source)
	obj := s.API.SyncTargets.Get(c.Name)
	if !planned || obj == nil || s.API.Viewed.Has(source) || c.Sees(source.GroupKind()) {
		return false
	}
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	earlier := ready == nil || ready.Status == metav1.ConditionTrue || !p.Created.After(ready.LastTransitionTime.Time)
	return earlier && c.Copies.Objects.Len() == 0 && state.CountsNamed(c.Inventory().Status.SyncSets, set.Name).Total > 0
}

// Wake enqueues all groups that have a choice, or only those that are not where they should be.
func (s *Scheduler) Wake(all bool) {
	for _, choice := range s.API.Choices.Objects.Values() {
		if all || choice.Status.Message != "" {
			s.Queue.AddBulk(plan.ChoiceGroup(choice))
		}
	}
}

// WakeSet enqueues the choices of one SyncSet, and those that are not as their placements ask.
func (s *Scheduler) WakeSet(name string) {
	for _, choice := range s.API.Choices.Objects.Values() {
		if choice.Spec.SyncSet == name || choice.Status.Message != "" {
			s.Queue.AddBulk(plan.ChoiceGroup(choice))
		}
	}
}
