package controllers

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// drop says how a copy lost its entry. One that has none lost it before this process planned.
type drop struct {
	prune.Removal
	// by is the source whose plan had it, and set the SyncSet through which.
	by  inventory.Source
	set string
	// to has the places of its replacements.
	to []plan.Place
}

// dropOf returns what is noted about a copy. One whose replacements have gone in turn is no longer replaced.
func (l *lane) dropOf(id inventory.ID) (d drop, noted bool) {
	if d, noted = l.drops.Get(id); d.Cause == prune.Replaced {
		if p, ok := l.hub.rendered.Get(d.by); !ok || !p.Has(d.to) {
			d.Cause, d.Batch, d.to = prune.Deselected, nil, nil
		}
	}
	return d, noted
}

// noteDrops tells the targets why a source's plan loses claims. It comes before the plan, which wakes their copies.
func (h *hub) noteDrops(now *plan.Plan, world plan.World) {
	source := now.Source
	old, had := h.rendered.Get(source)
	if !had {
		old = &plan.Plan{}
	}
	gained, lost := plan.Changes(old, now, func() *plan.Plan {
		if now.UID != old.UID && h.sawGo(old.Key) {
			return old
		}
		inputs, _ := h.inputs.Get(source)
		edited := slices.DeleteFunc(slices.Clone(inputs), func(obj *plan.Object) bool { return !h.edited(obj) })
		if len(edited) == 0 {
			return now
		}
		undone, _ := plan.Make(source, world.Undoing(edited)) // the caches do not fail
		return cmp.Or(undone, now)
	})
	for _, claim := range gained {
		if l, ok := h.lanes.Get(claim.Target); ok && l.drops.Len() > 0 && l.belongsTo(claim.ID, source) {
			l.drops.Delete(claim.ID)
		}
	}
	for _, d := range lost {
		l, ok := h.lanes.Get(d.Target)
		if !ok || !l.belongsTo(d.ID, source) {
			continue
		}
		l.dropped.Add(1)
		if set, ok := h.rules.Get(d.Set.Name); ok && set.UID == d.Set.UID && h.hasPlanned() {
			l.drops.Set(d.ID, drop{Removal: prune.Removal{Cause: d.Cause}, by: source, set: set.Name, to: d.To})
		} else {
			l.drops.Delete(d.ID)
		}
	}
	if moved := slices.ContainsFunc(lost, func(d plan.Drop) bool { return d.Cause == prune.Replaced }); len(gained) > 0 && (moved || old.Unplaced()) {
		h.passOn(source, gained, old.Unplaced())
	}
}

// passOn lets a source's new copies replace those that left earlier: for a target that it has now left in turn,
// or while it had no place to go. What is held by then stays so.
func (h *hub) passOn(source inventory.Source, gained []plan.Output, wasUnplaced bool) {
	to := plan.PlacesOf(gained, func(claim plan.Output) bool {
		l, ok := h.lanes.Get(claim.Target)
		return ok && !l.has(source) // a source is unplaced while a choice is made, which may fall where it was anyway
	})
	for _, l := range h.lanes.Values() {
		for _, id := range l.dropsBy.Keys(source) {
			if d, ok := l.drops.Get(id); ok && len(to) > 0 && (d.Cause == prune.Replaced || wasUnplaced && d.Cause == prune.Deselected && d.Batch == nil) {
				d.Cause, d.to = prune.Replaced, slices.Concat(d.to, to)
				l.drops.Set(id, d)
			}
		}
	}
}

// noteFiled is for a copy that is about to be made for an approved file alone, as after a revert.
// The hub has not counted it, and that is no sign of a restore.
func (v *visit) noteFiled(want *plan.Item) {
	if _, noted := v.drops.Get(v.id); !noted && len(want.SyncSets) > 0 && v.warm.Load() {
		v.drops.Set(v.id, drop{by: want.Plan.Source, set: want.SyncSets[0]})
	}
}

// edited reports whether an object has been edited since, or was seen being deleted. A restore is neither.
func (h *hub) edited(before *plan.Object) bool {
	now, ok := h.sources.Objects.Get(before.Key)
	if !ok {
		return h.sawGo(before.Key)
	}
	return older(before.ResourceVersion, now.ResourceVersion)
}

// older reports whether resourceVersion a is known to be before b.
func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// belongsTo reports whether a source has a say in what is under an ID. Another tenant's copy is not its business.
func (l *lane) belongsTo(id inventory.ID, source inventory.Source) bool {
	c, ok := l.copies.Objects.Get(id)
	return !ok || c.Source.Workspace == source.Workspace || id == apply.NamespaceID(id.Name)
}

func (l *lane) wireDrops(ctx context.Context) {
	l.copies.Objects.Subscribe(ctx, func(c table.Change[inventory.ID, *observed]) {
		if !c.Has {
			l.drops.Delete(c.Key)
		}
	})
	// What was known of an earlier SyncSet's copies says nothing about one that is restored in its place.
	l.hub.rules.Subscribe(ctx, func(c table.Change[string, *plan.Set]) {
		if c.Has && (!c.Had || c.Old.UID != c.New.UID) {
			l.forgetDrops(func(_ inventory.ID, copied *observed) bool {
				return copied != nil && slices.Contains(copied.SyncSets, c.Key)
			})
		}
	})
}

// forgetDrops forgets those that are accepted. Their copy may be nil.
func (l *lane) forgetDrops(accept func(inventory.ID, *observed) bool) {
	for _, id := range l.drops.Keys() {
		if c, _ := l.copies.Objects.Get(id); accept(id, c) {
			l.dropped.Add(1)
			l.drops.Delete(id)
		}
	}
}
