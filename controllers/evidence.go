package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
)

// evidence gathers what is known about a copy that has no entry.
func (v *visit) evidence(ctx context.Context, c *apply.Copy) prune.Case {
	e := prune.Case{Target: v.name, Marked: c.Marked, Prune: c.Prune, Ask: func() (prune.Answer, error) { return v.ask(ctx, c) }}
	if t, ok := v.hub.targets.Get(v.name); ok {
		e.TargetDeleted, e.TargetOrphaned = t.Deleting(), t.Orphans()
	}
	seen, witnessed := v.hub.witnessed.Get(c.Source)
	e.Keep = seen.keep
	if copied := v.result.copy; copied != nil && runsOnce(v.id) && !copied.verdict.Finished {
		// A hub that runs Jobs too removes its own when that has finished. Whoever deletes a running one means it.
		e.Finishing = seen.finished || !witnessed && copied.expires
	}
	e.Explain = func(answer prune.Answer) (prune.Removal, error) {
		r, err := v.explain(v.id, c)
		r.KindLost = v.hub.lostSince(c.Source, v.memory.loss) || answer.Gone && v.kindLost(c)
		return r, err
	}
	for _, name := range c.SyncSets {
		owner := prune.Owner{Name: name, Missing: true}
		if set, ok := v.hub.rules.Get(name); ok {
			owner = set.Owner(c.Source.GroupKind(), v.hub.hasSelected, v.hub.unavailable)
		}
		e.Owners = append(e.Owners, owner)
	}
	e.Recall(v.record(), c.UID)
	return e
}

func (v *visit) labelsNamespaces(c *apply.Copy) bool {
	return slices.ContainsFunc(c.SyncSets, func(name string) bool {
		set, ok := v.hub.rules.Get(name)
		return ok && len(set.Spec.Tenants.NamespaceLabels) > 0
	})
}

// ask plans the copy's source again from live reads, and fails unless that leaves the copy unwanted.
func (v *visit) ask(ctx context.Context, c *apply.Copy) (prune.Answer, error) {
	if len(c.SyncSets) == 0 {
		return prune.Answer{}, nil // a namespace that was made for its contents has no source
	}
	if v.isNamespace() && v.inhabited(v.id.Name) && !v.targetLeaving() && v.labelsNamespaces(c) {
		return prune.Answer{}, errors.New("it keeps its labels while it has copies")
	}
	world := v.hub.liveWorld(ctx)
	p, err := plan.Make(c.Source, world)
	if err != nil {
		return prune.Answer{}, err
	}
	if err := p.Doubt(v.name, v.id, c.SyncSets, v.targetLeaving()); err != nil {
		if slices.ContainsFunc(p.Outputs, func(claim plan.Output) bool { return claim.Target == v.name && claim.ID == v.id && claim.Entry != nil }) {
			v.hub.loops.source.Add(c.Source) // a cordoned target keeps what it turns out to have
		}
		return prune.Answer{}, err
	}
	answer := prune.Answer{Gone: p.Gone, Keep: p.Keep && (onHub(c.Source) || slices.ContainsFunc(c.SyncSets, v.hub.allowsAnnotations))}
	if !p.Gone && p.UID == "" && onHub(c.Source) { // no SyncSet selects its kind
		source, _, err := v.hub.readUnwatched(ctx, plan.Key{Source: c.Source, Version: v.watchOf(v.id.GroupKind()).Resource.Version})
		if err != nil && !apierrors.IsForbidden(err) {
			return answer, fmt.Errorf("%s cannot be read on the hub: %s", c.Source, kube.Describe(err))
		}
		answer.Keep, p.Gone = source != nil && source.Keep, source == nil
	}
	if i := slices.IndexFunc(world.Sets, func(set *plan.Set) bool { return set.MayWant(c.Source) }); i >= 0 && !p.Gone && !v.targetLeaving() {
		return answer, fmt.Errorf("SyncSet %s is invalid, and may want it once it is mended", world.Sets[i].Name)
	}
	if answer.Needed, err = v.stillNeeded(c, world); err != nil {
		return answer, err
	}
	return answer, v.hub.confirm(ctx, world, v.name)
}
