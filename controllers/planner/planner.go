// Package planner compiles the SyncSets, and makes each source's plan from the tables.
package planner

import (
	"context"
	"slices"
	"sync"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// Planner plans sources. A source that is missing from the cache gets no plan, and that alone deletes nothing.
//
// A plan is first made on a small budget for expressions. One that needs more goes to a queue of its own, which
// no decision waits for, so that a costly SyncSet delays only itself.
type Planner struct {
	Hub      *state.Hub
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters *state.Clusters
	Leases   *Leases
	// Costly is the queue for ReconcileCostly.
	Costly *loop.Loop[inventory.Source]
	// Replacing is told of a plan before it is published, with what the one before it was made from.
	Replacing func(next *plan.Plan, before plan.Inputs, world plan.World)

	// mu orders the plans of the two queues. A row of inputs goes with its plan, and one of deferred once its source is planned in full.
	mu       sync.Mutex
	inputs   map[inventory.Source]plan.Inputs
	deferred map[inventory.Source]loop.Revision
}

// Reconcile plans one source.
func (r *Planner) Reconcile(_ context.Context, source inventory.Source) error {
	world := r.World()
	world.Quick = true
	var inputs plan.Inputs
	p, err := plan.Make(source, world.Recording(source, &inputs))
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.deferred == nil {
		r.inputs, r.deferred = map[inventory.Source]plan.Inputs{}, map[inventory.Source]loop.Revision{}
	}
	if delete(r.deferred, source); p.Deferred {
		r.deferred[source] = loop.Now()
		r.Costly.Add(source)
		// The last whole plan stands meanwhile, so that the next can tell what has changed.
		if last, ok := r.Plans.Get(source); ok && !last.Deferred {
			return nil
		}
	}
	r.publish(p, inputs, world)
	return nil
}

// ReconcileCostly plans a source with the full budget.
func (r *Planner) ReconcileCostly(_ context.Context, source inventory.Source) error {
	began, world := loop.Now(), r.World()
	var inputs plan.Inputs
	p, err := plan.Make(source, world.Recording(source, &inputs))
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if since, ok := r.deferred[source]; ok && since < began { // otherwise a later plan has been made, or is to be
		delete(r.deferred, source)
		r.publish(p, inputs, world)
	}
	return nil
}

// IsDeferred reports whether some of a set's sources await their full plans.
func (r *Planner) IsDeferred(set *plan.Set) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for source := range r.deferred {
		if p, ok := r.Plans.Get(source); ok && slices.ContainsFunc(p.Members, func(m plan.Member) bool { return m.Set.Name == set.Name }) {
			return true
		}
	}
	return false
}

func (r *Planner) publish(p *plan.Plan, inputs plan.Inputs, world plan.World) {
	if last, ok := r.Plans.Get(p.Source); !ok || !last.Deferred { // a deferred plan's outputs were guesses
		r.Replacing(p, r.inputs[p.Source], world)
	}
	if len(p.Members) == 0 {
		delete(r.inputs, p.Source)
		r.Plans.Delete(p.Source)
		return
	}
	r.inputs[p.Source] = inputs
	for _, m := range p.Members {
		selects := m.Undecided || slices.ContainsFunc(p.Outputs, func(o plan.Output) bool { return o.Set == m.Set })
		if current, _ := r.Rules.Sets.Get(m.Set.Name); selects && current == m.Set && !p.Deferred {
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
		Holds: r.holds, Existing: r.existing, Workspace: r.Hub.Variable(),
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
