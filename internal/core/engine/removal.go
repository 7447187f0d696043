package engine

import (
	"fmt"
	"slices"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// Unwanted is a copy that has no item. Source and SyncSets are from its marks.
type Unwanted struct {
	plan.Place
	Source   inventory.Source
	SyncSets []string
	// Set looks a SyncSet up, and Leaving reports whether the SyncTarget is being deleted.
	Set     func(name string) (*plan.Set, bool)
	Leaving func() bool
}

// Owners returns each SyncSet's part in the removal. The arguments are those of [plan.Set.Owner].
func (u Unwanted) Owners(selected func(*plan.Set) bool, blind func(*plan.Set) problem.Problem) (owners []prune.Owner) {
	for _, name := range u.SyncSets {
		owner := prune.Owner{Name: name, Missing: true}
		if set, ok := u.Set(name); ok {
			owner = set.Owner(u.Source.GroupKind(), selected, blind)
		}
		owners = append(owners, owner)
	}
	return owners
}

// AnyOwner reports whether one of the copy's SyncSets passes a test.
func (u Unwanted) AnyOwner(test func(*plan.Set) bool) bool {
	return slices.ContainsFunc(u.SyncSets, func(name string) bool {
		set, ok := u.Set(name)
		return ok && test(set)
	})
}

// Answer fails unless a fresh plan of the source, made with these sets, leaves no doubt that the copy is unwanted.
// unwatched reads a source on the hub whose kind no SyncSet selects.
func (u Unwanted) Answer(p *plan.Plan, sets []*plan.Set, unwatched func() (*plan.Object, error)) (prune.Answer, error) {
	if err := p.Doubt(u.Target, u.ID, u.SyncSets, u.Leaving()); err != nil {
		return prune.Answer{}, err
	}
	onHub, gone := u.Source.Workspace == "", p.Gone
	heeded := onHub || u.AnyOwner(func(set *plan.Set) bool { return set.Spec.AllowAnnotations })
	answer := prune.Answer{Gone: gone, Keep: p.Keep && heeded}
	if !gone && p.UID == "" && onHub && u.Source.Bundle == "" {
		source, err := unwatched()
		if err != nil {
			return answer, err
		}
		answer.Keep, gone = source != nil && source.Keep, source == nil
	}
	if i := slices.IndexFunc(sets, func(set *plan.Set) bool { return set.MayWant(u.Source) }); i >= 0 && !gone && !u.Leaving() {
		return answer, fmt.Errorf("SyncSet %s is invalid, and may want it once it is mended", sets[i].Name)
	}
	return answer, nil
}
