package state

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// Rules are the SyncSets and the SyncTargets as planning sees them. A row goes with its object.
type Rules struct {
	// Sets is written by the planner, and Targets by the cluster stage.
	Sets    table.Table[string, *plan.Set]
	Targets table.Table[string, *plan.Target]
	// Reading finds the sets that are known to read a kind.
	Reading table.Index[KindAt, string]
	// Selected has the last generation of each set that has had an output. The planner writes it.
	Selected table.Table[string, *plan.Set]
	// DeletedTargets were seen being deleted. A row goes when the target comes back, or no choice names it.
	DeletedTargets table.Table[string, bool]
	// Imports is written by the schemas stage. A row goes when its kind is no longer watched.
	Imports table.Table[KindAt, Import]

	api     *API
	sources *Sources
	sets    *sorted[*plan.Set]
	targets *sorted[*plan.Target]
}

// Import is how the hub comes by one kind.
type Import struct {
	Imported bool
	// Failure says why a kind that the hub lacks is not imported.
	Failure problem.Problem
	// Disagreement names targets whose schemas differ.
	Disagreement string
}

// NewRules returns empty tables.
func NewRules(api *API, sources *Sources) *Rules {
	r := &Rules{
		Sets:           table.New[string](table.Same[*plan.Set]),
		Targets:        table.New[string]((*plan.Target).Equal),
		Selected:       table.New[string](table.Same[*plan.Set]),
		DeletedTargets: table.New[string](table.Same[bool]),
		Imports:        table.New[KindAt](table.Same[Import]),
		api:            api, sources: sources,
	}
	r.Reading = table.NewIndex(r.Sets, func(_ string, set *plan.Set) (kinds []KindAt) {
		for _, gvk := range set.Reads() {
			kinds = append(kinds, KindAt{set.Export(), gvk})
		}
		return kinds
	})
	r.sets = newSorted(r.Sets, (*plan.Set).Compare)
	r.targets = newSorted(r.Targets, func(a, b *plan.Target) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// SortedSets returns the sets, the oldest first. The slice is shared, so never change it.
func (r *Rules) SortedSets() []*plan.Set { return r.sets.values() }

// SortedTargets returns the targets by name. The slice is shared, so never change it.
func (r *Rules) SortedTargets() []*plan.Target { return r.targets.values() }

// Slack is added to the interval of whatever looks at all sets, so that this takes a fixed share of the CPU.
func (r *Rules) Slack() time.Duration { return time.Duration(r.Sets.Len()) * time.Millisecond }

// AnySet reports whether one of the sets passes a test.
func (r *Rules) AnySet(test func(*plan.Set) bool) bool {
	return slices.ContainsFunc(r.SortedSets(), test)
}

// MayWant reports whether a set is invalid, and might select the source once it is corrected.
func (r *Rules) MayWant(source inventory.Source) bool {
	return r.AnySet(func(set *plan.Set) bool { return set.MayWant(source) })
}

// Silent reports whether one of the named sets is missing or invalid, and so cannot speak for its copies.
func (r *Rules) Silent(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		set, ok := r.Sets.Get(name)
		return !ok || set.Err != nil && !set.Deleting()
	})
}

// NeedsNoTenant reports whether a set has the hub's own sources alone, and is not being deleted. No tenant's work can change what is decided about it.
func (r *Rules) NeedsNoTenant(name string) bool {
	set, ok := r.Sets.Get(name)
	obj := r.api.SyncSets.Get(name)
	return ok && set.Export() == "" && !set.Deleting() && obj != nil && len(obj.Status.Finalized) == 0
}

// UsersOf returns the sets that may read a kind, the oldest first.
func (r *Rules) UsersOf(kind KindAt) []*plan.Set {
	return slices.DeleteFunc(slices.Clone(r.SortedSets()), func(set *plan.Set) bool { return set.Export() != kind.Export || !set.Uses(kind.GroupKind()) })
}

// OnTargets returns what a kind is called on the targets.
func (r *Rules) OnTargets(kind KindAt) schema.GroupVersionKind {
	for _, set := range r.UsersOf(kind) {
		for onHub, onTargets := range set.Aliases() {
			if onHub == kind.GroupVersionKind {
				return onTargets
			}
		}
	}
	return kind.GroupVersionKind
}

// HasSelected reports whether this generation of a set has ever had an output, or asked for a choice.
func (r *Rules) HasSelected(set *plan.Set) bool {
	last, _ := r.Selected.Get(set.Name)
	obj := r.api.SyncSets.Get(set.Name)
	return last == set || obj != nil && obj.UID == set.UID && obj.Status.SelectedGeneration == set.Generation
}

// Unavailable says which of the set's kinds cannot be watched on the hub, if any.
func (r *Rules) Unavailable(set *plan.Set) problem.Problem {
	const reason = "KindUnavailable"
	for _, gvk := range set.Reads() {
		err := r.sources.Unwatchable(KindAt{set.Export(), gvk}, true)
		imported, _ := r.Imports.Get(KindAt{set.Export(), gvk})
		if set.Export() != "" && !imported.Failure.IsZero() && !imported.Imported {
			err = kube.ErrNotServed
		}
		if err == nil {
			continue
		}
		kind, field := plan.KindOf(gvk), "spec.resources"
		if i := slices.IndexFunc(set.Spec.Resources, func(r v1alpha1.Resource) bool { return r.Kind == kind }); i >= 0 {
			field = fmt.Sprintf("spec.resources[%d]", i)
		}
		if !errors.Is(err, kube.ErrNotServed) {
			return problem.New(reason, "%s: %s %s cannot be watched on the hub: %s", field, kind.APIVersion, kind.Kind, kube.Describe(err))
		}
		p := Because(reason, cmp.Or(imported.Failure, problem.New("", "it is being imported")))
		return p.Within(fmt.Sprintf("%s: the hub does not serve %s %s; ", field, kind.APIVersion, kind.Kind))
	}
	if err := r.sources.Tenants.Fault(set.Export()); err != nil && set.Export() != "" {
		return Because(reason, problem.Of("", err).Within("spec.source.apiExport: "))
	}
	return problem.Problem{}
}

// SawSourceGo reports whether a copy's source was seen to go for each of its SyncSets. They may read it through different exports.
func (r *Rules) SawSourceGo(c *apply.Copy) bool {
	return !slices.ContainsFunc(c.SyncSets, func(name string) bool {
		key := plan.Key{Source: c.Source}
		if set, ok := r.Sets.Get(name); ok {
			key.Export = set.Export()
		}
		return !r.sources.SawGo(key)
	})
}

// WentUnseen reports whether a copy's source is absent from the cache, though nobody saw it deleted or let go of its kind.
func (r *Rules) WentUnseen(c *apply.Copy) (unseen, sure bool) {
	if obj := r.sources.Cached(c.Source); obj != nil {
		site := r.sources.SiteOf(obj.Key) // a claimed object outlives its binding, and stays in the watch
		unbound := errors.Is(site.Err, ErrNoTenant) && r.sources.Tenants.Fault(obj.Export) == nil
		return unbound && !r.sources.SawGo(obj.Key), unbound || site.Live || obj.Terminating
	}
	_, known := r.Sets.Get(c.SyncSets[0])
	return (len(r.sources.KeysOf(c.Source)) > 0 || !known) && !r.SawSourceGo(c), true
}

// UsersOfBundle returns the sets that name a Bundle, the oldest first.
func (r *Rules) UsersOfBundle(name string) []*plan.Set {
	return slices.DeleteFunc(slices.Clone(r.SortedSets()), func(set *plan.Set) bool { return !plan.NamesBundle(set.SyncSet, name) })
}
