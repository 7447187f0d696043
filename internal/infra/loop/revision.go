package loop

import (
	"sync/atomic"
	"time"
	"unique"
)

// Revision orders the work of all loops by when it was added. The zero value is before all.
type Revision uint64

// stamp is the revision of one key's work.
type stamp[K comparable] struct {
	Revision
	key unique.Handle[K]
}

var clock atomic.Uint64

// Now returns a revision that is later than all work so far.
func Now() Revision { return Revision(clock.Add(1)) }

func (l *loop[K]) Done(r Revision) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	oldest := l.revisions.Front()
	return oldest == nil || oldest.Value.(stamp[K]).Revision > r
}

const (
	// Every oldestTurn-th reconcile lets the oldest key catch up, if that has been due for overdueAfter.
	oldestTurn   = 4
	overdueAfter = 250 * time.Millisecond
	// maxSkipped bounds the search for it among keys that are running or postponed.
	maxSkipped = 64
)

// overdue picks a key to be queued as a lone one. By priority alone, a flood that outruns the workers
// would keep the keys behind it waiting for good, and with them all who wait for Done.
func (l *loop[K]) overdue() (key unique.Handle[K], ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.turns++; l.turns%oldestTurn != 0 {
		return key, false
	}
	for e, skipped := l.revisions.Front(), 0; e != nil && skipped < maxSkipped; e, skipped = e.Next(), skipped+1 {
		oldest := e.Value.(stamp[K]).key
		if w := l.pending[oldest]; e == w.queued && w.priority < 0 && time.Since(w.due) >= overdueAfter {
			w.priority = 0
			return oldest, true
		}
	}
	return key, false
}
