package rollout

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

const (
	// minSoak is how long a group must at least be unchanged and healthy before a change goes on. Without it, the
	// first object of one `kubectl apply` could pass before the last has broken anything.
	minSoak = 2 * time.Second
	// A step is polled less often the longer it stays as it is, so that a stuck one costs little.
	minPoll, maxPoll = 200 * time.Millisecond, 10 * time.Second
)

// Judge opens and closes the steps, by the results on the targets. Its queue needs one worker, since each rollout has one writer.
type Judge struct {
	API      *state.API
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Steps    state.Steps
	Progress *state.Progress
	Events   state.Events
	Queue    loop.Loop[state.RolloutStep]
	Now      func() time.Time
	// Key returns the hub's key for the digests of Secrets.
	Key func() ([]byte, error)

	waiting state.Checkpoints[state.RolloutStep]
	// asked lets one copy's worker judge a move for all.
	asked sync.Mutex
}

// Reconcile watches over a move for as long as some copy waits for it, and over a group's rollout until that is complete.
func (j *Judge) Reconcile(ctx context.Context, step state.RolloutStep) error {
	step.Removal = false // it is a part of the same rollout
	if step.Leaving != "" && !j.awaited(step) {
		j.Steps.Delete(step)
		j.waiting.Forget(step)
		return nil
	}
	if !j.waiting.Reached(step, j.Progress.PlannedOf(j.Rules, step.Set)) || j.Plans.Defers(step.Set) {
		j.Queue.Remind(step, loop.PollInterval/2)
		return nil
	}
	if step.Leaving == "" {
		return j.roll(ctx, step.Group)
	}
	j.judgeMove(step)
	return nil
}

// stateOf returns a step's state, or nil. A move that has none is judged on the spot if it can be: a copy must find
// all of its steps open in one look, and those that it has passed may be gone by the next.
func (j *Judge) stateOf(a *state.Attempt, step state.RolloutStep) *state.StepState {
	if last, ok := a.Results.Get(a.ID); step.Leaving != "" && (!ok || !last.Unwanted) {
		return nil // while its result says that it stays, a move back would count on this copy
	}
	if s, ok := j.Steps.Get(step); ok || step.Leaving == "" {
		return s
	}
	if !j.Progress.PlannedOf(j.Rules, step.Set)(&a.Memory.Moving) {
		return nil
	}
	if j.Plans.Defers(step.Set) {
		a.Memory.Moving = state.Checkpoint{}
		return nil
	}
	j.asked.Lock()
	defer j.asked.Unlock()
	if s, ok := j.Steps.Get(step); ok {
		return s
	}
	return j.judgeMove(step)
}

func (j *Judge) judgeMove(step state.RolloutStep) *state.StepState {
	members := j.Plans.MembersOf(step.Group)
	s := j.judge(step, members, "")
	s.Open = s.Plans != nil
	s = j.publish(step, s)
	j.Queue.Remind(step, poll(s.Obstacle != "", j.Now().Sub(s.Since), len(members)))
	return s
}

func (j *Judge) awaited(step state.RolloutStep) bool {
	return slices.ContainsFunc(j.Clusters.Values(), func(c *state.Cluster) bool { return c.Results.Awaiting.Has(step) })
}

// poll says when to look again at this many copies, after nothing has changed for a while.
func poll(stuck bool, unchanged time.Duration, copies int) time.Duration {
	delay := minPoll
	if stuck {
		delay = min(max(delay, unchanged/20), maxPoll)
	}
	return delay + time.Duration(copies)*100*time.Microsecond
}

// judge returns a step's state, still closed. It has Plans if all that the step waits for is healthy.
func (j *Judge) judge(step state.RolloutStep, members []*plan.Plan, revision string) *state.StepState {
	gone := j.goneAt(step)
	obstacle, sure := j.obstacle(step, members, gone)
	next := &state.StepState{Obstacle: obstacle, Since: j.Now(), Revision: revision}
	if obstacle == "" && sure {
		next.Plans, next.Gone = sets.New(members...), gone
	}
	last, _ := j.Steps.Get(step)
	if last != nil && last.Obstacle == obstacle && (last.Plans != nil) == (next.Plans != nil) && last.Revision == revision {
		next.Since = last.Since
	}
	return next
}

// publish stores a step's state, unless it says the same as the last, and wakes the copies that have yet to see it. It returns the one that stands.
func (j *Judge) publish(step state.RolloutStep, s *state.StepState) *state.StepState {
	if last, _ := j.Steps.Get(step); last != nil && last.Since.Equal(s.Since) && last.Obstacle == s.Obstacle && last.Open == s.Open && last.Delay == s.Delay &&
		maps.Equal(last.Plans, s.Plans) && last.Gone.IsSuperset(s.Gone) && (last.Admitted == nil) == (s.Admitted == nil) && last.Admitted.Equal(s.Admitted) {
		s = last
	}
	j.Steps.Set(step, s)
	for _, c := range j.Clusters.Values() {
		for _, id := range c.Results.Awaiting.Keys(step) {
			if r, ok := c.Results.Get(id); ok && r.StepState != s {
				c.Queue.AddBulk(id)
			}
		}
	}
	return s
}

// goneAt returns the sources whose removal waits for a step.
func (j *Judge) goneAt(step state.RolloutStep) sets.Set[inventory.Source] {
	if !step.Removal {
		return nil
	}
	gone := sets.New[inventory.Source]()
	for _, c := range j.Clusters.Values() {
		for _, id := range c.Results.Awaiting.Keys(step) {
			if r, ok := c.Results.Get(id); ok {
				gone.Insert(r.Sources...)
			}
		}
	}
	return gone
}
