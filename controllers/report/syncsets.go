package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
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
	checkSelectors        = "check its selectors against the labels that `syncset target list` shows, and correct them with %s"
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
	// Interim bounds the writes for all sets that only tell how far the work has come.
	Interim *rate.Limiter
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
	clusters, counted := sortedClusters(r.Clusters), ofSet(set)
	var upToDate bool
	status.Targets, upToDate = counted.count(clusters, status.Targets, planned)
	if status.ObservedGeneration = obj.Generation; r.Rules.HasSelected(set) {
		status.SelectedGeneration = obj.Generation
	}
	status.Finalized = r.Finalized(set, obj.Status.Finalized, planned)
	if len(status.Finalized) > len(set.Kinds) || len(status.Finalized) > 0 && set.Export() == "" {
		r.Queue.Remind(name, time.Second)
	}
	r.reportClaims(set, conditions)

	ready, why := r.readiness(set, status.Targets)
	warm := allWarm(clusters) // what a cordoned target has is known
	if amiss, short := misplaced(r.Rules, r.Plans, set); set.Err == nil && (upToDate || warm && !amiss.IsZero()) {
		conditions.Set(v1alpha1.ConditionPlaced, amiss.IsZero(), cmp.Or(amiss, problem.New("Placed", "every source is where its placements ask")))
		if short && (ready || why.Reason == reasonNothingSelected) {
			ready, why = false, amiss
		} else if ready && !amiss.IsZero() {
			why = then(why, amiss)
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
	underWay := !upToDate || set.Deleting()
	if underWay {
		r.Queue.Poll(name, state.SetGap)
	}
	news := readyNews{stored: obj.Status.Conditions, generation: obj.Generation, upToDate: upToDate, warm: warm, recounted: !slices.Equal(obj.Status.Targets, status.Targets)}
	news.tell(conditions, ready, why)
	r.reportSchemas(set, conditions)
	r.reportTransforms(set, conditions, sum(status.Targets), upToDate)

	interim := underWay && onlyRecounted(&obj.Status, status) && (set.Deleting() || !shrunk(obj.Status.Targets, status.Targets))
	if equality.Semantic.DeepEqual(obj.Status, *status) || interim && !r.Interim.Allow() {
		return nil
	}
	if wait := r.Throttle.Take(name, time.Now()); wait > 0 {
		r.Queue.Remind(name, wait)
		return nil
	}
	return r.API.SyncSets.SaveStatus(ctx, next)
}

// onlyRecounted reports whether two statuses differ in nothing but their counts and their words.
func onlyRecounted(a, b *v1alpha1.SyncSetStatus) bool {
	return a.ObservedGeneration == b.ObservedGeneration && a.SelectedGeneration == b.SelectedGeneration && slices.Equal(a.Finalized, b.Finalized) &&
		slices.EqualFunc(a.Targets, b.Targets, func(a, b v1alpha1.NamedCounts) bool { return a.Name == b.Name }) &&
		slices.EqualFunc(a.Conditions, b.Conditions, func(a, b metav1.Condition) bool { a.Message = b.Message; return a == b })
}

// shrunk reports whether a total has fallen, among counts of the same targets. One that is stored too high would hide a restore.
func shrunk(before, now []v1alpha1.NamedCounts) bool {
	return !slices.EqualFunc(before, now, func(a, b v1alpha1.NamedCounts) bool { return b.Total >= a.Total })
}

// then goes on from one problem with another, whose hint it takes.
func then(first, second problem.Problem) problem.Problem {
	if second.IsZero() {
		return first
	}
	return state.Because(first.Reason, second.Within(first.Error()+"; "))
}

func (r *SyncSets) readiness(set *plan.Set, targets []v1alpha1.NamedCounts) (ready bool, why problem.Problem) {
	total := sum(targets)
	health, words := state.Verdict(total)
	switch unavailable, rival := cmp.Or(r.Rules.Unavailable(set), r.Plans.Stalled(set.Name)), set.Rival(r.Rules.SortedSets()); {
	case set.Err != nil:
		return false, invalid(set)
	case !unavailable.IsZero() && unavailable.Hint != "":
		return false, unavailable.Located("the SyncSet's side is in %s", problem.Edit("syncset", set.Name))
	case !unavailable.IsZero():
		return false, unavailable
	case !rival.IsZero():
		return false, state.Because("CoordinatorConflict", rival.Located("%s", problem.Edit("syncset", set.Name)))
	case set.Spec.Suspend:
		return false, problem.New("Suspended", "%s", words).WithHint("%s", set.Suspension().Hint)
	case health == v1alpha1.Held && !r.Rules.HasSelected(set):
		return false, then(problem.New(reasonNothingSelected, "%s", words), ofSet(set).example(r.Clusters, targets, health))
	case len(targets) == 0:
		return false, problem.New(reasonNothingSelected, "spec.placements selects no SyncTarget").WithHint(checkSelectors, problem.Edit("syncset", set.Name))
	case total.Total == 0:
		return true, problem.New(reasonNothingSelected, "spec.resources selects no object so far")
	}
	return health == v1alpha1.Healthy, then(problem.New(string(health), "%s", words), ofSet(set).example(r.Clusters, targets, health))
}

func invalid(set *plan.Set) problem.Problem {
	why := state.Because(state.ReasonInvalidSpec, problem.Of("", set.Err))
	if strings.Contains(why.Hint, "`") { // it has a command of its own
		return why
	}
	return why.WithHint("%s", cmp.Or(why.Hint, "correct that field")).Located("%s", problem.Edit("syncset", set.Name))
}

// reportTransforms warns of those that do nothing. An object that is held may not have reached them all.
func (r *SyncSets) reportTransforms(set *plan.Set, conditions state.Conditions, total v1alpha1.Counts, upToDate bool) {
	switch why := set.IdleTransforms(r.Rules.SortedTargets()); {
	case why.IsZero() && upToDate, len(set.Spec.Transforms) == 0:
		conditions.Remove(v1alpha1.ConditionIdleTransforms)
	case upToDate && total.Held == 0:
		conditions.Set(v1alpha1.ConditionIdleTransforms, true, why.Located("%s", problem.Edit("syncset", set.Name)))
	}
}

// misplaced says why a source is not where its placements ask, if one is not, and whether it lacks a target.
func misplaced(rules *state.Rules, plans *state.Plans, set *plan.Set) (why problem.Problem, short bool) {
	if i := slices.IndexFunc(set.Placements, func(p *plan.Placement) bool { return p.Vacant(rules.SortedTargets()) }); i >= 0 {
		why = problem.New("Unschedulable", "placement %s selects no SyncTarget", set.Placements[i].Name).WithHint(checkSelectors, problem.Edit("syncset", set.Name))
	}
	sources := plans.Misplaced.Keys(set)
	slices.SortFunc(sources, func(a, b inventory.Source) int { return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), a.Compare(b.ID)) })
	for _, source := range sources {
		p, ok := plans.Get(source)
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
