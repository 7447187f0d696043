package gc

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
)

// evidence gathers what is known about a copy that has no item.
func (r *removal) evidence(ctx context.Context, c *apply.Copy, reviewed bool) prune.Case {
	u := engine.Unwanted{Place: plan.Place{Target: r.Name, ID: r.ID}, Source: c.Source, SyncSets: c.SyncSets, Set: r.gc.Rules.Sets.Get, Leaving: r.Deleting}
	e := prune.Case{Target: r.Name, Marked: c.Marked, Prune: c.Prune, Reviewed: reviewed, Ask: func() (prune.Answer, error) { return r.ask(ctx, c, u) }}
	if t := r.Target(); t != nil {
		e.TargetDeleted, e.TargetOrphaned = t.Deleting(), t.Orphans()
	}
	seen, wasSeen := r.gc.Sources.SeenDeleted.Get(c.Source)
	e.Keep = seen.Keep
	if live := r.Result.Copy; live != nil && state.RunsOnce(r.ID) && !live.Verdict.Finished {
		// A hub that runs Jobs too removes its own when that has finished. Whoever deletes a running one means it.
		e.Finishing = seen.Finished || !wasSeen && live.Expires
	}
	e.Owners = u.Owners(r.gc.Rules.HasSelected, r.gc.Rules.Unavailable)
	e.Recall(r.Inventory(), c.UID, r.ID.Namespace)
	for _, witness := range r.gc.Witnesses {
		e = witness.Weigh(r.Attempt, c, e)
	}
	return e
}

// ask plans the copy's source again from live reads, and fails unless that leaves the copy unwanted.
func (r *removal) ask(ctx context.Context, c *apply.Copy, u engine.Unwanted) (answer prune.Answer, err error) {
	if len(c.SyncSets) == 0 {
		return answer, nil // a namespace that was made for its contents has no source
	}
	labelsNamespaces := func(set *plan.Set) bool { return len(set.Spec.Tenants.NamespaceLabels) > 0 }
	if state.IsNamespace(r.ID) && r.Inhabited(r.ID.Name) && !r.Deleting() && u.AnyOwner(labelsNamespaces) {
		return answer, errors.New("it keeps its labels while it has copies")
	}
	world := r.gc.Live.World(ctx)
	p, err := plan.Make(c.Source, world)
	if err != nil {
		return answer, err
	}
	answer, err = u.Answer(p, world.Sets, func() (*plan.Object, error) {
		source, _, err := r.gc.Live.ReadUnwatched(ctx, plan.Key{Source: c.Source, Version: r.WatchOf(r.ID.GroupKind()).Resource.Version})
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("%s cannot be read on the hub: %s", c.Source, kube.Describe(err))
		}
		return source, nil
	})
	if err != nil {
		if slices.ContainsFunc(p.Outputs, func(o plan.Output) bool { return o.Target == r.Name && o.ID == r.ID && o.Entry != nil }) {
			r.gc.Replan(c.Source) // a cordoned target keeps what it turns out to have
		}
		return answer, err
	}
	if answer.Needed, err = r.stillNeeded(c, world); err != nil {
		return answer, err
	}
	return answer, r.gc.Live.Confirm(ctx, world, r.Name, c.SyncSets)
}
