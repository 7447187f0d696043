package order

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// patience is how long the later objects of a release wait for one that may in turn be waiting for them.
const patience = time.Minute

// queue is the members of a release that wait alike.
type queue struct {
	*bundle.Release
	// custom is true for the resources of its own CRDs. One of those may bring the nodes or volumes that a Pod lacks.
	custom bool
}

type releaseTurn struct {
	queue
	bundle.Turn
}

// front is how far a release has come on the target.
type front struct {
	// upgrading is true while some of the objects between its hooks carry earlier content.
	upgrading bool
	// turn is the first that is not complete, and obstacle says why. That is zero if all are.
	turn     bundle.Turn
	obstacle problem.Problem
}

func (f front) holds(m *bundle.Member) problem.Problem {
	if !f.turn.Before(m.Turn(f.upgrading)) {
		return problem.Problem{}
	}
	return f.obstacle
}

// lag is a member that keeps the later turns waiting.
type lag struct {
	*bundle.Member
	arrival
}

func (l *look) frontOf(set *plan.Set, q queue) (f front) {
	var lags []lag
	for id, m := range q.Members {
		p, planned := l.Plans.Get(inventory.Source{Bundle: q.Name, ID: id})
		if !planned || p.MemberOf(set) == nil {
			lags = append(lags, lag{m, arrival{id: id, Result: &state.Result{Finding: state.Finding{Health: v1alpha1.Progressing}}}})
			continue
		}
		here := p.On(l.Cluster.Name)
		i := slices.IndexFunc(here, func(o plan.Output) bool { return o.Set == set })
		if i < 0 || l.Cluster.Outside(here[i].ID) { // it will never arrive
			continue
		}
		if a, ok := l.arrivalOf(here[i].ID); ok && !(a.arrived && m.Need() == bundle.Applied || a.healthy()) {
			f.upgrading = f.upgrading || a.outdated && m.IsBody()
			lags = append(lags, lag{m, a})
		}
	}
	slices.SortFunc(lags, func(a, b lag) int {
		return cmp.Or(a.Turn(f.upgrading).Compare(b.Turn(f.upgrading)), a.id.Compare(b.id))
	})

	for len(lags) > 0 {
		f.turn = lags[0].Turn(f.upgrading)
		n := 1
		for n < len(lags) && lags[n].Turn(f.upgrading) == f.turn {
			n++
		}
		firm := slices.IndexFunc(lags[:n], func(l lag) bool { return !l.mayAwait(q) })
		if !l.outwaited(releaseTurn{q, f.turn}, firm < 0) {
			f.obstacle = problem.New(v1alpha1.ReasonAwaitingTurn, "waiting for its turn in Bundle %s: %s", q.Name, lags[max(firm, 0)].arrival)
			return f
		}
		lags = lags[n:]
	}
	return f
}

// mayAwait reports whether the member has got as far as it can, for all we know, without those in the queue.
func (l lag) mayAwait(q queue) bool {
	switch l.Need() {
	case bundle.Applied:
		return l.Health == v1alpha1.Failed // its kind may be one that an APIService or an operator brings
	case bundle.Running:
		return l.arrived && (l.Pod == nil || !l.Pod.CannotStart() || q.custom && l.Pod.Reason == corev1.PodReasonUnschedulable)
	}
	return false
}

// outwaited reports whether a turn has been stalled for long enough.
func (l *look) outwaited(turn releaseTurn, stalled bool) bool {
	if !stalled {
		delete(l.stalled, turn)
		return false
	}
	since := cmp.Or(l.stalled[turn], l.Now())
	l.stalled[turn] = since
	return l.Now().Sub(since) >= patience
}
