package loop

import (
	"fmt"
	"runtime/debug"
)

// Slots has room for as many reconciles as it has capacity. Beside those, each loop may always run one, so that stalled loops stop no other.
type Slots chan struct{}

// rationed is a queue that hands out a key only with a slot. One worker at a time waits for both, so that
// a lone change finds at most one key ahead of it, and the other workers wait with next to nothing on their stacks.
type rationed[K comparable] struct {
	*queue[K]
	shared, own Slots
	// turn is held by the worker that waits, and borrowed has one token for each shared slot in use.
	turn, borrowed Slots
}

func ration[K comparable](q *queue[K], shared Slots) rationed[K] {
	return rationed[K]{q, shared, make(Slots, 1), make(Slots, 1), make(Slots, cap(shared))}
}

func (r rationed[K]) GetWithPriority() (key K, priority int, shutdown bool) {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	if key, priority, shutdown = r.queue.GetWithPriority(); shutdown {
		return key, priority, true
	}
	select {
	case r.own <- struct{}{}: // it comes free when a reconcile ends, which the loop's context brings about
	case r.shared <- struct{}{}:
		r.borrowed <- struct{}{}
	}
	return key, priority, false
}

func (r rationed[K]) Done(key K) {
	r.queue.Done(key)
	select {
	case <-r.borrowed:
		<-r.shared
	default:
		<-r.own
	}
}

// apart calls do on a stack of its own. Loops with slots have thousands of workers that mostly
// wait, and each would keep the stack that one reconcile has grown.
func apart(do func() error) (err error) {
	panicked := make(chan string)
	go func() {
		defer close(panicked)
		defer func() {
			if cause := recover(); cause != nil {
				panicked <- fmt.Sprintf("%v\n%s", cause, debug.Stack())
			}
		}()
		err = do()
	}()
	if cause, ok := <-panicked; ok {
		panic(cause) // for the controller to count and retry
	}
	return err
}
