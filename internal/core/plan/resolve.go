package plan

import (
	"cmp"
	"slices"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// Want is what one target should have under one ID, when all claims on it are weighed.
type Item struct {
	// Claim is the oldest. Its entry names every set that renders it alike.
	Output
	// Plan is that of the claim's source.
	Plan *Plan
	// SyncSets and Sources are those of all claims, the losing ones too.
	SyncSets []string
	Sources  []inventory.Source
	// Dispute names the claims that differ from the oldest.
	Dispute problem.Problem
}

// Resolve weighs the claims of plans on one ID on one target. It returns nil if there is none.
func Resolve(plans []*Plan, target string, id inventory.ID) *Item {
	var wants []Item
	for _, p := range plans {
		for _, claim := range p.Outputs {
			if claim.Target == target && claim.ID == id {
				wants = append(wants, Item{Output: claim, Plan: p})
			}
		}
	}
	if len(wants) == 0 {
		return nil
	}
	slices.SortFunc(wants, func(a, b Item) int {
		return cmp.Or(a.Set.Compare(b.Set), cmp.Compare(a.rank(), b.rank()), a.Plan.Created.Compare(b.Plan.Created), cmp.Compare(a.Plan.Source.Ref(), b.Plan.Source.Ref()))
	})
	// An object that is a source too is judged, and applied, by its own rule.
	if i := slices.IndexFunc(wants, func(w Item) bool { return !w.Rule.Passive && w.alike(wants[0]) }); i > 0 {
		wants[0], wants[i] = wants[i], wants[0]
	}
	winner := wants[0]
	winner.SyncSets, winner.Sources = winner.Set.alone, winner.Plan.alone
	for _, other := range wants[1:] {
		// Tenants share nothing but a namespace, and learn nothing of each other.
		if other.Plan.Source.Workspace == winner.Plan.Source.Workspace || other.Shared() {
			winner.weigh(other)
		}
	}
	return &winner
}

// rank puts an object that is a source itself before the same as a dependency.
func (c Output) rank() int {
	if c.Rule.Passive {
		return 1
	}
	return 0
}

func (w *Item) alike(other Item) bool {
	return w.Entry != nil && other.Entry != nil && w.Entry.Source == other.Entry.Source && w.Entry.Digest() == other.Entry.Digest()
}

// Shared reports whether the claim is for the namespace that a tenant's copy is in.
func (c Output) Shared() bool { return c.Rule == dependencyRules[NamespaceKind.Kind] }

func (w *Item) weigh(other Item) {
	w.SyncSets = appendNew(w.SyncSets, other.Set.Name)
	if w.Sources[len(w.Sources)-1] != other.Plan.Source { // thousands may share a namespace, so there is no search
		w.Sources = append(w.Sources, other.Plan.Source)
	}
	if w.Rule.Passive { // a source's status comes from its copy, and would go round
		w.Status = cmp.Or(w.Status, other.Status)
	}
	if w.Entry == nil {
		return
	}
	switch differs := other.Entry != nil && other.Entry.Digest() != w.Entry.Digest(); {
	case differs && other.Shared() && w.Shared(): // their sources may be different tenants'
		w.Dispute = problem.New(reasonDisputed, "SyncSets %s and %s have different tenants.namespaceLabels", w.Set.Name, other.Set.Name).
			WithHint("make them agree")
	case differs && other.Shared(): // a tenant's own Namespace has the labels too
	case differs:
		w.Dispute = cmp.Or(w.Dispute, problem.New(reasonDisputed, "SyncSet %s renders it from %s and wins, being older; SyncSet %s renders it otherwise from %s", w.Set.Name, w.Plan.Source, other.Set.Name, other.Plan.Source).
			WithHint("make them agree, or select it only once"))
	default:
		w.Share(other.Set, other.Entry != nil && other.Entry.Policy.Prune == inventory.PruneDisabled)
	}
}

// Share adds a set to those that the copy names. Keeping wins over deleting.
func (w *Item) Share(set *Set, keep bool) {
	shared := *w.Entry
	shared.SyncSets = appendNew(slices.Clip(shared.SyncSets), set.Name)
	if keep || !set.Prunes() && shared.Policy.Prune == inventory.PruneAuto {
		shared.Policy.Prune = inventory.PruneDisabled
	}
	w.Entry = &shared
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
