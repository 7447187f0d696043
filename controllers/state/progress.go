package state

import (
	"sync"
	"sync/atomic"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// Progress tells whether planning has caught up with what the hub has said. A decision waits only for the work
// that is older than itself, so a flood of sources cannot keep it waiting.
//
// An edit of a SyncSet, a SyncTarget or a Namespace concerns many plans at once, and must be judged whole.
// Every decision therefore waits for the last such edit too.
type Progress struct {
	// Compiled reports whether the rules and the watches reflect the hub's own objects.
	Compiled func() bool
	// Planning and Placing are the queues of the planner and of the choices.
	Planning loop.Loop[inventory.Source]
	Placing  loop.Loop[plan.Group]

	editing atomic.Int64
	edited  atomic.Uint64
	started atomic.Bool
}

// Checkpoint is what one decision waits for. The zero value waits for all work so far.
type Checkpoint struct {
	edited, at loop.Revision
	passed     int
}

// Edit announces a change that concerns many plans. Call done once they are all enqueued.
func (p *Progress) Edit() (done func()) {
	p.editing.Add(1)
	return func() {
		p.edited.Store(uint64(loop.Now()))
		p.editing.Add(-1)
	}
}

// Planned reports whether the plans reflect all that the hub had said when c was first used.
func (p *Progress) Planned(c *Checkpoint) bool {
	return p.pass(c, p.Planning.Done, p.Planning.Done) // a plan can ask for another
}

// PlannedOf returns Planned for a decision about one SyncSet, which need not wait for tenants that it does not read.
func (p *Progress) PlannedOf(rules *Rules, set string) func(*Checkpoint) bool {
	return func(c *Checkpoint) bool { return p.Planned(c) || rules.NeedsNoTenant(set) && p.PlannedOfHub(c) }
}

// PlannedOfHub is Planned for a decision about the hub's own sources.
func (p *Progress) PlannedOfHub(c *Checkpoint) bool {
	hubIdle := func(loop.Revision) bool { return p.Planning.IdleFor("") }
	return p.Planned(c) || p.pass(&Checkpoint{}, hubIdle, hubIdle)
}

// Placed is like Planned, and also waits for the choices that follow from those plans.
func (p *Progress) Placed(c *Checkpoint) bool {
	return p.pass(c, p.Planning.Done, p.Planning.Done, p.Placing.Done, p.Planning.Done)
}

// pass follows the work from queue to queue. What one queue hands on is in the next before its key is done.
func (p *Progress) pass(c *Checkpoint, queues ...func(loop.Revision) bool) bool {
	edited, calm := p.calm()
	if !calm {
		return false
	}
	if c.at == 0 || c.edited != edited {
		*c = Checkpoint{edited: edited, at: loop.Now()}
	}
	for ; c.passed < len(queues); c.passed++ {
		if !queues[c.passed](c.at) {
			return false
		}
		if again, calm := p.calm(); !calm || again != edited {
			return false
		}
		c.at = loop.Now()
	}
	return true
}

func (p *Progress) calm() (edited loop.Revision, calm bool) {
	calm = p.Compiled() && p.editing.Load() == 0
	return loop.Revision(p.edited.Load()), calm
}

// PlannedFor reports whether one workspace's plans reflect all that it has said so far.
func (p *Progress) PlannedFor(workspace string) bool {
	return p.Compiled() && p.Planning.IdleFor(workspace) && p.Compiled() && p.Planning.IdleFor(workspace)
}

// Start notes that every source has been planned once.
func (p *Progress) Start() { p.started.Store(true) }

// Started reports whether Start has been called. Nothing is written to a target before.
func (p *Progress) Started() bool { return p.started.Load() }

// Checkpoints keeps one checkpoint for each key of a reconciler, for as long as that waits.
type Checkpoints[K comparable] struct {
	mu      sync.Mutex
	waiting map[K]Checkpoint
}

// Reached calls a method of Progress with the key's checkpoint.
func (c *Checkpoints[K]) Reached(key K, reached func(*Checkpoint) bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	checkpoint := c.waiting[key]
	if reached(&checkpoint) {
		delete(c.waiting, key)
		return true
	}
	if c.waiting == nil {
		c.waiting = map[K]Checkpoint{}
	}
	c.waiting[key] = checkpoint
	return false
}

// Forget is for a key that has stopped waiting.
func (c *Checkpoints[K]) Forget(key K) { c.Reached(key, func(*Checkpoint) bool { return true }) }
