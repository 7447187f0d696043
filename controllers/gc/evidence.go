package gc

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
)

// evidence gathers what is known about a copy that has no item.
func (r *removal) evidence(ctx context.Context, c *apply.Copy, reviewed bool) prune.Case {
	e := prune.Case{Target: r.Name, Marked: c.Marked, Prune: c.Prune, Reviewed: reviewed, Ask: func() (prune.Answer, error) { return r.ask(ctx, c) }}
	if t := r.Target(); t != nil {
		e.TargetDeleted, e.TargetOrphaned = t.Deleting(), t.Orphans()
	}
	seen, wasSeen := r.gc.Sources.SeenDeleted.Get(c.Source)
	e.Keep = seen.Keep
	if live := r.Result.Copy; live != nil && state.RunsOnce(r.ID) && !live.Verdict.Finished {
		// A hub that runs Jobs too removes its own when that has finished. Whoever deletes a running one means it.
		e.Finishing = seen.Finished || !wasSeen && live.Expires
	}
	for _, name := range c.SyncSets {
		owner := prune.Owner{Name: name, Missing: true}
		if set, ok := r.gc.Rules.Sets.Get(name); ok {
			owner = set.Owner(c.Source.GroupKind(), r.gc.Rules.HasSelected, r.gc.Rules.Unavailable)
		}
		e.Owners = append(e.Owners, owner)
	}
	e.Recall(r.Inventory(), c.UID)
	for _, witness := range r.gc.Witnesses {
		e = witness.Weigh(r.Attempt, c, e)
	}
	return e
}

// anyOwner reports whether one of the copy's SyncSets passes a test.
func (r *removal) anyOwner(c *apply.Copy, test func(*plan.Set) bool) bool {
	return slices.ContainsFunc(c.SyncSets, func(name string) bool {
		set, ok := r.gc.Rules.Sets.Get(name)
		return ok && test(set)
	})
}

// ask plans the copy's source again from live reads, and fails unless that leaves the copy unwanted.
func (r *removal) ask(ctx context.Context, c *apply.Copy) (answer prune.Answer, err error) {
	if len(c.SyncSets) == 0 {
		return answer, nil // a namespace that was made for its contents has no source
	}
	labelsNamespaces := func(set *plan.Set) bool { return len(set.Spec.Tenants.NamespaceLabels) > 0 }
	if state.IsNamespace(r.ID) && r.Inhabited(r.ID.Name) && !r.Deleting() && r.anyOwner(c, labelsNamespaces) {
		return answer, errors.New("it keeps its labels while it has copies")
	}
	world := r.gc.Live.World(ctx)
	p, err := plan.Make(c.Source, world)
	if err != nil {
		return answer, err
	}
	if err := p.Doubt(r.Name, r.ID, c.SyncSets, r.Deleting()); err != nil {
		if slices.ContainsFunc(p.Outputs, func(o plan.Output) bool { return o.Target == r.Name && o.ID == r.ID && o.Entry != nil }) {
			r.gc.Replan(c.Source) // a cordoned target keeps what it turns out to have
		}
		return answer, err
	}
	heeded := state.OnHub(c.Source) || r.anyOwner(c, func(set *plan.Set) bool { return set.Spec.AllowAnnotations })
	answer = prune.Answer{Gone: p.Gone, Keep: p.Keep && heeded}
	if !p.Gone && p.UID == "" && state.OnHub(c.Source) { // no SyncSet selects its kind
		source, _, err := r.gc.Live.ReadUnwatched(ctx, plan.Key{Source: c.Source, Version: r.WatchOf(r.ID.GroupKind()).Resource.Version})
		if err != nil && !apierrors.IsForbidden(err) {
			return answer, fmt.Errorf("%s cannot be read on the hub: %s", c.Source, kube.Describe(err))
		}
		answer.Keep, p.Gone = source != nil && source.Keep, source == nil
	}
	if i := slices.IndexFunc(world.Sets, func(set *plan.Set) bool { return set.MayWant(c.Source) }); i >= 0 && !p.Gone && !r.Deleting() {
		return answer, fmt.Errorf("SyncSet %s is invalid, and may want it once it is mended", world.Sets[i].Name)
	}
	if answer.Needed, err = r.stillNeeded(c, world); err != nil {
		return answer, err
	}
	return answer, r.gc.Live.Confirm(ctx, world, r.Name)
}
