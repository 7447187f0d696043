package state

import "sync"

// opening is a Cluster's wait for something to judge its copies by. After a restart, every target's IDs would
// otherwise be queued at once, and each be looked at only to find that its kind is not listed yet.
type opening struct {
	mu     sync.RWMutex
	opened chan struct{}
}

// Resumes reports whether an earlier process has recorded this cluster. The stored counts then speak for it until it is open.
// Any other must open at once, since only its results can tell that it lacks its copies.
func (c *Cluster) Resumes() bool {
	obj, recorded := c.api.SyncTargets.Get(c.Name), c.Inventory().Status.ClusterID
	return obj != nil && recorded != "" && recorded == obj.Status.ClusterID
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
