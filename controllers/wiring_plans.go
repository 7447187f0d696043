package controllers

import (
	"cmp"
	"slices"
	"time"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

func (h *hub) planChanged(c table.Change[inventory.Source, *plan.Plan]) {
	source, old, now := c.Key, cmp.Or(c.Old, &plan.Plan{}), cmp.Or(c.New, &plan.Plan{})
	if !slices.EqualFunc(old.Members, now.Members, plan.Member.Equal) {
		h.place.AddBulk(slices.Concat(old.Groups(true), now.Groups(true))...)
		for _, m := range slices.Concat(old.Members, now.Members) {
			if !m.Note.IsZero() {
				h.setStatus.Add(m.Set.Name)
			}
		}
	}
	if !slices.Equal(state.SoughtKinds(old), state.SoughtKinds(now)) || !slices.Equal(state.ReturnedKinds(old), state.ReturnedKinds(now)) {
		h.watches.Add(struct{}{})
	}
	if len(old.Returns)+len(now.Returns) > 0 || h.sources.ReturnedFor.Has(source) {
		h.returns.Add(source)
	}
	if slices.ContainsFunc(now.Sought, func(key plan.Key) bool { return !slices.Contains(old.Sought, key) }) {
		h.plan.AddBulk(source) // it may have changed before this plan could be found and woken
	}
	if !c.Had || !c.Has {
		h.wakeFinalizer(source)
	}
	delay := h.sharingDelay(old, now)
	h.wakeOutputs(now, old, delay)
	h.wakeOutputs(old, now, delay)
	for _, o := range old.Outputs {
		if on, ok := h.clusters.Get(o.Target); ok && o.ID.Namespace != "" && !h.plans.ByNamespace.Has(state.NamespaceOn{Target: o.Target, Namespace: o.ID.Namespace}) {
			on.Queue.AddBulk(apply.NamespaceID(o.ID.Namespace))
		}
	}
	for _, on := range h.clusters.Values() {
		if on.Results.Flagged.Has(state.Unwanted) {
			on.Queue.AddBulk(on.CopiesOf.Keys(source)...) // what they wait for may have changed
		}
		if !c.Has {
			on.Inherited.Delete(source)
		}
	}
	if !h.mute(source) {
		h.status.Postpone(source, 2*delay)
	}
}

// crowdDelay is about as long as it takes to plan so many sources.
func crowdDelay(sources int) time.Duration {
	if sources < state.Crowd {
		return 0
	}
	return min(time.Duration(sources)*400*time.Microsecond, time.Second)
}

// sharingDelay is zero unless a plan has changed only in what a crowd of plans share. The others are then about to
// change too, and each look at that object meanwhile would weigh them all again.
func (h *hub) sharingDelay(old, now *plan.Plan) time.Duration {
	if len(old.Outputs) != len(now.Outputs) || old.UID != now.UID || old.Generation != now.Generation {
		return 0
	}
	var fewest int
	for i, o := range now.Outputs {
		switch was := old.Outputs[i]; {
		case o.Equal(was):
		case !o.Rule.Passive || o.ID != was.ID || o.Target != was.Target:
			return 0
		default:
			sharers := h.plans.ByID.Len(o.ID)
			fewest = min(cmp.Or(fewest, sharers), sharers)
		}
	}
	return crowdDelay(fewest)
}

// deferralChanged wakes what has waited for the last of a set's costly plans.
func (h *hub) deferralChanged(c table.Change[inventory.Source, state.Deferral]) {
	for _, name := range c.Old.Sets {
		if h.plans.Defers(name) {
			continue
		}
		groups := h.plans.ByGroup.Terms()
		for _, choice := range h.api.Choices.Objects.Values() {
			groups = append(groups, plan.ChoiceGroup(choice))
		}
		h.place.AddBulk(slices.DeleteFunc(groups, func(g plan.Group) bool { return g.Set != name })...)
		h.setStatus.Add(name)
	}
}

// wakeOutputs wakes the copies of a plan that another lacks or has otherwise. An edit overtakes bulk work, after the delay.
func (h *hub) wakeOutputs(p, other *plan.Plan, delay time.Duration) {
	for _, o := range p.Outputs {
		there := other.On(o.Target)
		switch on, ok := h.clusters.Get(o.Target); {
		case !ok, !h.progress.Started() && !on.IsOpen(), p.UID == other.UID && slices.ContainsFunc(there, o.Equal):
		case slices.ContainsFunc(there, func(was plan.Output) bool { return was.Set == o.Set }):
			on.Queue.AddAfter(o.ID, delay)
		default:
			on.Open() // its counts change
			on.Queue.AddBulk(o.ID)
		}
	}
}
