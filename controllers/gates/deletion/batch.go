package deletion

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// gathering is one look at all of a target's unwanted copies.
type gathering struct {
	*Gate
	unwanted, wanted map[inventory.ID]*apply.Copy
	record           *v1alpha1.Inventory
	batch            *prune.Batch
	causes           map[inventory.ID]state.Drop
	moving           sets.Set[string]
	deferredSources  sets.Set[inventory.Source]
	deferredSets     sets.Set[string]
}

// gather puts all unwanted copies that need a batch into one, unless an edit is still being planned.
func (g *Gate) gather() {
	changes, sweeps := g.Drops.Changes.Load(), g.Sweeps.Load()
	if !g.Progress.Placed(&g.checkpoint) {
		return
	}
	g.checkpoint = state.Checkpoint{}
	look := &gathering{Gate: g, record: g.Inventory(), batch: prune.NewBatch(), causes: map[inventory.ID]state.Drop{}, moving: sets.New[string]()}
	look.deferredSources = sets.New(g.Plans.Deferred.Keys()...) // before the plans, which are published first
	look.deferredSets = sets.New(slices.DeleteFunc(g.Rules.Sets.Keys(), func(name string) bool { return !g.Plans.Defers(name) })...)
	look.list()
	look.recallMoves()
	drops, uncounted := look.judge()
	if g.Drops.Changes.Load() != changes {
		return
	}
	for id, d := range drops {
		g.Drops.Set(id, d)
	}
	if g.Drops.Changes.Load() != changes { // it may have overwritten what a plan noted meanwhile
		for id := range drops {
			if g.Rendered(id) != nil {
				g.Drops.Delete(id)
			}
		}
	}
	g.uncounted, g.countedAt = uncounted, sweeps
}

// list sorts the copies. What is noted about one stands in for it while its kind cannot be watched, and under Review, so does its file.
func (g *gathering) list() {
	g.unwanted, g.wanted = map[inventory.ID]*apply.Copy{}, map[inventory.ID]*apply.Copy{}
	for _, id := range g.Copies.Objects.Keys() {
		switch o := g.Copy(id); {
		case o == nil || !o.Marked || len(o.SyncSets) == 0:
		case g.Rendered(id) == nil:
			g.unwanted[id] = &o.Copy
		default:
			g.wanted[id] = &o.Copy
		}
	}
	for _, id := range g.Git.Files.Keys() {
		file, _ := g.Git.Files.Get(id)
		if entry := cmp.Or(file.Entry, file.Sealed); entry != nil && len(entry.SyncSets) > 0 && g.unwanted[id] == nil && g.GitMode() == v1alpha1.GitReview && g.Rendered(id) == nil {
			g.unwanted[id] = state.StandIn(entry)
		}
	}
	for _, id := range g.Drops.Keys() {
		if d, ok := g.Drops.Get(id); ok && g.unwanted[id] == nil && !g.WatchOf(id.GroupKind()).Live && g.Rendered(id) == nil {
			g.unwanted[id] = &apply.Copy{Marks: apply.Marks{Source: d.By, SyncSets: []string{d.Set}, Prune: inventory.PruneAuto}}
		}
	}
}

// judge returns the drops of the batch, and the copies whose share of their SyncSet is not known.
func (g *gathering) judge() (drops map[inventory.ID]state.Drop, uncounted sets.Set[inventory.ID]) {
	worst, behind := g.count(), g.uncountedByHub()
	drops, uncounted = map[inventory.ID]state.Drop{}, sets.New[inventory.ID]()
	for id, c := range g.unwanted {
		if m, _ := g.Memories.Get(id); g.removedSince(c.Source, m.Outlived) { // its source may be on its way back, and deselected too
			g.batch.Add(prune.Removal{Data: prune.MayHoldData(id.GroupKind())}, c.Prune)
		}
		if _, known := g.removalOf(id, c); known || g.inDoubt(id, c) {
			continue
		}
		_, noted := g.Drops.Get(id)
		d := g.causeOf(id)
		d.Restored = g.Drops.Rewound.Load() || !noted && g.restored(c, d.Cause, behind)
		if d.Cause != prune.Requested && !d.Restored && slices.ContainsFunc(c.SyncSets, func(set string) bool {
			return !noted && g.partlyBlind(set) || d.Cause == prune.Vanished && worst.MostVanished(set) && !g.batch.MostVanished(set)
		}) {
			uncounted.Insert(id)
			continue
		}
		for _, set := range c.SyncSets {
			if !noted && prune.IsHeld(g.record, v1alpha1.HoldDeselected, set) {
				g.batch.Resume(set)
			}
		}
		d.Data, d.Batch = prune.MayHoldData(id.GroupKind()), g.batch
		if d.Batched() && slices.ContainsFunc(c.SyncSets, g.remains) {
			g.batch.Add(d.Removal, c.Prune)
		}
		drops[id] = d
	}
	return drops, uncounted
}

// remains reports whether a SyncSet is not known to be being deleted.
func (g *gathering) remains(name string) bool {
	set, ok := g.Rules.Sets.Get(name)
	return !ok || !set.Deleting()
}

// inDoubt reports whether a copy may yet be wanted, and so is no part of any edit's removals so far.
func (g *gathering) inDoubt(id inventory.ID, c *apply.Copy) bool {
	if g.deferredSources.Has(c.Source) || g.deferredSets.HasAny(c.SyncSets...) {
		return true
	}
	p, planned := g.Plans.Get(c.Source)
	return planned && p.Doubt(g.Name, id, c.SyncSets, false) != nil || g.Rules.Silent(c.SyncSets) || g.BehindReferrer(id) != nil
}

// partlyBlind reports whether some of a SyncSet's sources or copies may not have been listed since the start.
func (g *gathering) partlyBlind(name string) bool {
	set, ok := g.Rules.Sets.Get(name)
	if !ok {
		return false
	}
	if blind := g.Blind(set.Brings) != ""; blind || g.GitMode() == v1alpha1.GitReview {
		return blind // under Review no count decides, but only the copies tell of a restore
	}
	return slices.ContainsFunc(set.Reads(), func(gvk schema.GroupVersionKind) bool {
		err := g.Sources.Unwatchable(state.KindAt{Export: set.Export(), GroupVersionKind: gvk}, false)
		return err != nil && !state.Unserved(err)
	})
}

// count counts each SyncSet's copies. worst takes those whose source cannot be seen to have vanished too.
func (g *gathering) count() (worst *prune.Batch) {
	worst = prune.NewBatch()
	for _, copies := range []map[inventory.ID]*apply.Copy{g.unwanted, g.wanted} {
		for _, c := range copies {
			unseen, sure := g.Rules.WentUnseen(c)
			for _, name := range c.SyncSets {
				set, ok := g.Rules.Sets.Get(name)
				source := ok && c.Source.Bundle == "" && set.Names(c.Source.GroupKind())
				g.batch.Count(name, source, unseen)
				worst.Count(name, source, unseen || !sure)
			}
		}
	}
	return worst
}

// causeOf completes what the plans have noted about an unwanted copy.
func (g *gathering) causeOf(id inventory.ID) state.Drop {
	if d, ok := g.causes[id]; ok {
		return d
	}
	c := g.unwanted[id]
	d, noted := g.DropOf(id)
	if !noted {
		d.By, d.Set = c.Source, c.SyncSets[0]
	}
	g.causes[id] = d // referrers may form a circle
	to := g.replacements(id, c, noted)
	switch unseen, _ := g.Rules.WentUnseen(c); {
	case g.Rules.SawSourceGo(c):
		d.Cause = prune.Requested
	case d.Cause != prune.Deselected:
	case unseen:
		d.Cause = prune.Vanished
	case len(to) > 0:
		d.Cause, d.By, d.To = prune.Replaced, c.Source, to
	default: // what came along with a source leaves for the same cause
		for _, referrer := range g.ReferrersOf(id) {
			if g.unwanted[referrer] == nil {
				continue
			}
			if first := g.causeOf(referrer); first.Cause == prune.Vanished || !noted {
				d.Cause, d.By, d.To = first.Cause, first.By, first.To
				break
			}
		}
	}
	g.causes[id] = d
	return d
}

// replacements returns those of an unwanted copy that its plan still shows: under another name on this target, or
// anywhere if an earlier run of the controller left it waiting for them.
func (g *gathering) replacements(id inventory.ID, c *apply.Copy, noted bool) []plan.Place {
	p, ok := g.Plans.Get(c.Source)
	if !ok {
		return nil
	}
	if !noted && slices.ContainsFunc(c.SyncSets, g.moving.Has) {
		return plan.PlacesOf(p.Outputs, func(plan.Output) bool { return true })
	}
	return p.Renames(g.Name, id, c.SyncSets)
}

// recallMoves finds the SyncSets whose recorded move accounts for all of their unwanted copies from before this process.
func (g *gathering) recallMoves() {
	unexplained := map[string]int32{}
	for id, c := range g.unwanted {
		_, placed := g.Plans.Get(c.Source)
		if _, noted := g.Drops.Get(id); placed && !noted {
			for _, set := range c.SyncSets {
				unexplained[set]++
			}
		}
	}
	for _, move := range g.record.Status.Moving {
		if unexplained[move.SyncSet] <= move.Count {
			g.moving.Insert(move.SyncSet)
		}
	}
}
