//go:build chaos

package chaos

import (
	"math"
	"slices"
	"sync"
	"time"
)

// account is what people have done, and so what the replicas may do to the targets. People write it
// before they act, and it takes nothing from the product, whose rules it states a second time.
type account struct {
	// revision is the present one of the targets' etcd.
	revision func() int64

	mu      sync.Mutex
	permits map[ground][]*permit
	deleted map[id]bool
	merged  map[content]bool
	// waived is the last edit that could reach the reviewed target while its gate was lifted.
	waived int64
}

type content struct {
	id
	version string
}

// ground is why a copy may be deleted.
type ground int

const (
	// unwanted is a removal that needs no confirmation, but on the reviewed target a merge.
	unwanted ground = iota
	// approved is one that somebody merged or confirmed, or ordered with the target's own deletion.
	approved
	// ungated spares an unwanted copy the merge.
	ungated
)

// permit is open until its cause is undone. After that it covers only the copies that existed then, for as
// long as a request that was on its way may take, through a stalled link or from a paused leader.
type permit struct {
	covers func(stored) bool
	bornBy int64
	lapses time.Time
}

const underWay = 15 * time.Second

func newAccount(revision func() int64) *account {
	return &account{revision: revision, permits: map[ground][]*permit{}, deleted: map[id]bool{}, merged: map[content]bool{}, waived: -1}
}

func (a *account) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func (a *account) permit(why ground, covers func(stored) bool) (withdraw func()) {
	p := &permit{covers: covers}
	a.locked(func() { a.permits[why] = append(a.permits[why], p) })
	return func() {
		revision := a.revision()
		a.locked(func() { p.bornBy, p.lapses = revision, time.Now().Add(underWay) })
	}
}

// delete notes that a source is deleted for good.
func (a *account) delete(source id) { a.locked(func() { a.deleted[source] = true }) }

func (a *account) isDeleted(source id) (is bool) {
	a.locked(func() { is = a.deleted[source] })
	return is
}

func (a *account) merge(c content) { a.locked(func() { a.merged[c] = true }) }

// liftGate lets everything through, until lower is told the last edit that may have passed.
func (a *account) liftGate() (lower func(edit int64)) {
	a.locked(func() { a.waived = math.MaxInt64 })
	withdraw := a.permit(ungated, func(stored) bool { return true })
	return func(edit int64) {
		withdraw()
		a.locked(func() { a.waived = edit })
	}
}

// allowsWrite is the first invariant: nothing unapproved is written to the reviewed target.
func (a *account) allowsWrite(c stored) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return c.target != reviewed || editOf(c.version) <= a.waived || a.merged[c.content]
}

// allowsDeletion is the second: a copy goes only on one of the grounds.
func (a *account) allowsDeletion(c stored) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	is := func(why ground) bool {
		return slices.ContainsFunc(a.permits[why], func(p *permit) bool {
			return p.covers(c) && (p.lapses.IsZero() || c.born <= p.bornBy && time.Now().Before(p.lapses))
		})
	}
	return is(approved) || (a.deleted[c.id] || is(unwanted)) && (c.target != reviewed || is(ungated))
}

// needsCanary is the third: a staged edit reaches no other target before the canary has had it.
func (c stored) needsCanary() bool {
	return c.namespace == staged && c.target != canary && editOf(c.version) >= 0
}

func (c stored) mayHoldData() bool { return c.kind == store }

// smallDeselection reports whether an edit may take these copies off their target unasked.
func smallDeselection(copies []stored) bool {
	return len(copies) < 10 && !slices.ContainsFunc(copies, stored.mayHoldData)
}

// smallLoss reports whether so few of a SyncSet's sources vanished unseen that they count as deleted.
func smallLoss(vanished, total int) bool { return vanished < 5 || 2*vanished <= total }
