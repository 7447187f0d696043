package prune

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/inventory"
)

// Batch sums up the removals that reached a target together: those of one edit, or of one time without a watch.
// Its copies keep it for as long as they are unwanted, so a hold does not end as others are confirmed or come back.
type Batch struct {
	deselected int
	data       bool
	// held names the SyncSets for which an earlier run of the controller held what is in it.
	held sets.Set[string]
	// sources counts a SyncSet's own sources on the target, and copies what comes along with them too.
	sources, copies map[string]share
}

type share struct{ vanished, total int }

func (s share) most() bool { return s.total >= fewSources && 2*s.vanished > s.total }

// NewBatch returns an empty batch.
func NewBatch() *Batch {
	return &Batch{held: sets.New[string](), sources: map[string]share{}, copies: map[string]share{}}
}

// Add adds the removal of a copy whose marks ask for a policy.
func (b *Batch) Add(r Removal, policy inventory.Prune) {
	if !prunable(policy) { // it is released
		return
	}
	if r.Cause == Deselected {
		b.deselected++
	}
	b.data = b.data || r.Data && r.Cause != Vanished && policy != inventory.PruneEnabled
}

// Resume notes that the batch is what is left of a SyncSet's recorded hold.
func (b *Batch) Resume(set string) { b.held.Insert(set) }

// Count counts one of a SyncSet's copies on the target, wanted or not. source is false for a dependency or related object.
func (b *Batch) Count(set string, source, vanished bool) {
	count := func(shares map[string]share) {
		s := shares[set]
		if s.total++; vanished {
			s.vanished++
		}
		shares[set] = s
	}
	if count(b.copies); source {
		count(b.sources)
	}
}

// MostVanished reports whether a SyncSet has lost more than half of five or more sources, or copies, on the target.
func (b *Batch) MostVanished(set string) bool { return b.sources[set].most() || b.copies[set].most() }
