// Package loop runs a controller-runtime controller that is fed by tables instead of by sources.
package loop

import (
	"context"
	"math/bits"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Options configure a Loop.
type Options[K comparable] struct {
	// Name labels the controller's logs and metrics.
	Name string
	// Workers is the number of keys that are reconciled at once. The default is one.
	Workers int
	// Class groups keys for Busy. By default all are of class 0.
	Class func(K) int
	// Flow names whose work a key is. The keys of a flow that has many waiting go behind all others.
	Flow func(K) string
}

// Loop is a controller and its queue. Keys may be added before it runs.
type Loop[K comparable] struct {
	options   Options[K]
	reconcile func(context.Context, K) error
	queue     priorityqueue.PriorityQueue[K]

	mu      sync.Mutex
	pending map[K]work
	classes map[int]int
	flows   map[string]int
}

// work is a key that was added, and whose reconcile has not ended.
type work struct {
	flow  string
	since time.Time
	begun bool
}

// fairShare is how many keys a flow may have waiting before they give way.
const fairShare = 16

// New returns a loop whose queue lives until ctx ends. A key whose reconcile fails is tried again,
// with a backoff that is short enough for a mended cause to be noticed soon.
func New[K comparable](ctx context.Context, options Options[K], reconcile func(context.Context, K) error) *Loop[K] {
	if options.Class == nil {
		options.Class = func(K) int { return 0 }
	}
	queue := priorityqueue.New(options.Name, func(o *priorityqueue.Opts[K]) {
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[K](50*time.Millisecond, 20*time.Second)
	})
	context.AfterFunc(ctx, queue.ShutDown)
	return &Loop[K]{options: options, reconcile: reconcile, queue: queue, pending: map[K]work{}, classes: map[int]int{}, flows: map[string]int{}}
}

// lent is a queue that its controller may not shut down, since doing that twice panics.
type lent[K comparable] struct {
	priorityqueue.PriorityQueue[K]
}

func (lent[K]) ShutDown() {}

// Run reconciles keys until ctx, which is that of New, ends and the workers have returned.
func (l *Loop[K]) Run(ctx context.Context) {
	logger := log.FromContext(ctx).WithValues("controller", l.options.Name)
	c, err := controller.NewTypedUnmanaged(l.options.Name, controller.TypedOptions[K]{
		SkipNameValidation:      ptr.To(true),
		MaxConcurrentReconciles: l.options.Workers,
		ReconciliationTimeout:   2 * time.Minute,
		LogConstructor: func(key *K) logr.Logger {
			if key == nil {
				return logger.V(2) // starting and stopping
			}
			return logger
		},
		Reconciler: reconcile.TypedFunc[K](l.process),
		NewQueue: func(string, workqueue.TypedRateLimiter[K]) workqueue.TypedRateLimitingInterface[K] {
			return lent[K]{l.queue}
		},
	})
	if err == nil {
		err = c.Start(ctx)
	}
	if err != nil {
		logger.Error(err, "Cannot run controller")
	}
}

// Add enqueues keys.
func (l *Loop[K]) Add(keys ...K) { l.add(priorityqueue.AddOpts{}, keys) }

// AddBulk enqueues keys behind those that were added singly, so that a lone change overtakes them.
func (l *Loop[K]) AddBulk(keys ...K) {
	l.add(priorityqueue.AddOpts{Priority: ptr.To(handler.LowPriority)}, keys)
}

// Postpone enqueues a key whose work cannot be done quite yet. The loop stays busy meanwhile.
func (l *Loop[K]) Postpone(key K, delay time.Duration) {
	l.add(priorityqueue.AddOpts{After: delay, Priority: ptr.To(handler.LowPriority)}, []K{key})
}

// Remind enqueues a key later. The loop counts as idle meanwhile.
func (l *Loop[K]) Remind(key K, delay time.Duration) {
	l.queue.AddAfter(key, delay)
}

// Busy reports whether a key of the class was added and has not been reconciled since.
// A key that awaits a retry has been.
func (l *Loop[K]) Busy(class int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.classes[class] > 0
}

// Idle reports whether no class is busy.
func (l *Loop[K]) Idle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.pending) == 0
}

// Since returns when a key that is being reconciled was added. For a retry or a reminder that is now.
func (l *Loop[K]) Since(key K) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w, ok := l.pending[key]; ok {
		return w.since
	}
	return time.Now()
}

// LongestWait returns how long ago the oldest of the keys that keep the loop busy was added.
func (l *Loop[K]) LongestWait() (longest time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, w := range l.pending {
		longest = max(longest, now.Sub(w.since))
	}
	return longest
}

func (l *Loop[K]) add(options priorityqueue.AddOpts, keys []K) {
	var fair []K
	for _, key := range keys {
		if waiting := l.note(key); waiting > fairShare {
			l.queue.AddWithOpts(priorityqueue.AddOpts{After: options.After, Priority: ptr.To(handler.LowPriority - bits.Len(uint(waiting)))}, key)
		} else {
			fair = append(fair, key)
		}
	}
	if len(fair) > 0 {
		l.queue.AddWithOpts(options, fair...)
	}
}

// note marks a key as pending, and returns how many are in its flow.
func (l *Loop[K]) note(key K) int {
	var flow string
	if l.options.Flow != nil {
		flow = l.options.Flow(key)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	w, ok := l.pending[key]
	if !ok {
		l.classes[l.options.Class(key)]++
		if w.flow = flow; flow != "" {
			l.flows[flow]++
		}
	}
	if !ok || w.begun {
		w.since, w.begun = time.Now(), false
	}
	l.pending[key] = w
	return l.flows[w.flow]
}

func (l *Loop[K]) process(ctx context.Context, key K) (reconcile.Result, error) {
	l.mu.Lock()
	if w, ok := l.pending[key]; ok {
		w.begun = true
		l.pending[key] = w
	}
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if w := l.pending[key]; w.begun {
			delete(l.pending, key)
			l.classes[l.options.Class(key)]--
			if l.flows[w.flow]--; l.flows[w.flow] <= 0 {
				delete(l.flows, w.flow)
			}
		}
	}()
	return outcome(ctx, key, l.reconcile(ctx, key))
}
