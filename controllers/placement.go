package controllers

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
	"syncset.dev/syncset/internal/core/placement"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// +kubebuilder:rbac:groups=syncset.dev,resources=syncchoices,verbs=get;list;watch;create;update;delete

func choiceName(g plan.Group) string {
	return hashedName(g.Set+"-"+g.Placement+"-"+g.Key, g.Set+"/"+g.Placement+"/"+g.Key)
}

func (h *hub) chosen(g plan.Group) *v1alpha1.SyncChoiceStatus {
	if choice := h.choices.get(choiceName(g)); choice != nil {
		return &choice.Status
	}
	return nil
}

// membersOf returns the plans of a group's sources, in no order.
func (h *hub) membersOf(g plan.Group) []*plan.Plan {
	var plans []*plan.Plan
	for _, source := range h.members.Keys(g) {
		if p, ok := h.rendered.Get(source); ok {
			plans = append(plans, p)
		}
	}
	return plans
}

// reconcilePlacement chooses the targets of a group whose placement has a count. It has one worker,
// so that each choice sees the last and new groups spread evenly.
func (h *hub) reconcilePlacement(ctx context.Context, g plan.Group) error {
	if !h.settled() { // the group may not be whole yet
		h.loops.placement.Postpone(g, recheck) // it stays busy, so that one edit's removals are judged together
		return nil
	}
	stored := h.choices.get(choiceName(g))
	set, known := h.rules.Get(g.Set)
	if known && !set.Deleting() && (set.Err != nil || h.unavailable(set) != "" && !h.members.Has(g)) {
		return nil
	}
	members := h.membersOf(g)
	if !known || len(members) == 0 || set.Placement(g.Placement) == nil || set.Placement(g.Placement).Count == 0 {
		if stored == nil {
			return nil
		}
		return h.choices.delete(ctx, stored)
	}

	if set.Spec.Suspend && stored != nil { // what would move it now may be over by the time that it goes on
		return nil
	}

	p := set.Placement(g.Placement)
	next := &v1alpha1.SyncChoice{Spec: v1alpha1.SyncChoiceSpec{SyncSet: g.Set, Placement: g.Placement, Group: g.Key}}
	if next.Name = choiceName(g); stored != nil {
		next = stored.DeepCopy()
	}
	targets, sure := h.candidates(set, p, members)
	if !sure {
		h.loops.placement.Remind(g, recheck)
		return nil
	}
	refusal := next.Status.Refusal
	next.Status = placement.Choose(placement.Request{
		Count: int(p.Count), Manual: p.Manual, Chosen: next.Status.Targets, Move: next.Spec.Move, Targets: targets,
	})
	if next.Spec.Move == nil {
		next.Status.Refusal = refusal
	}
	if next.Spec.Move = nil; equality.Semantic.DeepEqual(stored, next) {
		return nil
	}
	return h.choices.save(ctx, next)
}

// candidates weighs every target for a group. It is not sure while one that fits has yet to answer or fail.
func (h *hub) candidates(set *plan.Set, p *plan.Placement, members []*plan.Plan) (targets []placement.Target, sure bool) {
	var candidates []plan.Candidate
	seen := slices.ContainsFunc(h.lanes.Values(), func(l *lane) bool {
		return slices.ContainsFunc(members, func(m *plan.Plan) bool { return l.has(m.Source) })
	})
	for _, t := range h.world(nil).Targets {
		l, ok := h.lanes.Get(t.Name)
		if !ok {
			return nil, false
		}
		has := func(source inventory.Source) bool { return l.has(source) || !seen && l.mayHide(set, source) }
		candidates = append(candidates, plan.Candidate{Target: t, Unable: l.unable, Has: has, Groups: h.choicesOn.Len(t.Name)})
	}
	if targets, sure = set.WeighGroup(p, members, candidates); !sure {
		return nil, false
	}
	for _, name := range h.deletedTargets.Keys() {
		targets = append(targets, placement.Target{Name: name, Deleted: true})
	}
	slices.SortStableFunc(targets, func(a, b placement.Target) int { return cmp.Compare(a.Name, b.Name) })
	return targets, true
}

// unable says why the target cannot take objects of these kinds right now.
func (l *lane) unable(kinds sets.Set[schema.GroupKind]) (reason string, sure bool) {
	switch link := l.link.Load(); {
	case link == nil:
		return "", false
	case link.endpoint == nil:
		return "is not Ready", true
	}
	for kind := range kinds {
		switch state := l.watchOf(kind); {
		case state.Starting():
			return "", false
		case state.Live, errors.Is(state.Err, kube.ErrNotServed) && kinds.Has(kube.CRDKind.GroupKind()): // the group may bring the kind itself
		default:
			reason = max(reason, fmt.Sprintf("does not serve %s", kind))
		}
	}
	if l.suspended() {
		reason = "is suspended"
	}
	return reason, true
}

// has reports whether the target has a source. Where its copies cannot be seen, the records answer.
func (l *lane) has(source inventory.Source) bool {
	if file, _ := l.ledger.Files.Get(source.ID); l.hasCopyOf(source) || file.Entry != nil && l.gitMode() == v1alpha1.GitReview {
		return true
	}
	if l.warm.Load() && l.blind(isKind(source.GroupKind())) == "" {
		return false
	}
	view := viewOn(l.hub.views.get(viewName(source)), l.name)
	return view != nil && view.State == v1alpha1.ViewActive
}

// mayHide reports whether a silent target may have a source that has no view to tell: the Inventory counts
// objects of its set, and the source is from before the outage.
func (l *lane) mayHide(set *plan.Set, source inventory.Source) bool {
	p, planned := l.hub.rendered.Get(source)
	obj := l.hub.syncTargets.get(l.name)
	if !planned || obj == nil || l.hub.viewed.Has(source) || l.blind(isKind(source.GroupKind())) == "" {
		return false
	}
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	earlier := ready == nil || ready.Status == metav1.ConditionTrue || !p.Created.After(ready.LastTransitionTime.Time)
	return earlier && l.copies.Objects.Len() == 0 && countsNamed(l.record().Status.SyncSets, set.Name).Total > 0
}

// wakeChoices wakes all groups that have a choice, or only those that are not where they should be.
func (h *hub) wakeChoices(all bool) {
	for _, choice := range h.choices.Objects.Values() {
		if all || choice.Status.Message != "" {
			h.loops.placement.AddBulk(plan.ChoiceGroup(choice))
		}
	}
}
