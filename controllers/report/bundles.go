package report

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/loop"
)

// Bundles writes a Bundle's status.
type Bundles struct {
	API      *state.API
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Progress *state.Progress
	Queue    loop.Loop[string]
	Throttle loop.Throttle[string]

	waiting state.Checkpoints[string]
}

// Reconcile reports on one Bundle.
func (r *Bundles) Reconcile(ctx context.Context, name string) error {
	obj := r.API.Bundles.Get(name)
	if obj == nil || obj.DeletionTimestamp != nil || !bundle.Recorded(obj.Spec) {
		r.waiting.Forget(name)
		return nil
	}
	planned := r.waiting.Reached(name, r.Progress.PlannedOfHub)
	users := r.Rules.UsersOfBundle(name)
	if !planned || slices.ContainsFunc(users, func(set *plan.Set) bool { return r.Plans.Defers(set.Name) || lags(set, obj) }) {
		r.Queue.Remind(name, loop.PollInterval) // the counts, or an error, may be an earlier revision's
		return nil
	}
	next, clusters := obj.DeepCopy(), sortedClusters(r.Clusters)
	status := &next.Status
	status.ObservedGeneration, status.Revision = obj.Generation, bundle.Latest(obj.Spec).Revision
	var upToDate bool
	if status.Targets, upToDate = ofBundle(name, users).count(clusters, status.Targets, true); !upToDate {
		r.Queue.Remind(name, loop.PollInterval)
	}
	ready, why := r.readiness(name, users, status.Targets, upToDate || wasNowhere(obj))
	news := readyNews{stored: obj.Status.Conditions, generation: obj.Generation, upToDate: upToDate, warm: allWarm(clusters), recounted: !slices.Equal(obj.Status.Targets, status.Targets)}
	news.tell(state.Conditions{List: &status.Conditions, Hints: &status.Hints, Generation: obj.Generation}, ready, why)

	if equality.Semantic.DeepEqual(obj.Status, *status) {
		return nil
	}
	if wait := r.Throttle.Take(name, time.Now()); wait > 0 {
		r.Queue.Remind(name, wait)
		return nil
	}
	return r.API.Bundles.SaveStatus(ctx, next)
}

// lags reports whether a set has other content of the Bundle than its present one.
func lags(set *plan.Set, obj *v1alpha1.Bundle) bool {
	release := set.Release(obj.Name)
	return release != nil && release.Digest != obj.Spec.Digest
}

// wasNowhere reports whether the stored status has this revision on no target. That stands until a copy is counted.
func wasNowhere(obj *v1alpha1.Bundle) bool {
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && ready.ObservedGeneration == obj.Generation && ready.Reason == reasonNothingSelected
}

// readiness takes a total of zero for work to come, unless that is trusted.
func (r *Bundles) readiness(name string, users []*plan.Set, targets []v1alpha1.NamedCounts, trusted bool) (ready bool, why problem.Problem) {
	if len(users) == 0 {
		return false, problem.New("Unused", "no SyncSet names it").WithHint("add it to the spec.bundles of one, or run `syncset apply %s` with --to", name)
	}
	total := sum(targets)
	health, words := state.Verdict(total)
	for _, set := range users {
		within := "SyncSet " + set.Name + ": "
		switch amiss, short := misplaced(r.Rules, r.Plans, set); {
		case set.Deleting():
		case set.Err != nil:
			return false, invalid(set).Within(within)
		case set.Spec.Suspend:
			return false, problem.New("Suspended", "SyncSet %s is suspended; %s", set.Name, words).WithHint("%s", set.Suspension().Hint)
		case short && health == v1alpha1.Healthy:
			return false, amiss.Within(within)
		}
	}
	if total.Total == 0 && !trusted {
		return false, beingSynced
	}
	if total.Total == 0 {
		return false, problem.New(reasonNothingSelected, "SyncSet %s places it on no SyncTarget", users[0].Name).WithHint(checkSelectors, problem.Edit("syncset", users[0].Name))
	}
	return health == v1alpha1.Healthy, then(problem.New(string(health), "%s", words), ofBundle(name, users).example(r.Clusters, targets, health))
}
