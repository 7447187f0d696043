package controllers

import (
	"context"
	"time"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
)

// listsPatience bounds how long the first list of one kind keeps a target's other kinds waiting.
const listsPatience = 5 * time.Second

// begin lets the targets work. Those whose stored counts still hold wait for their lists.
func (h *hub) begin() {
	h.progress.Start()
	for _, c := range h.clusters.Values() {
		if c.Outgrown() {
			c.Open()
		}
	}
	close(h.started)
}

// openWhenListed opens a target once each of its kinds is listed or has failed, or else listsPatience after the first.
func openWhenListed(ctx context.Context, c *state.Cluster) {
	c.Copies.States.Subscribe(ctx, func(change table.Change[watch.Query, watch.State]) {
		switch {
		case change.New.Starting(), c.IsOpen():
		case c.Copies.Started():
			c.Open()
		default:
			time.AfterFunc(listsPatience, c.Open)
		}
	})
}

// runner is a loop with any kind of key.
type runner interface {
	OnUse(func())
	Run(context.Context)
}

// startOnUse runs a target's loops once it is open and every source has been planned. Most never get a key, and have no goroutine until then.
func (h *hub) startOnUse(ctx context.Context, c *state.Cluster, loops ...runner) {
	h.running.Add(len(loops))
	for _, l := range loops {
		l.OnUse(func() {
			defer h.running.Done()
			for _, ready := range []<-chan struct{}{h.started, c.Opened()} {
				select {
				case <-ready:
				case <-ctx.Done():
					return
				}
			}
			l.Run(ctx)
		})
	}
}
