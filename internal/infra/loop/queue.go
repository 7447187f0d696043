package loop

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// sleepAfter is how long a queue waits for more work.
const sleepAfter = 5 * time.Second

// item is the unique.Handle of a key. As a type parameter it would have the priority queue and the
// controller compiled again for each type of key, which adds megabytes to the program.
type item = any

// queue has a priority queue only while it has work. Each of those has five goroutines, a ticker for
// its metrics and maps that never shrink, and a hub has one for each of a thousand targets.
type queue struct {
	name    string
	ctx     context.Context //nolint:containedctx // it ends the wait for a key
	backoff workqueue.TypedRateLimiter[item]

	// used ends with the first key, or with ctx.
	used context.Context //nolint:containedctx // context.AfterFunc waits for it without a goroutine
	use  context.CancelFunc

	mu sync.Mutex
	// keys is nil while it sleeps, and awake is closed while it does not.
	keys  priorityqueue.PriorityQueue[item]
	awake chan struct{}
	// delayed are the keys that Len leaves out, and working counts those that workers have.
	delayed sets.Set[item]
	working int
	quiet   *time.Timer
}

func newQueue(ctx context.Context, name string) *queue {
	used, use := context.WithCancel(ctx)
	return &queue{
		name: name, ctx: ctx, used: used, use: use, awake: make(chan struct{}),
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[item](50*time.Millisecond, 20*time.Second),
	}
}

// current returns the priority queue, or else a channel that is closed once there is one.
func (q *queue) current() (priorityqueue.PriorityQueue[item], <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.keys, q.awake
}

func (q *queue) add(options priorityqueue.AddOpts, keys ...item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ctx.Err() != nil {
		return
	}
	if q.keys == nil {
		q.keys, q.delayed = priorityqueue.New(q.name, func(o *priorityqueue.Opts[item]) { o.RateLimiter = q.backoff }), sets.New[item]()
		close(q.awake)
		q.use()
	}
	if options.After > 0 || options.RateLimited {
		q.delayed.Insert(keys...)
	}
	q.keys.AddWithOpts(options, keys...)
}

// get waits for a key, or for the end of the context. It has one caller at a time.
func (q *queue) get() (key item, priority int, ok bool) {
	for q.ctx.Err() == nil {
		from, awake := q.current()
		if from == nil {
			select {
			case <-awake:
			case <-q.ctx.Done():
			}
			continue
		}
		// A priority queue that is shut down just then may have handed over a key all the same.
		if key, priority, _ = from.GetWithPriority(); key != nil && q.take(from, key, priority) {
			return key, priority, true
		}
	}
	return key, priority, false
}

// take reports whether a worker may keep a key that it has been handed.
func (q *queue) take(from priorityqueue.PriorityQueue[item], key item, priority int) bool {
	q.mu.Lock()
	stale := from != q.keys
	if !stale {
		q.working++
		q.delayed.Delete(key)
	}
	q.mu.Unlock()
	if stale { // it fell asleep just then
		q.add(priorityqueue.AddOpts{Priority: &priority}, key)
	}
	return !stale
}

func (q *queue) done(key item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.keys.Done(key)
	switch q.working--; {
	case q.working > 0:
	case q.quiet == nil:
		q.quiet = time.AfterFunc(sleepAfter, q.sleep)
	default:
		q.quiet.Reset(sleepAfter)
	}
}

func (q *queue) sleep() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.keys != nil && q.working == 0 && len(q.delayed) == 0 && q.keys.Len() == 0 {
		q.stop()
	}
}

func (q *queue) stop() {
	q.keys.ShutDown()
	q.keys, q.delayed, q.awake = nil, nil, make(chan struct{})
}

// interrupt wakes get with a nil key. A shutdown could leave the priority queue handing over a key for good.
func (q *queue) interrupt() {
	if from, _ := q.current(); from != nil {
		from.Add(nil)
	}
}

// close is for when the workers have returned.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.keys != nil {
		q.stop()
	}
}
