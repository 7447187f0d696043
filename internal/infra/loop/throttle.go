package loop

import (
	"sync"
	"time"
)

// Throttle spaces out the writes for each key. A write after a quiet spell goes at once, and the gap
// doubles for as long as writes keep coming.
type Throttle[K comparable] struct {
	// Min and Max bound the gap.
	Min, Max time.Duration

	mu   sync.Mutex
	last map[K]write
	// sweepAt is the size at which quiet keys are next forgotten.
	sweepAt int
}

type write struct {
	at  time.Time
	gap time.Duration
}

func (w write) quiet(now time.Time) bool { return now.Sub(w.at) > 2*w.gap }

// Take returns how long a write for key must wait. If that is zero, it counts the write as made.
func (t *Throttle[K]) Take(key K, now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	last, gap := t.last[key], t.Min
	if !last.quiet(now) {
		if wait := last.at.Add(last.gap).Sub(now); wait > 0 {
			return wait
		}
		gap = min(2*last.gap, t.Max)
	}
	if len(t.last) >= t.sweepAt {
		active := map[K]write{}
		for k, w := range t.last {
			if !w.quiet(now) {
				active[k] = w
			}
		}
		t.last, t.sweepAt = active, 2*len(active)+64
	}
	t.last[key] = write{at: now, gap: gap}
	return 0
}
