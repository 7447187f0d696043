// Package loop runs a controller-runtime controller that is fed by tables instead of by sources.
package loop

import (
	"container/list"
	"context"
	"maps"
	"math/bits"
	"sync"
	"time"
	"unique"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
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
	// Flow names whose work a key is. The keys of a flow that has many waiting go behind all others,
	// unless its name is empty.
	Flow func(K) string
	// Pool, if set, has all of its workers but one.
	Pool *Pool
}

// Loop is a controller and its queue. Keys may be added before it runs.
type Loop[K comparable] interface {
	// Run reconciles keys until ctx, which is that of New, ends and the workers have returned.
	Run(ctx context.Context)
	// OnUse calls do, on a goroutine of its own, once a key has been added or the context of New has ended.
	OnUse(do func())
	// Add enqueues keys.
	Add(keys ...K)
	// AddAfter is Add with a delay. The loop stays busy meanwhile.
	AddAfter(key K, delay time.Duration)
	// AddBulk enqueues keys behind those that were added singly, so that a lone change overtakes them.
	AddBulk(keys ...K)
	// Postpone is AddBulk with a delay. The loop stays busy meanwhile.
	Postpone(key K, delay time.Duration)
	// Remind enqueues a key later. The loop counts as idle meanwhile.
	Remind(key K, delay time.Duration)
	// Poll is Remind after PollInterval, or after gap for each key of its flow that polls, if that is longer. Waiting so has a bounded cost.
	Poll(key K, gap time.Duration)
	// Busy reports whether one of a flow's keys of the class was added and has not been reconciled since.
	// A key that awaits a retry has been.
	Busy(flow string, class int) bool
	// Has is like Busy, for one key.
	Has(key K) bool
	// Idle reports whether no class is busy.
	Idle() bool
	// IdleFor reports whether no key of the flow keeps the loop busy.
	IdleFor(flow string) bool
	// Since returns when a key that is being reconciled was added. For a retry or a reminder that is now.
	Since(key K) time.Time
	// LongestWait returns how long ago the oldest of the keys that keep the loop busy was added.
	LongestWait() (longest time.Duration)
	// Done reports whether every key that was added before r has been reconciled since. Unlike Idle, it
	// comes true however much work is added later.
	Done(r Revision) bool
}

type loop[K comparable] struct {
	*dispatcher
	options   Options[K]
	reconcile func(context.Context, K) error

	mu      sync.Mutex
	pending map[unique.Handle[K]]*work
	// peak is the most keys that pending has had.
	peak    int
	classes map[flowClass]int
	flows   map[string]int
	// revisions has a stamp for each key that waits or is being reconciled, the oldest first.
	revisions list.List
	turns     int
	polls     polls[K]
}

// work is a key that was added, and whose reconcile has not ended.
type work struct {
	flow  string
	since time.Time
	begun bool
	// due and priority are the soonest and the highest with which it is in the queue.
	due      time.Time
	priority int
	// queued is the revision of its next reconcile, and running that of the present one.
	queued, running *list.Element
}

// flowClass is one flow's keys of one class.
type flowClass struct {
	flow  string
	class int
}

// fairShare is how many keys a flow may have waiting before they give way.
const fairShare = 16

// New returns a loop whose queue lives until ctx ends. A key whose reconcile fails is tried again,
// with a backoff that is short enough for the end of its cause to be noticed soon.
func New[K comparable](ctx context.Context, options Options[K], reconcile func(context.Context, K) error) Loop[K] {
	if options.Class == nil {
		options.Class = func(K) int { return 0 }
	}
	if options.Flow == nil {
		options.Flow = func(K) string { return "" }
	}
	l := &loop[K]{
		options: options, reconcile: reconcile,
		pending: map[unique.Handle[K]]*work{}, classes: map[flowClass]int{}, flows: map[string]int{},
	}
	l.dispatcher = newDispatcher(ctx, options.Name, options.Workers, options.Pool, l.process)
	return l
}

func (l *loop[K]) Add(keys ...K) { l.add(0, 0, keys) }

func (l *loop[K]) AddAfter(key K, delay time.Duration) { l.add(0, delay, []K{key}) }

func (l *loop[K]) AddBulk(keys ...K) { l.add(handler.LowPriority, 0, keys) }

func (l *loop[K]) Postpone(key K, delay time.Duration) { l.add(handler.LowPriority, delay, []K{key}) }

func (l *loop[K]) Remind(key K, delay time.Duration) {
	l.queue.add(priorityqueue.AddOpts{After: delay}, unique.Make(key))
}

func (l *loop[K]) Busy(flow string, class int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.classes[flowClass{flow, class}] > 0
}

func (l *loop[K]) Has(key K) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pending[unique.Make(key)] != nil
}

func (l *loop[K]) Idle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.pending) == 0
}

func (l *loop[K]) IdleFor(flow string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.flows[flow] == 0
}

func (l *loop[K]) Since(key K) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w, ok := l.pending[unique.Make(key)]; ok {
		return w.since
	}
	return time.Now()
}

func (l *loop[K]) LongestWait() (longest time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, w := range l.pending {
		longest = max(longest, now.Sub(w.since))
	}
	return longest
}

func (l *loop[K]) add(priority int, delay time.Duration, keys []K) {
	batches := map[int][]item{}
	for _, key := range keys {
		handle := unique.Make(key)
		if priority, news := l.note(handle, priority, delay); news {
			batches[priority] = append(batches[priority], handle)
		}
	}
	for priority, batch := range batches {
		l.queue.add(priorityqueue.AddOpts{After: delay, Priority: &priority}, batch...)
	}
}

// note marks a key as pending, and returns the priority that its flow leaves it. It is no news if the
// queue has it as urgently already, and telling the queue would wake two goroutines to find that out.
func (l *loop[K]) note(key unique.Handle[K], priority int, delay time.Duration) (fair int, news bool) {
	flow := l.options.Flow(key.Value())
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	w, ok := l.pending[key]
	if !ok {
		l.classes[flowClass{flow, l.options.Class(key.Value())}]++
		w = &work{flow: flow}
		l.pending[key] = w
		l.flows[flow]++
	}
	if waiting := l.flows[w.flow]; w.flow != "" && waiting > fairShare {
		priority = handler.LowPriority - bits.Len(uint(waiting))
	}
	if w.running != nil && delay > 0 { // work that is put off stays as old as it was
		if w.queued != nil {
			l.revisions.Remove(w.queued)
		}
		w.queued, w.running = w.running, nil
	} else if w.queued == nil {
		w.queued = l.revisions.PushBack(stamp[K]{Now(), key})
	}
	switch due := now.Add(delay); {
	case !ok || w.begun:
		w.begun, w.since, w.due, w.priority = false, now, due, priority
	case due.Before(w.due):
		w.due, w.priority = due, max(w.priority, priority)
	case priority > w.priority:
		w.priority = priority
	default:
		return priority, false
	}
	return priority, true
}

func (l *loop[K]) process(ctx context.Context, queued item) (reconcile.Result, error) {
	key := queued.(unique.Handle[K])
	l.mu.Lock()
	l.polls.end(key)
	if w, ok := l.pending[key]; ok {
		w.begun, w.running, w.queued = true, w.queued, nil
	}
	l.mu.Unlock()
	if oldest, ok := l.overdue(); ok {
		l.queue.add(priorityqueue.AddOpts{Priority: new(0)}, oldest)
	}
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		w, ok := l.pending[key]
		if ok && w.running != nil {
			l.revisions.Remove(w.running)
			w.running = nil
		}
		if ok && w.begun {
			l.forget(key)
			countDown(l.classes, flowClass{w.flow, l.options.Class(key.Value())})
			countDown(l.flows, w.flow)
		}
	}()
	return outcome(ctx, key.Value(), l.reconcile(ctx, key.Value()))
}

// forget makes pending anew once it is mostly empty, since a map never shrinks.
func (l *loop[K]) forget(key unique.Handle[K]) {
	l.peak = max(l.peak, len(l.pending))
	if delete(l.pending, key); len(l.pending) < l.peak/8 {
		l.pending, l.peak = maps.Collect(maps.All(l.pending)), 0
	}
}

func countDown[K comparable](counts map[K]int, key K) {
	if counts[key]--; counts[key] == 0 {
		delete(counts, key)
	}
}
