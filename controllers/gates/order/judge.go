package order

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// A SyncSet's tickets are looked at less often the longer their answers stay the same.
const minPoll, maxPoll = 100 * time.Millisecond, 5 * time.Second

// Judge answers the tickets on one target. It needs a queue with one worker.
type Judge struct {
	Cluster  *state.Cluster
	Rules    *state.Rules
	Plans    *state.Plans
	Progress *state.Progress
	Queue    loop.Loop[string]
	Now      func() time.Time

	// waits has a row for each SyncSet that has tickets.
	waits map[string]*waiting
}

// waiting is what is remembered of one SyncSet's tickets.
type waiting struct {
	checkpoint state.Checkpoint
	changed    time.Time
	// stalled has when nothing but time was first found to be in the way of a turn.
	stalled map[releaseTurn]time.Time
}

// Reconcile answers the tickets of one SyncSet, for as long as it has some.
func (j *Judge) Reconcile(_ context.Context, name string) error {
	c := j.Cluster
	tickets := j.tickets(name) // first, so that the look covers all of the edit or the merge that led to them
	if len(tickets) == 0 {
		c.Turns.Delete(name)
		delete(j.waits, name)
		return nil
	}
	if j.waits == nil {
		j.waits = map[string]*waiting{}
	}
	w := cmp.Or(j.waits[name], &waiting{changed: j.Now(), stalled: map[releaseTurn]time.Time{}})
	j.waits[name] = w
	if !j.Progress.PlannedOf(j.Rules, name)(&w.checkpoint) || c.Git.Updating.Load() {
		j.Queue.Remind(name, loop.PollInterval)
		return nil
	}
	w.checkpoint = state.Checkpoint{}

	look := &look{Judge: j, waiting: w, name: name, fronts: map[queue]front{}}
	last, _ := c.Turns.Get(name)
	turns := make(map[inventory.ID]state.Turn, len(tickets))
	for id, ticket := range tickets {
		if obstacle, ok := look.answer(id, ticket); ok {
			turns[id] = state.Turn{Ticket: ticket, Obstacle: obstacle}
		}
	}
	c.Turns.Set(name, turns)
	for id, turn := range turns {
		if last[id] != turn {
			w.changed = j.Now()
			c.Queue.AddBulk(id)
		}
	}
	j.Queue.Remind(name, min(minPoll+j.Now().Sub(w.changed)/10, maxPoll)+time.Duration(look.weighed)*50*time.Microsecond)
	return nil
}

func (j *Judge) tickets(name string) map[inventory.ID]state.Ticket {
	tickets := map[inventory.ID]state.Ticket{}
	for _, id := range j.Cluster.Results.Queued.Keys(name) {
		if r, ok := j.Cluster.Results.Get(id); ok && r.Ticket != nil && r.Ticket.Set == name {
			tickets[id] = *r.Ticket
		}
	}
	return tickets
}

// look is one look at a SyncSet's tickets. It works out each obstacle once.
type look struct {
	*Judge
	*waiting
	name                     string
	dependencies, dependents *problem.Problem
	fronts                   map[queue]front
	// weighed counts the objects that it has looked at.
	weighed int
}

// answer is not ok for a ticket that is out of date.
func (l *look) answer(id inventory.ID, ticket state.Ticket) (obstacle problem.Problem, ok bool) {
	switch {
	case ticket.DroppedBy != "":
		set, ok := l.Rules.Sets.Get(l.name)
		if !ok || set.Release(ticket.DroppedBy) == nil {
			return obstacle, false
		}
		return cmp.Or(l.dependency(set), l.earlierTurn(set, set.Release(ticket.DroppedBy), bundle.Dropped)), true
	case ticket.Digest == "":
		if l.dependents == nil {
			l.dependents = new(l.lastDependent())
		}
		return *l.dependents, true
	}
	item := l.Cluster.Rendered(id)
	if item == nil || item.Set.Name != l.name {
		return obstacle, false
	}
	if dependsOn(item) {
		obstacle = l.dependency(item.Set)
	}
	if release := item.Rule.Release; release != nil && obstacle.IsZero() {
		obstacle = l.earlierTurn(item.Set, release, release.Members[item.Plan.Source.ID])
	}
	if item.Restarts && obstacle.IsZero() {
		return l.configuration(item, ticket)
	}
	return obstacle, true
}

func (l *look) dependency(set *plan.Set) problem.Problem {
	if l.dependencies == nil {
		l.dependencies = new(l.firstUnhealthy(set))
	}
	return *l.dependencies
}

func (l *look) earlierTurn(set *plan.Set, release *bundle.Release, m *bundle.Member) problem.Problem {
	q := queue{release, release.Defines(m.ID.GroupKind())}
	if _, known := l.fronts[q]; !known {
		l.fronts[q] = l.frontOf(set, q)
	}
	return l.fronts[q].holds(m)
}

// arrival is how far one object has come on the target.
type arrival struct {
	id inventory.ID
	*state.Result
	// arrived is true if its copy carries what it is to carry, and outdated if it carries something else.
	arrived, outdated bool
}

// arrivalOf is not ok for an object that has yet to be approved.
func (l *look) arrivalOf(id inventory.ID) (a arrival, ok bool) {
	l.weighed++
	c := l.Cluster
	digest := state.DigestOf(c.Rendered(id))
	if c.GitMode() == v1alpha1.GitReview {
		file, filed := c.Git.Files.Get(id)
		if digest = ""; !filed {
			return a, false
		} else if file.Entry != nil {
			digest = file.Entry.Digest()
		}
	}
	r, _ := c.Results.Get(id)
	a = arrival{id: id, Result: cmp.Or(r, &state.Result{Finding: state.Finding{Health: v1alpha1.Progressing}})}
	if live := cmp.Or(a.Copy, c.Copy(id)); live != nil && live.Digest != "" {
		a.arrived, a.outdated = a.Copy != nil && live.Digest == digest, live.Digest != digest
	}
	return a, true
}

// healthy is true also while the next change awaits its review.
func (a arrival) healthy() bool {
	return a.arrived && (a.Health == v1alpha1.Healthy || a.Unapproved && a.Copy.Verdict.Health == v1alpha1.Healthy)
}

func (a arrival) String() string {
	if a.Health == v1alpha1.Healthy && !a.arrived {
		return fmt.Sprintf("%s is %s", a.id, v1alpha1.Progressing)
	}
	return fmt.Sprintf("%s is %s", a.id, a.Health)
}
