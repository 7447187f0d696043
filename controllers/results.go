package controllers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// result is the copy reconciler's last word on one ID. It never changes.
type result struct {
	health  v1alpha1.Health
	message string
	// forTenant is what a tenant may read of the message, if anything.
	forTenant string
	// digest is the entry's. It is empty if there is none.
	digest   string
	syncSets []string
	sources  []inventory.Source
	// copy is nil if there is none.
	copy *observed
	// current is true if the copy carries the entry, and its own controller has seen it.
	current bool
	// pending is true while the lane cannot say yet.
	pending bool
	// blocked is true if it makes no progress until something on the target has gone.
	blocked bool
	// leftover is true for a copy without an entry, and latch is set while its removal awaits confirmation.
	leftover bool
	latch    *prune.Decision
	// uid is what confirms that removal.
	uid types.UID
	// unapproved is true under Review, unless the entry is the approved one.
	unapproved bool
	// undecided is true for a leftover whose source could not be asked for.
	undecided bool
	// awaits is the barrier that it waits at, if any, and clearance the state in which it found that.
	awaits    *barrier
	clearance *clearance
	// retained is true for a leftover that its coordinator keeps.
	retained bool
}

func (r *result) equal(other *result) bool {
	a, b := r.copy, other.copy
	return r.health == other.health && r.message == other.message && r.forTenant == other.forTenant &&
		r.digest == other.digest && r.current == other.current &&
		r.pending == other.pending && r.blocked == other.blocked && r.leftover == other.leftover && ptr.Equal(r.latch, other.latch) &&
		r.uid == other.uid && r.unapproved == other.unapproved && r.undecided == other.undecided &&
		ptr.Equal(r.awaits, other.awaits) && r.clearance == other.clearance && r.retained == other.retained &&
		slices.Equal(r.syncSets, other.syncSets) && slices.Equal(r.sources, other.sources) &&
		(a == b || a != nil && b != nil && a.UID == b.UID && a.Digest == b.Digest && a.status == b.status && a.truncated == b.truncated)
}

type flag int

const (
	pending flag = iota
	leftover
	latched
	problem
	unapproved
)

func (r *result) flags() (flags []flag) {
	for f, set := range []bool{
		pending:    r.pending,
		leftover:   r.leftover,
		unapproved: r.unapproved,
		latched:    r.latch != nil,
		problem:    r.health != v1alpha1.Healthy && r.health != v1alpha1.Progressing || r.blocked || r.leftover && !r.pending,
	} {
		if set {
			flags = append(flags, flag(f))
		}
	}
	return flags
}

// results has a lane's results, with running sums, so that nothing walks them per event.
type results struct {
	rows      *table.Table[inventory.ID, *result]
	resultsOf *table.Index[schema.GroupKind, inventory.ID]
	flagged   *table.Index[flag, inventory.ID]
	awaiting  *table.Index[barrier, inventory.ID]

	mu     sync.Mutex
	total  v1alpha1.Counts
	bySet  map[string]v1alpha1.Counts
	digest [sha256.Size]byte
}

func newResults() *results {
	r := &results{rows: table.New[inventory.ID]((*result).equal), bySet: map[string]v1alpha1.Counts{}}
	r.resultsOf = table.NewIndex(r.rows, func(id inventory.ID, _ *result) []schema.GroupKind { return []schema.GroupKind{id.GroupKind()} })
	r.awaiting = table.NewIndex(r.rows, func(_ inventory.ID, row *result) []barrier {
		if row.awaits == nil {
			return nil
		}
		return []barrier{*row.awaits}
	})
	r.flagged = table.NewIndex(r.rows, func(_ inventory.ID, row *result) []flag { return row.flags() })
	r.rows.Subscribe(context.Background(), func(c table.Change[inventory.ID, *result]) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if c.Had {
			r.count(c.Old, -1)
		}
		if c.Has {
			r.count(c.New, 1)
		}
	})
	return r
}

func (r *results) count(row *result, n int32) {
	*counter(&r.total, row.health) += n
	r.total.Total += n
	for _, name := range row.syncSets {
		counts := r.bySet[name]
		*counter(&counts, row.health) += n
		counts.Total += n
		if r.bySet[name] = counts; counts.Total == 0 {
			delete(r.bySet, name)
		}
	}
	if row.digest != "" {
		// An entry's digest covers its name, so no two cancel each other.
		sum := sha256.Sum256([]byte(row.digest))
		subtle.XORBytes(r.digest[:], r.digest[:], sum[:])
	}
}

func (r *results) countsOf(set string) v1alpha1.Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bySet[set]
}

func (r *results) sums() (total v1alpha1.Counts, bySet []v1alpha1.NamedCounts, digest string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, counts := range r.bySet {
		bySet = append(bySet, v1alpha1.NamedCounts{Name: name, Counts: counts})
	}
	slices.SortFunc(bySet, byName)
	return r.total, bySet, hex.EncodeToString(r.digest[:16])
}

type row struct {
	id inventory.ID
	*result
}

// list returns the flagged results in a stable order, the worst first.
func (r *results) list(f flag) []row {
	var rows []row
	for _, id := range r.flagged.Keys(f) {
		if result, ok := r.rows.Get(id); ok && slices.Contains(result.flags(), f) { // it may have changed since
			rows = append(rows, row{id, result})
		}
	}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(b.health.Severity(), a.health.Severity()), a.id.Compare(b.id))
	})
	return rows
}
