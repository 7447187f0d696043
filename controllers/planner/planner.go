// Package planner compiles the SyncSets, and makes each source's plan from the tables.
package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// Planner plans sources. A source that is missing from the cache gets no plan, and that alone deletes nothing.
//
// A plan is first made on a small quota for expressions. One that needs more goes to a queue of its own, for
// which only its own SyncSet waits. Until then the source keeps its last plan, or has none. So it does
// while the content of a bare object cannot be read.
type Planner struct {
	Hub      *state.Hub
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Leases   *Leases
	// RestartKey is that of the world.
	RestartKey func() ([]byte, error)
	// Costly is the queue for ReconcileCostly.
	Costly loop.Loop[inventory.Source]
	// Explain finds out why a plan loses outputs, given the one before it and what that was made from. The planner
	// calls record just before it publishes the plan. It is nil if a Quick world cannot pay for the answer.
	Explain func(last, next *plan.Plan, inputs plan.Inputs, world plan.World) (record func())

	// mu orders the plans of the two queues. A row of inputs goes with its plan.
	mu     sync.Mutex
	inputs map[unique.Handle[inventory.Source]]plan.Inputs
	// renderings are freed by release.
	renderings plan.Renderings
}

// draft is a plan that is not published yet.
type draft struct {
	last, next *plan.Plan
	// before are the inputs of the last plan, and loaded those of the next that the cache has no content of.
	before, inputs, loaded plan.Inputs
	// edited is true if the source, or what travels with it, has changed since the last plan.
	edited bool
	// record is nil if the plan is incomplete.
	record func()
}

func (r *Planner) draft(ctx context.Context, source inventory.Source, quick bool) (d draft, err error) {
	r.mu.Lock()
	d.before = r.inputs[unique.Make(source)]
	d.last, _ = r.Plans.Get(source)
	r.mu.Unlock()
	world := r.World()
	world.Quick, world.Renderings = quick, &r.renderings
	world.Load = func(bare *plan.Object) (*plan.Object, error) {
		obj, err := r.Sources.Load(ctx, bare)
		if err == nil {
			d.loaded = append(d.loaded, obj)
		}
		return obj, err
	}
	if d.next, err = plan.Make(source, world.Recording(source, &d.inputs)); err != nil {
		return d, err
	}
	if d.edited = d.last != nil && !slices.Equal(d.before, d.inputs); len(d.next.Deferred) == 0 {
		d.record = r.Explain(d.last, d.next, d.before, world)
	}
	return d, nil
}

// Reconcile plans one source, or defers that.
func (r *Planner) Reconcile(ctx context.Context, source inventory.Source) error {
	d, err := r.draft(ctx, source, true)
	if errors.Is(err, plan.ErrNoContent) {
		d.next = r.unmade(source, d.inputs)
	} else if err != nil {
		return err
	}
	defer r.release(source, d)
	r.mu.Lock()
	defer r.mu.Unlock()
	if current, _ := r.Plans.Get(source); d.record != nil && current == d.last {
		r.publish(d)
		r.Plans.Deferred.Delete(source)
		return nil
	}
	deferral, _ := r.Plans.Deferred.Get(source)
	now := loop.Now()
	r.Plans.Deferred.Set(source, state.Deferral{Sets: d.waiting(), First: cmp.Or(deferral.First, now), Last: now, Failure: deferral.Failure})
	if d.edited {
		r.Costly.Add(source)
	} else {
		r.Costly.AddBulk(source)
	}
	return nil
}

// waiting names the sets whose part in the source is not what its last plan says, or may not be.
func (d draft) waiting() []string {
	last := cmp.Or(d.last, &plan.Plan{})
	names := sets.New[string]()
	for _, set := range d.next.Deferred {
		names.Insert(set.Name)
	}
	for _, m := range slices.Concat(last.Members, d.next.Members) {
		others := func(o plan.Output) bool { return o.Set != m.Set }
		before, after := slices.DeleteFunc(slices.Clone(last.Outputs), others), slices.DeleteFunc(slices.Clone(d.next.Outputs), others)
		if last.MemberOf(m.Set) == nil || d.next.MemberOf(m.Set) == nil || !slices.EqualFunc(before, after, plan.Output.Equal) {
			names.Insert(m.Set.Name)
		}
	}
	return sets.List(names)
}

// ReconcileCostly plans a deferred source with no quota.
func (r *Planner) ReconcileCostly(ctx context.Context, source inventory.Source) error {
	began := loop.Now()
	if _, deferred := r.Plans.Deferred.Get(source); !deferred {
		return nil
	}
	d, err := r.draft(ctx, source, false)
	if errors.Is(err, state.ErrChanged) {
		return loop.ErrRetry
	} else if err != nil {
		r.stall(source, err)
		return err
	}
	defer r.release(source, d)
	r.mu.Lock()
	defer r.mu.Unlock()
	deferral, deferred := r.Plans.Deferred.Get(source)
	if !deferred || deferral.First > began { // a later plan has been published
		return nil
	}
	if r.publish(d); deferral.Last < began { // otherwise it is in the queue again
		r.Plans.Deferred.Delete(source)
	}
	return nil
}

func (r *Planner) publish(d draft) {
	p := d.next
	if d.record(); len(p.Members) == 0 {
		delete(r.inputs, unique.Make(p.Source))
		r.Plans.Delete(p.Source)
		return
	}
	if r.inputs == nil {
		r.inputs = map[unique.Handle[inventory.Source]]plan.Inputs{}
	}
	r.inputs[unique.Make(p.Source)] = d.inputs
	for _, m := range p.Members {
		selects := m.Undecided || slices.ContainsFunc(p.Outputs, func(o plan.Output) bool { return o.Set == m.Set })
		if current, _ := r.Rules.Sets.Get(m.Set.Name); selects && current == m.Set {
			r.Rules.Selected.Set(m.Set.Name, m.Set)
		}
	}
	r.Plans.Set(p.Source, p)
}

// World returns the present inputs of planning.
func (r *Planner) World() plan.World {
	return plan.World{
		Sets: r.Rules.SortedSets(), Targets: r.Rules.SortedTargets(), Registered: r.API.SyncTargets.Objects.Values,
		Read: r.Sources.Read, Find: r.Sources.Find, Chosen: r.API.Chosen, Coordination: r.Leases.coordination,
		Holds: r.holds, Existing: r.existing, ClusterScoped: r.clusterScoped, Workspace: r.Hub.Variable(), RestartKey: r.RestartKey,
		Binds: func(export, workspace string) (bool, error) {
			return r.Sources.Tenants.Get(export, workspace) != nil, nil
		},
	}
}

// holds reports whether a target has a copy of a source, or was to have one at the last planning.
func (r *Planner) holds(target string, source inventory.Source) bool {
	p, _ := r.Plans.Get(source)
	c, ok := r.Clusters.Get(target)
	return state.IsOn(p, target) || ok && c.Has(source)
}

func (r *Planner) existing(target, set string, source inventory.Source, wanted inventory.ID, anyNamespace bool) inventory.ID {
	if c, ok := r.Clusters.Get(target); ok {
		return c.Existing(set, source, wanted, anyNamespace)
	}
	return wanted
}

func (r *Planner) clusterScoped(target string, kind schema.GroupKind) bool {
	c, ok := r.Clusters.Get(target)
	return ok && c.ClusterScoped(kind)
}
