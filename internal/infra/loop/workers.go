package loop

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// task is a key that has left its loop's queue.
type task struct {
	loop     *dispatcher
	key      item
	priority int
}

// inbox is the queue of a controller, which may so work for several loops. What becomes of a task goes to its loop's queue.
type inbox struct {
	// PriorityQueue is nil. A controller calls only the methods below.
	priorityqueue.PriorityQueue[task]
	tasks  <-chan task
	closed <-chan struct{}
}

func (i inbox) GetWithPriority() (t task, priority int, shutdown bool) {
	select {
	case t = <-i.tasks:
		return t, t.priority, false
	case <-i.closed:
		return t, 0, true
	}
}

func (inbox) AddWithOpts(options priorityqueue.AddOpts, tasks ...task) {
	for _, t := range tasks {
		t.loop.queue.add(options, t.key)
	}
}

func (inbox) Forget(t task) { t.loop.queue.backoff.Forget(t.key) }

func (inbox) Done(t task) {
	t.loop.queue.done(t.key)
	<-t.loop.working
}

func (inbox) ShutDown() {}

// serve has workers reconcile tasks until ctx ends.
func serve(ctx context.Context, name string, workers int, tasks <-chan task, do func(task, context.Context) (reconcile.Result, error)) {
	logger := log.FromContext(ctx).WithValues("controller", name)
	c, err := controller.NewTypedUnmanaged(name, controller.TypedOptions[task]{
		SkipNameValidation:      new(true),
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   2 * time.Minute,
		LogConstructor: func(t *task) logr.Logger {
			if t == nil {
				return logger.V(2) // starting and stopping
			}
			return t.loop.logger
		},
		Reconciler: reconcile.TypedFunc[task](func(ctx context.Context, t task) (reconcile.Result, error) { return do(t, ctx) }),
		NewQueue: func(string, workqueue.TypedRateLimiter[task]) workqueue.TypedRateLimitingInterface[task] {
			return inbox{tasks: tasks, closed: ctx.Done()}
		},
	})
	if err == nil {
		err = c.Start(ctx)
	}
	if err != nil {
		logger.Error(err, "Cannot run controller")
	}
}

// Pool has the workers that several loops share. Each of those keeps one of its own, so that stalled loops stop no other.
type Pool struct {
	ctx   context.Context //nolint:containedctx // bounds the workers that loops bring later
	tasks chan task

	mu     sync.Mutex
	vacant int
}

// NewPool returns a pool that grows to size as loops begin to run. ctx must outlast theirs.
func NewPool(ctx context.Context, size int) *Pool {
	return &Pool{ctx: ctx, tasks: make(chan task), vacant: size}
}

// grow starts as many of the workers as there is room for.
func (p *Pool) grow(name string, workers int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if workers = min(workers, p.vacant); workers == 0 {
		return
	}
	p.vacant -= workers
	go serve(p.ctx, name, workers, p.tasks, task.runInPool)
}

func (t task) run(ctx context.Context) (reconcile.Result, error) {
	return t.loop.process(ctx, t.key)
}

// runInPool is run that also ends with the loop's context.
func (t task) runInPool(ctx context.Context) (reconcile.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.loop.queue.ctx, cancel)()
	if t.loop.queue.ctx.Err() != nil { // AfterFunc would tell only a moment later
		cancel()
	}
	return t.run(ctx)
}

// runApart is run on a stack of its own. A thousand loops' own workers mostly wait, and each would keep the stack that one reconcile has grown.
func (t task) runApart(ctx context.Context) (result reconcile.Result, err error) {
	panicked := make(chan string)
	go func() {
		defer close(panicked)
		defer func() {
			if cause := recover(); cause != nil {
				panicked <- fmt.Sprintf("%v\n%s", cause, debug.Stack())
			}
		}()
		result, err = t.run(ctx)
	}()
	if cause, ok := <-panicked; ok {
		panic(cause) // for the controller to count and retry
	}
	return result, err
}
