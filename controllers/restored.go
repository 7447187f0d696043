package controllers

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// A restored hub lacks sources that nobody deleted. Nothing announces a restore, so it is inferred: from a SyncSet
// that is newer than its copies, from a target that has more copies than the hub had counted, or from
// resource versions that run backwards.

// setOn is a SyncSet on a target.
type setOn struct {
	set    types.UID
	target string
}

// remember keeps the counts that the hub has stored, before this process writes its own.
func (h *hub) remember() {
	h.remembered, h.editedUnseen = map[setOn]int{}, sets.New[types.UID]()
	for _, set := range h.syncSets.Objects.Values() {
		if set.Status.ObservedGeneration == 0 { // a backup has no status, and may have an Inventory
			continue
		}
		if set.Generation > set.Status.ObservedGeneration {
			h.editedUnseen.Insert(set.UID)
		}
		for _, t := range set.Status.Targets {
			h.remembered[setOn{set.UID, t.Name}] = int(t.Total)
		}
		for _, record := range h.inventories.Objects.Values() { // either may be the later
			key := setOn{set.UID, record.Name}
			if total := int(countsNamed(record.Status.SyncSets, set.Name).Total); total > h.remembered[key] {
				h.remembered[key] = total
			}
		}
	}
}

// wireFound counts each SyncSet's copies that this process has found rather than made.
func (l *lane) wireFound(ctx context.Context) {
	l.copies.Objects.Subscribe(ctx, func(c table.Change[inventory.ID, *observed]) {
		if c.Had || !c.New.Marked || l.watchOf(c.Key.GroupKind()).Live {
			return
		}
		l.foundMu.Lock()
		defer l.foundMu.Unlock()
		for _, set := range c.New.SyncSets {
			l.found[set]++
		}
	})
	// A SyncSet that is new to this process finds what an earlier one of its name has left.
	l.hub.rules.Subscribe(ctx, func(c table.Change[string, *plan.Set]) {
		if c.Has && (!c.Had || c.Old.UID != c.New.UID) {
			l.foundMu.Lock()
			defer l.foundMu.Unlock()
			l.found[c.Key] = max(l.found[c.Key], int(l.countsOf(c.Key).Total))
		}
	})
}

// outgrew reports whether the target had more of a SyncSet's copies than the hub knew of.
func (l *lane) outgrew(name string) bool {
	set, ok := l.hub.rules.Get(name)
	if !ok {
		return false
	}
	l.foundMu.Lock()
	defer l.foundMu.Unlock()
	return l.found[name] > l.hub.remembered[setOn{set.UID, l.name}]
}

// restoredSets names the SyncSets that have leftovers which the hub had never counted. Sources that have
// come back with an older state of the hub would hide these, since their copies are gone, so they count too.
func (l *lane) restoredSets(unwanted map[inventory.ID]*apply.Copy) sets.Set[string] {
	leftovers, vanished := map[string]int{}, map[string]int64{}
	for id, c := range unwanted {
		if _, noted := l.drops.Get(id); noted {
			continue
		}
		unseen, _ := l.hub.wentUnseen(c)
		for _, name := range c.SyncSets {
			if leftovers[name]++; unseen {
				vanished[name] = max(vanished[name], c.Born)
			}
		}
	}
	restored := sets.New[string]()
	for name, n := range leftovers {
		set, ok := l.hub.rules.Get(name)
		if ok && (l.outgrew(name) || vanished[name] != 0 && n+l.entriesBefore(set, vanished[name]) > l.hub.remembered[setOn{set.UID, l.name}]) {
			restored.Insert(name)
		}
	}
	return restored
}

// entriesBefore counts the set's entries whose sources were created before a time, in seconds since 1970.
func (l *lane) entriesBefore(set *plan.Set, before int64) int {
	ids := sets.New[inventory.ID]()
	for _, source := range l.hub.sourcesOf.Keys(set) {
		if p, ok := l.hub.rendered.Get(source); ok && p.Created.Unix() < before {
			for _, claim := range p.Outputs {
				if claim.Set == set && claim.Target == l.name && !claim.Rule.Passive {
					ids.Insert(claim.ID)
				}
			}
		}
	}
	return ids.Len()
}

// wireRewinds notices a hub whose storage is restored under a running controller.
func (h *hub) wireRewinds(ctx context.Context) {
	h.syncSets.Objects.Subscribe(ctx, onRewind[*v1alpha1.SyncSet](h))
	h.inventories.Objects.Subscribe(ctx, onRewind[*v1alpha1.Inventory](h))
	h.sources.Objects.Subscribe(ctx, func(c table.Change[plan.Key, *plan.Object]) {
		if c.Had && c.Has && older(c.New.ResourceVersion, c.Old.ResourceVersion) {
			h.rewind()
		}
	})
}

func onRewind[P client.Object](h *hub) func(table.Change[string, P]) {
	return func(c table.Change[string, P]) {
		if c.Had && c.Has && older(c.New.GetResourceVersion(), c.Old.GetResourceVersion()) {
			h.rewind()
		}
	}
}

// rewind has every removal count as one on a restored hub, until each lane has looked at all of its copies again.
func (h *hub) rewind() {
	for _, l := range h.lanes.Values() {
		if !l.rewound.Swap(true) {
			l.dropped.Add(1)
			l.forgetDrops(func(inventory.ID, *observed) bool { return true })
			l.wakeLeftovers()
			h.loops.inventory.Add(l.name)
		}
	}
}

// following reports whether the caches follow all that the hub serves.
func (h *hub) following() bool {
	states := slices.Concat(h.syncSets.States.Values(), h.syncTargets.States.Values(), h.choices.States.Values(), h.sources.States.Values())
	return !slices.ContainsFunc(states, func(s watch.State) bool { return !s.Live && !unserved(s.Err) })
}
