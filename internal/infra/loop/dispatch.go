package loop

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// dispatcher hands the keys of one loop's queue to workers.
type dispatcher struct {
	queue   *queue
	pool    *Pool
	process func(context.Context, item) (reconcile.Result, error)
	logger  logr.Logger
	// working has a token for each task.
	working chan struct{}
	// running has a token that keeps the queue from being shut down while it has workers.
	running chan struct{}
}

func newDispatcher(ctx context.Context, name string, workers int, pool *Pool, process func(context.Context, item) (reconcile.Result, error)) *dispatcher {
	d := &dispatcher{
		queue: newQueue(ctx, name), pool: pool, process: process, logger: log.FromContext(ctx).WithValues("controller", name),
		working: make(chan struct{}, max(workers, 1)), running: make(chan struct{}, 1),
	}
	context.AfterFunc(ctx, func() {
		d.queue.interrupt()
		d.running <- struct{}{}
		defer func() { <-d.running }()
		d.queue.close()
	})
	return d
}

func (d *dispatcher) OnUse(do func()) { context.AfterFunc(d.queue.used, do) }

func (d *dispatcher) Run(ctx context.Context) {
	if <-d.queue.used.Done(); ctx.Err() != nil { // an unused loop has no workers
		return
	}
	d.running <- struct{}{}
	defer func() { <-d.running }()
	own, workers, run := make(chan task), cap(d.working), task.run
	var shared chan task
	if pool := d.pool; pool != nil {
		pool.grow(d.queue.name, workers-1)
		shared, workers, run = pool.tasks, 1, task.runApart
	}
	var serving sync.WaitGroup
	serving.Go(func() { serve(ctx, d.queue.name, workers, own, run) })
	d.dispatch(ctx, own, shared)
	for range cap(d.working) - 1 { // some may be in the pool
		d.working <- struct{}{}
	}
	serving.Wait()
}

// dispatch hands out the keys until ctx ends, and then has one token. It takes one key at a time from the queue, so a lone change finds at most one ahead of it.
func (d *dispatcher) dispatch(ctx context.Context, own, shared chan<- task) {
	for {
		d.working <- struct{}{}
		key, priority, ok := d.queue.get()
		if !ok {
			return
		}
		select {
		case own <- task{d, key, priority}:
		case shared <- task{d, key, priority}:
		case <-ctx.Done():
			return
		}
	}
}
