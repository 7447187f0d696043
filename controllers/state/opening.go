package state

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/inventory"
)

// opening is a Cluster's wait for something to judge its copies by. After a restart, every target's IDs would
// otherwise be queued at once, and each be looked at only to find that its kind is not listed yet.
type opening struct {
	mu     sync.RWMutex
	opened chan struct{}
}

// Outgrown reports whether a SyncSet has more planned here than its status counts. Until the target is open, that status stands, and may say Ready.
func (c *Cluster) Outgrown() bool {
	planned := map[string]sets.Set[inventory.ID]{}
	for _, p := range c.plans.Values() {
		for _, o := range p.On(c.Name) {
			if planned[o.Set.Name] == nil {
				planned[o.Set.Name] = sets.New[inventory.ID]()
			}
			planned[o.Set.Name].Insert(o.ID)
		}
	}
	for name, ids := range planned {
		if set := c.api.SyncSets.Get(name); set == nil || ids.Len() > int(CountsNamed(set.Status.Targets, c.Name).Total) {
			return true
		}
	}
	return false
}

// Open enqueues all that is planned for the target, and lets its workers begin. Only the first call counts.
func (c *Cluster) Open() {
	c.opening.mu.Lock()
	defer c.opening.mu.Unlock()
	if c.opening.ended() {
		return
	}
	for _, p := range c.plans.Values() {
		for _, o := range p.On(c.Name) {
			c.Queue.AddBulk(o.ID)
		}
	}
	close(c.opening.opened)
}

// IsOpen waits for an Open that is under way. So where it is false, Open will find every plan that is in the table by now.
func (c *Cluster) IsOpen() bool {
	c.opening.mu.RLock()
	defer c.opening.mu.RUnlock()
	return c.opening.ended()
}

// Opened is closed by Open.
func (c *Cluster) Opened() <-chan struct{} { return c.opening.opened }

func (o *opening) ended() bool {
	select {
	case <-o.opened:
		return true
	default:
		return false
	}
}
