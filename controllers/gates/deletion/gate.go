package deletion

import (
	"errors"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

var errUncounted = errors.New("the other sources or copies cannot be watched, and most may have gone with it")

// Gate explains the removals on one target.
type Gate struct {
	*state.Cluster
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Progress *state.Progress
	Baseline *Baseline

	// batching lets one worker gather a batch for all.
	batching   sync.Mutex
	checkpoint state.Checkpoint
	// uncounted has the copies that the last batch had to leave out. It holds until the sweep after countedAt.
	uncounted sets.Set[inventory.ID]
	countedAt int64

	// found counts, by SyncSet, the copies that were there when their kind was listed. A row goes with its SyncSet's last copy.
	foundMu sync.Mutex
	found   map[string]int
}

// Admit holds nothing. It notes what a later removal must know of a copy that is wanted.
func (g *Gate) Admit(a *state.Attempt, next *plan.Item) *plan.Item {
	switch {
	case next == nil || next.Entry == nil:
	case next.Set != nil:
		g.survive(a, next.Entry.Source)
	case a.Result.Copy == nil && len(next.SyncSets) > 0 && g.Warm() && next.Hold.IsZero() && g.WatchOf(a.ID.GroupKind()).Live:
		// It is about to be made for an approved file alone, as after a revert. The hub has not counted it, and that is no sign of a restore.
		if _, noted := g.Drops.Get(a.ID); !noted {
			g.Drops.Set(a.ID, state.Drop{By: next.Plan.Source, Set: next.SyncSets[0]})
		}
	}
	return next
}

// Weigh lets the rule ask how the copy came to have no item.
func (g *Gate) Weigh(a *state.Attempt, c *apply.Copy, e prune.Case) prune.Case {
	e.Explain = func(answer prune.Answer) (prune.Removal, error) {
		r, err := g.explain(a.ID, c)
		r.KindLost = g.removedSince(c.Source, a.Memory.Outlived) || answer.Gone && g.kindLost(c)
		return r, err
	}
	return e
}

func (g *Gate) explain(id inventory.ID, c *apply.Copy) (prune.Removal, error) {
	if r, known := g.removalOf(id, c); known {
		return r, nil
	}
	g.batching.Lock()
	defer g.batching.Unlock()
	if g.countedAt != g.Sweeps.Load() {
		g.uncounted = nil
	}
	if _, known := g.removalOf(id, c); !known && !g.uncounted.Has(id) {
		g.gather()
	}
	if g.uncounted.Has(id) {
		return prune.Removal{}, errUncounted
	}
	if r, known := g.removalOf(id, c); known {
		return r, nil
	}
	return prune.Removal{}, prune.ErrBehind
}

// removalOf is not known until the copy has its batch, if it needs one.
func (g *Gate) removalOf(id inventory.ID, c *apply.Copy) (r prune.Removal, known bool) {
	d, noted := g.DropOf(id)
	r, r.Data = d.Removal, prune.MayHoldData(id.GroupKind())
	if g.Rules.SawSourceGo(c) {
		return prune.Removal{Cause: prune.Requested}, noted || !g.needsUnwanted(id)
	}
	return r, noted && (r.Batch != nil || !r.Batched() && (r.Cause == prune.Requested || !g.Drops.Rewound.Load()))
}

// needsUnwanted reports whether a copy needs one that is unwanted too, and that has yet to be explained through it.
func (g *Gate) needsUnwanted(id inventory.ID) bool {
	o := g.Copy(id)
	return o != nil && slices.ContainsFunc(o.Needs, func(needed inventory.ID) bool { return g.Rendered(needed) == nil })
}

// survive notes that a source exists, whatever has become of its CRD. A plan alone may be from before that went.
func (g *Gate) survive(a *state.Attempt, source inventory.Source) {
	removed, _ := g.Sources.CRDRemovedAt.Get(source.GroupKind())
	if removed == a.Memory.Outlived {
		return
	}
	obj := g.Sources.Cached(source)
	listed := obj != nil && !errors.Is(g.Sources.SiteOf(obj.Key).Err, kube.ErrNotServed) // its watch need not be live yet
	if _, live := g.Sources.AnyVersion(source.GroupKind()); listed || live {
		a.Memory.Outlived = removed
	}
}

// removedSince reports whether a source's CRD has gone since the last time that the source outlived.
func (g *Gate) removedSince(source inventory.Source, outlived int64) bool {
	removed, _ := g.Sources.CRDRemovedAt.Get(source.GroupKind())
	return removed != outlived && state.OnHub(source) && source.Bundle == ""
}

// kindLost reports whether a missing source may have gone with a CRD that nobody saw go, or with its export's shards.
func (g *Gate) kindLost(c *apply.Copy) bool {
	if c.Source.Bundle != "" {
		return false
	}
	if !state.OnHub(c.Source) {
		// kcp lists no shard for an export without tenants, nor for one whose slice is being rebuilt.
		return !g.Rules.SawSourceGo(c) && slices.ContainsFunc(c.SyncSets, func(name string) bool {
			set, ok := g.Rules.Sets.Get(name)
			if ok {
				_, ok = g.Sources.Tenants.Shards.Get(set.Export())
			}
			return !ok
		})
	}
	created, ok := g.Sources.CRDCreatedAt.Get(c.Source.GroupKind())
	if seen, saw := g.Sources.SeenDeleted.Get(c.Source); saw {
		return created.After(seen.Created) // the event may arrive when the CRD has been made again
	}
	return ok && created.Unix() > c.Born && c.Born > 0
}
