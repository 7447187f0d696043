package watch

import (
	"context"
	"sync"
	"time"
)

const (
	// turnsPerPool leaves the other Turns to other pools, however many watches one has.
	turnsPerPool = 4
	// longestTurn bounds how long a list that stalls keeps another waiting.
	longestTurn = 10 * time.Second
)

// Turns has room for as many lists as it has capacity. A list takes megabytes until it has been read,
// and after a restart every watch of every target would read one at once.
type Turns chan struct{}

// take waits for a turn. It returns at once if ctx ends, since the list then fails anyway.
func (t Turns) take(ctx context.Context) (release func()) {
	select {
	case t <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	leave := sync.OnceFunc(func() { <-t })
	overdue := time.AfterFunc(longestTurn, leave)
	return func() {
		overdue.Stop()
		leave()
	}
}
