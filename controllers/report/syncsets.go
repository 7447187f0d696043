package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

const (
	conditionSchemasAgree = "SchemasAgree"
	reasonNothingSelected = "NothingSelected"
)

// SyncSets writes a SyncSet's status, and ends its deletion.
type SyncSets struct {
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Progress *state.Progress
	Queue    loop.Loop[string]
	Throttle loop.Throttle[string]
	// Finalized returns the kinds whose objects may have our finalizer for a set's sake.
	Finalized func(set *plan.Set, recorded []v1alpha1.ExportedKind, planned bool) []v1alpha1.ExportedKind

	waiting state.Checkpoints[string]
}

// Reconcile reports on one SyncSet.
func (r *SyncSets) Reconcile(ctx context.Context, name string) error {
	obj := r.API.SyncSets.Get(name)
	set, ok := r.Rules.Sets.Get(name)
	if obj == nil || !ok || !set.Is(obj) {
		r.waiting.Forget(name)
		return nil
	}
	planned := r.waiting.Reached(name, r.Progress.PlannedOf(r.Rules, name)) && !r.Plans.Defers(name)
	next := obj.DeepCopy()
	status := &next.Status
	conditions := state.Conditions{List: &status.Conditions, Hints: &status.Hints, Generation: obj.Generation}
	clusters := slices.SortedFunc(slices.Values(r.Clusters.Values()), func(a, b *state.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	upToDate := count(set, clusters, status, planned)
	if status.ObservedGeneration = obj.Generation; r.Rules.HasSelected(set) {
		status.SelectedGeneration = obj.Generation
	}
	status.Finalized = r.Finalized(set, obj.Status.Finalized, planned)
	if len(status.Finalized) > len(set.Kinds) || len(status.Finalized) > 0 && set.Export() == "" {
		r.Queue.Remind(name, time.Second)
	}
	r.reportClaims(set, conditions)

	ready, why := r.readiness(set, status.Targets)
	warm := !slices.ContainsFunc(clusters, func(c *state.Cluster) bool { return !c.Warm() }) // what a cordoned target has is known
	if misplaced, short := r.misplaced(set); set.Err == nil && (upToDate || warm && !misplaced.IsZero()) {
		conditions.Set(v1alpha1.ConditionPlaced, misplaced.IsZero(), cmp.Or(misplaced, problem.New("Placed", "every source is where its placements ask")))
		if short && (ready || why.Reason == reasonNothingSelected) {
			ready, why = false, misplaced
		} else if ready && !misplaced.IsZero() {
			why = then(why, misplaced)
		}
	}
	if set.Deleting() {
		var done bool
		if why, done = r.deletion(set, len(status.Finalized) > 0, clusters, planned, upToDate); done {
			_, err := r.API.SyncSets.SetFinalizer(ctx, obj, false)
			return err
		}
		ready = false
	}
	if !upToDate || set.Deleting() {
		r.Queue.Remind(name, state.Recheck)
	}
	// Good news must wait until all is known, unless it is no news.
	stored := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	current := stored != nil && stored.ObservedGeneration == obj.Generation
	if !upToDate && ready && (!current || stored.Status != metav1.ConditionTrue) {
		ready, why = false, problem.New(string(v1alpha1.Progressing), "its sources are being synced")
	}
	// After a restart, its example is not known again yet.
	if upToDate || warm || !current || stored.Reason != why.Reason || !slices.Equal(obj.Status.Targets, status.Targets) {
		conditions.Set(v1alpha1.ConditionReady, ready, why)
	}
	r.reportSchemas(set, conditions)

	if equality.Semantic.DeepEqual(obj.Status, *status) {
		return nil
	}
	if wait := r.Throttle.Take(name, time.Now()); wait > 0 {
		r.Queue.Remind(name, wait)
		return nil
	}
	return r.API.SyncSets.SaveStatus(ctx, next)
}

// count replaces the status's counts, and reports whether they reflect all that is known.
func count(set *plan.Set, clusters []*state.Cluster, status *v1alpha1.SyncSetStatus, planned bool) (upToDate bool) {
	before := status.Targets
	status.Targets, upToDate = nil, planned
	for _, c := range clusters {
		t := c.Target()
		stored, matches := state.CountsNamed(before, c.Name), t != nil && set.Matches(t)
		current := planned && c.UpToDateFor(set.Name)
		upToDate = upToDate && (current || !matches && stored.Total == 0)
		counts := c.Results.CountsOf(set.Name)
		if !current && !c.Warm() && counts.Total <= stored.Total {
			counts = stored // a restart is no news
		}
		if matches || counts.Total > 0 {
			status.Targets = append(status.Targets, v1alpha1.NamedCounts{Name: c.Name, Counts: counts})
		}
	}
	return upToDate
}

// then goes on from one problem with another, whose hint it takes.
func then(first, second problem.Problem) problem.Problem {
	if second.IsZero() {
		return first
	}
	return state.Because(first.Reason, second.Within(first.Error()+"; "))
}

func (r *SyncSets) readiness(set *plan.Set, targets []v1alpha1.NamedCounts) (ready bool, why problem.Problem) {
	var total v1alpha1.Counts
	for _, t := range targets {
		total.Total += t.Total
		for _, health := range state.Healths {
			*state.Counter(&total, health) += *state.Counter(&t.Counts, health)
		}
	}
	health, words := state.Verdict(total)
	switch unavailable, rival := r.Rules.Unavailable(set), set.Rival(r.Rules.SortedSets()); {
	case set.Err != nil:
		return false, state.Because(state.ReasonInvalidSpec, problem.Of("", set.Err))
	case !unavailable.IsZero():
		return false, unavailable
	case !rival.IsZero():
		return false, state.Because("CoordinatorConflict", rival)
	case set.Spec.Suspend:
		return false, problem.New("Suspended", "%s", words).WithHint("set spec.suspend to false to go on")
	case health == v1alpha1.Held && !r.Rules.HasSelected(set):
		return false, then(problem.New(reasonNothingSelected, "%s", words), r.example(set, targets, health))
	case len(targets) == 0:
		return false, problem.New(reasonNothingSelected, "spec.placements selects no SyncTarget").WithHint("check its selectors against the targets' labels")
	case total.Total == 0:
		return true, problem.New(reasonNothingSelected, "spec.resources selects no object so far")
	}
	return health == v1alpha1.Healthy, then(problem.New(string(health), "%s", words), r.example(set, targets, health))
}

// misplaced says why a source is not where its placements ask, if one is not, and whether it lacks a target.
func (r *SyncSets) misplaced(set *plan.Set) (why problem.Problem, short bool) {
	if i := slices.IndexFunc(set.Placements, func(p *plan.Placement) bool { return p.Vacant(r.Rules.Targets.Values()) }); i >= 0 {
		why = problem.New("Unschedulable", "placement %s selects no SyncTarget", set.Placements[i].Name).WithHint("check its targetSelector against their labels")
	}
	sources := r.Plans.Misplaced.Keys(set)
	slices.SortFunc(sources, func(a, b inventory.Source) int { return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), a.Compare(b.ID)) })
	for _, source := range sources {
		p, ok := r.Plans.Get(source)
		if !ok || p.MemberOf(set) == nil {
			continue
		}
		switch m := p.MemberOf(set); {
		case m.Undecided:
			return state.Because(string(v1alpha1.Progressing), m.Note), true
		case m.Short:
			return state.Because("Unschedulable", m.Note.Within(source.String()+": ")), true
		case why.IsZero():
			why = state.Because("NotMoved", m.Note.Within(source.String()+": "))
		}
	}
	return why, false
}

// example names one object that has the health.
func (r *SyncSets) example(set *plan.Set, targets []v1alpha1.NamedCounts, health v1alpha1.Health) problem.Problem {
	for _, t := range targets {
		c, ok := r.Clusters.Get(t.Name)
		if !ok || health == v1alpha1.Healthy || *state.Counter(&t.Counts, health) == 0 {
			continue
		}
		for _, row := range c.Results.List(state.Problems) {
			if row.Health == health && slices.Contains(row.SyncSets, set.Name) {
				return row.Problem.Within(fmt.Sprintf("%s on %s: ", row.ID, c.Name))
			}
		}
	}
	return problem.Problem{}
}
