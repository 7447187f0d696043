package loop

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Throttle spaces out the writes for each key. A write after a quiet spell goes at once, and the gap
// doubles for as long as writes keep coming.
type Throttle[K comparable] struct {
	// Min and Max bound the gap.
	Min, Max time.Duration
	// Total, if set, bounds the writes for all keys together. They take turns in the order in which they asked.
	Total *rate.Limiter

	mu   sync.Mutex
	last map[K]write
	// sweepAt is the size at which quiet keys are next forgotten.
	sweepAt int
}

type write struct {
	at  time.Time
	gap time.Duration
	// turn is when Total lets the next one go, once that has been asked for.
	turn time.Time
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
			if !w.quiet(now) || now.Sub(w.turn) < t.Max {
				active[k] = w
			}
		}
		t.last, t.sweepAt = active, 2*len(active)+64
	}
	if t.Total != nil && last.turn.IsZero() {
		last.turn = now.Add(t.Total.ReserveN(now, 1).DelayFrom(now))
	}
	if last.turn.After(now) {
		t.last[key] = last
		return last.turn.Sub(now)
	}
	t.last[key] = write{at: now, gap: gap}
	return 0
}
