package controllers

import "time"

// waitReason is what a copy waits for.
type waitReason int

const (
	// toKnow is the wait for plans and watches.
	toKnow waitReason = iota
	// toCreate and toDelete are the waits for the copy's turn.
	toCreate
	toDelete
	// toEmpty is a namespace's wait for its contents to go.
	toEmpty
)

// waits has the start of each wait in nanoseconds, or zero.
type waits [toEmpty + 1]int64

// lasted starts a wait if need be, and returns its length so far.
func (w *waits) lasted(reason waitReason, now time.Time) time.Duration {
	if w[reason] == 0 {
		w[reason] = now.UnixNano()
	}
	return time.Duration(now.UnixNano() - w[reason])
}

// known ends the wait to know. Nothing else could happen meanwhile, so it uses up no other wait.
func (w *waits) known(now time.Time) {
	pause := w.lasted(toKnow, now)
	w[toKnow] = 0
	for reason, since := range w {
		if since != 0 {
			w[reason] += int64(pause)
		}
	}
}

// wanted ends the waits that do not concern a copy with an entry.
func (w *waits) wanted(exists bool) {
	if w[toDelete], w[toEmpty] = 0, 0; exists {
		w[toCreate] = 0
	}
}
