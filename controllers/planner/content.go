package planner

import (
	"cmp"
	"slices"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// Needed is that of the Sources. A wrong no costs only a request.
func (r *Planner) Needed(obj *plan.Object) bool {
	return r.Plans.Seek(obj.Key) || r.Rules.AnySet(func(set *plan.Set) bool { return set.MaySelect(obj, r.Sources.Read) })
}

// unmade stands in for a plan that lacks some content. It defers each set that may select what was read of the source.
func (r *Planner) unmade(source inventory.Source, read plan.Inputs) *plan.Plan {
	p := &plan.Plan{Key: plan.Key{Source: source}}
	for _, set := range r.Rules.SortedSets() {
		selects := func(obj *plan.Object) bool { return obj.Source == source && set.MaySelect(obj, r.Sources.Read) }
		named := source.Bundle == "" && source.GroupKind() == plan.NamespaceKind.GroupKind() && set.Names(source.GroupKind()) // it is never an input
		if named || set.Release(source.Bundle) != nil || slices.ContainsFunc(read, selects) {
			p.Deferred = append(p.Deferred, set)
		}
	}
	return p
}

// stall tells the sets that wait for a plan why it cannot be made.
func (r *Planner) stall(source inventory.Source, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if deferral, ok := r.Plans.Deferred.Get(source); ok {
		deferral.Failure = problem.New("SourceUnreadable", "%s cannot be planned: %v", source, err).WithHint("let the controller get Secrets and ConfigMaps on the hub")
		r.Plans.Deferred.Set(source, deferral)
	}
}

// TargetChanged frees what was rendered for one that has gone.
func (r *Planner) TargetChanged(c table.Change[string, *plan.Target]) {
	if !c.Has {
		r.renderings.Clear()
	}
}

// release follows a draft, once the tables have its plan. It keeps the content that is needed now, and frees what no longer is.
func (r *Planner) release(source inventory.Source, d draft) {
	for _, obj := range d.loaded {
		r.Sources.Keep(obj)
	}
	r.Sources.Shed(plan.Key{Source: source, Version: "v1"})
	for _, obj := range d.before {
		if now, _ := r.Sources.Objects.Get(obj.Key); now == nil || !r.Plans.Seek(obj.Key) {
			r.renderings.Forget(obj.Key, nil)
			r.Sources.Shed(obj.Key)
			continue
		}
		for _, m := range cmp.Or(d.last, &plan.Plan{}).Members {
			if current, _ := r.Rules.Sets.Get(m.Set.Name); current != m.Set {
				r.renderings.Forget(obj.Key, m.Set)
			}
		}
	}
}
