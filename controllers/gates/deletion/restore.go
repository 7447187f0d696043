package deletion

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// A restored hub lacks sources that nobody deleted. Nothing announces a restore, so it is inferred: from a SyncSet
// that is newer than its copies, from a target that has more copies than the hub had counted, or from
// resource versions that run backwards.

// Baseline is what the hub had stored when this process began. It never changes.
type Baseline struct {
	// counted has the number of each SyncSet's objects on each target. One that is too high hides a restore,
	// so it leaves out the copies in held, which may have been pruned since.
	counted map[setOn]int
	// held has the SyncSet of each copy whose removal awaited confirmation.
	held map[types.UID]string
	// editedUnseen has the SyncSets that were edited while no controller ran.
	editedUnseen sets.Set[types.UID]
}

type setOn struct {
	set    types.UID
	target string
}

// NewBaseline must be called before this process writes any counts of its own.
func NewBaseline(api *state.API) *Baseline {
	b := &Baseline{counted: map[setOn]int{}, held: map[types.UID]string{}, editedUnseen: sets.New[types.UID]()}
	for _, set := range api.SyncSets.Objects.Values() {
		if set.Status.ObservedGeneration == 0 { // a backup has no status, and may have an Inventory
			continue
		}
		if set.Generation > set.Status.ObservedGeneration {
			b.editedUnseen.Insert(set.UID)
		}
		for _, t := range set.Status.Targets {
			b.counted[setOn{set.UID, t.Name}] = int(t.Total)
		}
		for _, stored := range api.Inventories.Objects.Values() {
			b.add(set, stored)
		}
	}
	return b
}

// add raises a count to the Inventory's if that was written later, since it may lag far behind a fall. It leaves out what is held.
func (b *Baseline) add(set *v1alpha1.SyncSet, stored *v1alpha1.Inventory) {
	key := setOn{set.UID, stored.Name}
	total := b.counted[key]
	if state.Older(set.ResourceVersion, stored.ResourceVersion) {
		total = max(total, int(state.CountsNamed(stored.Status.SyncSets, set.Name).Total))
	}
	for _, hold := range stored.Status.Holds {
		if hold.SyncSet == set.Name {
			total -= len(hold.Copies)
			for _, c := range hold.Copies {
				b.held[c.UID] = set.Name
			}
		}
	}
	if delete(b.counted, key); total > 0 {
		b.counted[key] = total
	}
}

// weight is what a copy adds to a SyncSet's count.
func (b *Baseline) weight(uid types.UID, set string) int {
	if b.held[uid] == set {
		return 0
	}
	return 1
}

// Follow keeps the gate's tables in step with the copies and the SyncSets, until ctx ends.
func (g *Gate) Follow(ctx context.Context) {
	g.found, g.Drops.Outgrew = map[string]int{}, g.outgrew
	g.Copies.Objects.Subscribe(ctx, func(c table.Change[inventory.ID, *state.Copy]) {
		if !c.Has {
			if r, ok := g.Results.Get(c.Key); !ok || !r.Waiting { // otherwise it is about to be put back
				g.Drops.Delete(c.Key)
			}
		} else if !c.Had && c.New.Marked && !g.WatchAt(c.Key).Live { // it was found rather than made
			g.foundMu.Lock()
			defer g.foundMu.Unlock()
			for _, set := range c.New.SyncSets {
				g.found[set] += g.Baseline.weight(c.New.UID, set)
			}
		}
	})
	g.Rules.Sets.Subscribe(ctx, func(c table.Change[string, *plan.Set]) {
		isNew, left := c.Has && (!c.Had || c.Old.UID != c.New.UID), int(g.Results.CountsOf(c.Key).Total)
		if isNew { // what was known of an earlier SyncSet's copies says nothing about one that is restored in its place
			g.ForgetDrops(func(_ inventory.ID, o *state.Copy) bool { return o != nil && slices.Contains(o.SyncSets, c.Key) })
		}
		g.foundMu.Lock()
		defer g.foundMu.Unlock()
		if isNew && left > 0 { // it finds what that one has left
			g.found[c.Key] = max(g.found[c.Key], left)
		} else if !c.Has && left == 0 && g.Warm() && g.SeesAll() {
			delete(g.found, c.Key)
		}
	})
}

func (g *Gate) outgrew(name string) bool {
	set, ok := g.Rules.Sets.Get(name)
	g.foundMu.Lock()
	defer g.foundMu.Unlock()
	return ok && g.found[name] > g.Baseline.counted[setOn{set.UID, g.Name}]
}

// uncountedByHub names the SyncSets that have unwanted copies which the hub had never counted. Sources that have
// come back with an older state of the hub would hide these, since their copies are gone, so they count too.
func (g *gathering) uncountedByHub() sets.Set[string] {
	unwanted, vanished := map[string]int{}, map[string]int64{}
	for id, c := range g.unwanted {
		if _, noted := g.Drops.Get(id); noted {
			continue
		}
		unseen, _ := g.Rules.WentUnseen(c)
		for _, name := range c.SyncSets {
			if unwanted[name] += g.Baseline.weight(c.UID, name); unseen {
				vanished[name] = max(vanished[name], c.Born)
			}
		}
	}
	behind := sets.New[string]()
	for name, n := range unwanted {
		set, ok := g.Rules.Sets.Get(name)
		if ok && (g.outgrew(name) || vanished[name] != 0 && n+g.entriesBefore(set, vanished[name]) > g.Baseline.counted[setOn{set.UID, g.Name}]) {
			behind.Insert(name)
		}
	}
	return behind
}

// entriesBefore counts, as the baseline would, the set's entries whose sources were created before a time, in seconds since 1970.
func (g *gathering) entriesBefore(set *plan.Set, before int64) int {
	ids := sets.New[inventory.ID]()
	for _, source := range g.Plans.BySet.Keys(set) {
		if p, ok := g.Plans.Get(source); ok && p.Created.Unix() < before {
			for _, o := range p.Outputs {
				if o.Set != set || o.Target != g.Name || o.Rule.Passive {
					continue
				}
				if c := g.Copy(o.ID); c == nil || g.Baseline.weight(c.UID, set.Name) > 0 {
					ids.Insert(o.ID)
				}
			}
		}
	}
	return ids.Len()
}

// restored reports whether the hub may have been restored since a copy was made that this process never wanted.
// A crash can leave a copy uncounted too, so an edit that the hub had not reported on yet is the likelier cause.
func (g *gathering) restored(c *apply.Copy, cause prune.Cause, behind sets.Set[string]) bool {
	return slices.ContainsFunc(c.SyncSets, func(name string) bool {
		set, ok := g.Rules.Sets.Get(name)
		edited := ok && cause != prune.Vanished && g.Baseline.editedUnseen.Has(set.UID)
		return ok && set.Postdates(c.Applied) || behind.Has(name) && !edited || prune.IsHeld(g.record, v1alpha1.HoldSourcesVanished, name)
	})
}
