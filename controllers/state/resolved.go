package state

import (
	"slices"
	"sync"

	"syncset.dev/syncset/internal/core/plan"
)

// Crowd is the number of plans from which their item is worth keeping, and a look at it worth putting off. Each of their sources asks for it.
const Crowd = 16

// question is what an item is weighed for. If taken is true, only the workspace's plans count.
type question struct {
	plan.Place
	taken     bool
	workspace string
}

// resolved has the items of the IDs that a crowd of plans share, until any plan changes.
type resolved struct {
	mu    sync.Mutex
	items map[question]*plan.Item
	epoch int
}

// forget must be called under the lock of the plans' table, so that nobody finds a new plan and then an old item.
func (r *resolved) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = nil
	r.epoch++
}

// get returns an item of the caller's own, and weighs it if it is not known.
func (r *resolved) get(q question, weigh func() *plan.Item) *plan.Item {
	r.mu.Lock()
	item, known := r.items[q]
	epoch := r.epoch
	r.mu.Unlock()
	if !known {
		item = weigh()
		r.mu.Lock()
		if r.epoch == epoch {
			if r.items == nil {
				r.items = map[question]*plan.Item{}
			}
			r.items[q] = item
		}
		r.mu.Unlock()
	}
	if item == nil {
		return nil
	}
	own := *item
	own.SyncSets, own.Sources = slices.Clip(own.SyncSets), slices.Clip(own.Sources)
	return &own
}

func (p *Plans) resolve(q question) *plan.Item {
	if p.ByID.Len(q.ID) < Crowd {
		return p.weigh(q)
	}
	return p.resolved.get(q, func() *plan.Item { return p.weigh(q) })
}

func (p *Plans) weigh(q question) *plan.Item {
	sources := p.ByID.Keys(q.ID)
	plans := make([]*plan.Plan, 0, len(sources))
	for _, source := range sources {
		if found, ok := p.Get(source); ok && (!q.taken || source.Workspace == q.workspace) {
			plans = append(plans, found)
		}
	}
	return plan.Resolve(plans, q.Target, q.ID)
}
