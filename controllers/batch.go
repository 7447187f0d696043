package controllers

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

var errUncounted = errors.New("the other sources or copies cannot be watched, and most may have gone with it")

// batching lets one worker gather a lane's batch for all.
type batching struct {
	sync.Mutex
	// uncounted has the copies that the last try had to leave out, until a watch breaks or starts.
	uncounted atomic.Pointer[sets.Set[inventory.ID]]
}

func (b *batching) retry() { b.uncounted.Store(nil) }

// explain says how a copy came to have no entry, and what else went with it.
func (l *lane) explain(id inventory.ID, c *apply.Copy) (prune.Removal, error) {
	if r, known := l.removalOf(id, c); known {
		return r, nil
	}
	l.batching.Lock()
	defer l.batching.Unlock()
	if uncounted := l.batching.uncounted.Load(); uncounted != nil && uncounted.Has(id) {
		return prune.Removal{}, errUncounted
	}
	if _, known := l.removalOf(id, c); !known {
		if uncounted := l.gather(); uncounted.Has(id) {
			return prune.Removal{}, errUncounted
		}
	}
	if r, known := l.removalOf(id, c); known {
		return r, nil
	}
	return prune.Removal{}, prune.ErrBehind
}

// removalOf is not known until the copy has its batch, if it needs one.
func (l *lane) removalOf(id inventory.ID, c *apply.Copy) (r prune.Removal, known bool) {
	d, noted := l.dropOf(id)
	r, r.Data = d.Removal, prune.MayHoldData(id.GroupKind())
	if l.hub.sawGoFor(c) {
		return prune.Removal{Cause: prune.Requested}, noted || !l.refersToLeftover(id)
	}
	return r, noted && (r.Batch != nil || !r.Batched() && (r.Cause == prune.Requested || !l.rewound.Load()))
}

// refersToLeftover reports whether a copy needs one that is unwanted too, and that has yet to be explained through it.
func (l *lane) refersToLeftover(id inventory.ID) bool {
	c, ok := l.copies.Objects.Get(id)
	return ok && slices.ContainsFunc(c.needs, func(needed inventory.ID) bool { return l.want(needed) == nil })
}

// leftovers returns the copies that have no entry. What is noted about one stands in for it while its kind cannot be
// watched, and under Review, so does its file.
func (l *lane) leftovers() (unwanted, wanted map[inventory.ID]*apply.Copy) {
	unwanted, wanted = map[inventory.ID]*apply.Copy{}, map[inventory.ID]*apply.Copy{}
	for _, id := range l.copies.Objects.Keys() {
		switch c, ok := l.copies.Objects.Get(id); {
		case !ok || !c.Marked || len(c.SyncSets) == 0:
		case l.want(id) == nil:
			unwanted[id] = &c.Copy
		default:
			wanted[id] = &c.Copy
		}
	}
	for _, id := range l.ledger.Files.Keys() {
		file, _ := l.ledger.Files.Get(id)
		if entry := cmp.Or(file.Entry, file.Sealed); entry != nil && len(entry.SyncSets) > 0 && unwanted[id] == nil && l.gitMode() == v1alpha1.GitReview && l.want(id) == nil {
			unwanted[id] = standIn(entry)
		}
	}
	for _, id := range l.drops.Keys() {
		if d, ok := l.drops.Get(id); ok && unwanted[id] == nil && !l.watchOf(id.GroupKind()).Live && l.want(id) == nil {
			unwanted[id] = &apply.Copy{Marks: apply.Marks{Source: d.by, SyncSets: []string{d.set}, Prune: inventory.PruneAuto}}
		}
	}
	return unwanted, wanted
}

// gather puts all leftovers that need a batch into one, unless an edit is still being planned. It returns those
// whose share of their SyncSet is not known.
func (l *lane) gather() (uncounted sets.Set[inventory.ID]) {
	before := l.dropped.Load()
	if !l.hub.settled() || !l.hub.loops.placement.Idle() || !l.hub.settled() {
		return nil
	}
	unwanted, wanted := l.leftovers()
	g := &gathering{lane: l, unwanted: unwanted, record: l.record(), batch: prune.NewBatch(), causes: map[inventory.ID]drop{}, moving: sets.New[string]()}
	g.recallMoves()
	worst := g.count(wanted)
	restored := l.restoredSets(unwanted)
	drops, uncounted := map[inventory.ID]drop{}, sets.New[inventory.ID]()
	for id, c := range unwanted {
		if m, _ := l.memories.Get(id); l.hub.lostSince(c.Source, m.loss) { // its source may be on its way back, and deselected too
			g.batch.Add(prune.Removal{Data: prune.MayHoldData(id.GroupKind())}, c.Prune)
		}
		if _, known := l.removalOf(id, c); known || l.inDoubt(id, c) {
			continue
		}
		_, noted := l.drops.Get(id)
		d := g.causeOf(id)
		d.Restored = l.rewound.Load() || !noted && g.restored(c, d.Cause, restored)
		if d.Cause != prune.Requested && !d.Restored && slices.ContainsFunc(c.SyncSets, func(set string) bool {
			return !noted && l.partlyBlind(set) || d.Cause == prune.Vanished && worst.MostVanished(set) && !g.batch.MostVanished(set)
		}) {
			uncounted.Insert(id)
			continue
		}
		for _, set := range c.SyncSets {
			if !noted && prune.Latched(g.record, v1alpha1.HoldDeselected, set) {
				g.batch.Resume(set)
			}
		}
		d.Data, d.Batch = prune.MayHoldData(id.GroupKind()), g.batch
		if d.Batched() && !l.hub.deleted(c.SyncSets) {
			g.batch.Add(d.Removal, c.Prune)
		}
		drops[id] = d
	}
	if l.dropped.Load() != before {
		return nil
	}
	for id, d := range drops {
		l.drops.Set(id, d)
	}
	if l.dropped.Load() != before { // it may have overwritten what a plan noted meanwhile
		for id := range drops {
			if l.want(id) != nil {
				l.drops.Delete(id)
			}
		}
	}
	l.batching.uncounted.Store(&uncounted)
	return uncounted
}

// inDoubt reports whether a copy may yet be wanted, and so is no part of any edit's removals so far.
func (l *lane) inDoubt(id inventory.ID, c *apply.Copy) bool {
	if p, ok := l.hub.rendered.Get(c.Source); ok && p.Doubt(l.name, id, c.SyncSets, false) != nil {
		return true
	}
	return slices.ContainsFunc(c.SyncSets, func(name string) bool {
		set, ok := l.hub.rules.Get(name)
		return !ok || set.Err != nil && !set.Deleting()
	}) || l.behindReferrer(id) != nil
}

// partlyBlind reports whether some of a SyncSet's sources or copies may not have been listed since the start.
func (l *lane) partlyBlind(name string) bool {
	set, ok := l.hub.rules.Get(name)
	if !ok || l.gitMode() == v1alpha1.GitReview { // where no count decides
		return false
	}
	return l.blind(set.Brings) != "" || slices.ContainsFunc(set.Reads(), func(gvk schema.GroupVersionKind) bool {
		err := l.hub.unwatchable(kindAt{set.Export(), gvk}, false)
		return err != nil && !unserved(err)
	})
}

// deleted reports whether all of the named SyncSets are being deleted.
func (h *hub) deleted(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		set, ok := h.rules.Get(name)
		return !ok || !set.Deleting()
	})
}

// gathering is one look at all of a lane's leftovers.
type gathering struct {
	*lane
	unwanted map[inventory.ID]*apply.Copy
	record   *v1alpha1.Inventory
	batch    *prune.Batch
	causes   map[inventory.ID]drop
	moving   sets.Set[string]
}

// count counts each SyncSet's copies. worst takes those whose source cannot be seen to have vanished too.
func (g *gathering) count(wanted map[inventory.ID]*apply.Copy) (worst *prune.Batch) {
	worst = prune.NewBatch()
	for _, copies := range []map[inventory.ID]*apply.Copy{g.unwanted, wanted} {
		for _, c := range copies {
			unseen, sure := g.hub.wentUnseen(c)
			for _, name := range c.SyncSets {
				set, ok := g.hub.rules.Get(name)
				source := ok && set.Names(c.Source.GroupKind())
				g.batch.Count(name, source, unseen)
				worst.Count(name, source, unseen || !sure)
			}
		}
	}
	return worst
}

// causeOf completes what the plans have noted about a leftover.
func (g *gathering) causeOf(id inventory.ID) drop {
	if d, ok := g.causes[id]; ok {
		return d
	}
	c := g.unwanted[id]
	d, noted := g.dropOf(id)
	if !noted {
		d.by, d.set = c.Source, c.SyncSets[0]
	}
	g.causes[id] = d // referrers may form a circle
	to := g.replacements(id, c, noted)
	switch unseen, _ := g.hub.wentUnseen(c); {
	case g.hub.sawGoFor(c):
		d.Cause = prune.Requested
	case d.Cause != prune.Deselected:
	case unseen:
		d.Cause = prune.Vanished
	case len(to) > 0:
		d.Cause, d.by, d.to = prune.Replaced, c.Source, to
	default: // what came along with a source leaves for the same cause
		for _, referrer := range g.referrersOf(id) {
			if g.unwanted[referrer] == nil {
				continue
			}
			if first := g.causeOf(referrer); first.Cause == prune.Vanished || !noted {
				d.Cause, d.by, d.to = first.Cause, first.by, first.to
				break
			}
		}
	}
	g.causes[id] = d
	return d
}

// replacements returns those of a leftover that its plan still shows: under another name on this target, or
// anywhere if an earlier run of the controller left it waiting for them.
func (g *gathering) replacements(id inventory.ID, c *apply.Copy, noted bool) []plan.Place {
	p, ok := g.hub.rendered.Get(c.Source)
	if !ok {
		return nil
	}
	if !noted && slices.ContainsFunc(c.SyncSets, g.moving.Has) {
		return plan.PlacesOf(p.Outputs, func(plan.Output) bool { return true })
	}
	return p.Renames(g.name, id, c.SyncSets)
}

// recallMoves finds the SyncSets whose recorded move accounts for all of their leftovers from before this process.
func (g *gathering) recallMoves() {
	unexplained := map[string]int32{}
	for id, c := range g.unwanted {
		_, placed := g.hub.rendered.Get(c.Source)
		if _, noted := g.drops.Get(id); placed && !noted {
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

// restored reports whether the hub may have been restored since a copy was made that this process never wanted.
// A crash can leave a copy uncounted too, so an edit that the hub had not reported on yet is the likelier cause.
func (g *gathering) restored(c *apply.Copy, cause prune.Cause, behind sets.Set[string]) bool {
	return slices.ContainsFunc(c.SyncSets, func(name string) bool {
		set, ok := g.hub.rules.Get(name)
		edited := ok && cause != prune.Vanished && g.hub.editedUnseen.Has(set.UID)
		return ok && set.Postdates(c.Applied) || behind.Has(name) && !edited || prune.Latched(g.record, v1alpha1.HoldSourcesVanished, name)
	})
}
