package loop

import (
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// dozing hands over a key as it is shut down, as controller-runtime's does if that happens before the worker is scheduled.
type dozing struct {
	priorityqueue.PriorityQueue[item]
	sleep func()
}

func (d *dozing) GetWithPriority() (key item, priority int, shutdown bool) {
	key, priority, _ = d.PriorityQueue.GetWithPriority()
	d.sleep()
	return key, priority, d.ShuttingDown()
}

func TestKeyThatIsHandedOverAsTheQueueFallsAsleepIsKept(t *testing.T) {
	q := newQueue(t.Context(), "test")
	defer q.close()
	q.add(priorityqueue.AddOpts{Priority: new(7)}, "a")
	first := &dozing{q.keys, func() {
		q.sleep()
		q.add(priorityqueue.AddOpts{After: time.Minute}, "b") // so that the test ends if the key is lost
	}}
	q.keys = first

	key, priority, ok := q.get()

	if key != "a" || priority != 7 || !ok || !first.ShuttingDown() {
		t.Errorf("got %q with priority %d and ok %v, from a queue that slept: %v", key, priority, ok, first.ShuttingDown())
	}
}
