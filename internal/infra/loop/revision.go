package loop

import "sync/atomic"

// Revision orders the work of all loops by when it was added. The zero value is before all.
type Revision uint64

var clock atomic.Uint64

// Now returns a revision that is later than all work so far.
func Now() Revision { return Revision(clock.Add(1)) }

// Done reports whether every key that was added before r has been reconciled since. Unlike Idle, it
// comes true however much work is added later.
func (l *Loop[K]) Done(r Revision) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	oldest := l.revisions.Front()
	return oldest == nil || oldest.Value.(Revision) > r
}
