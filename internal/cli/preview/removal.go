package preview

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

// decideRemovals weighs the copies that have no entry, then what those that stay need, and then their namespaces.
func (c *comparison) decideRemovals() {
	selecting, vacated, removals := c.after.selecting(), sets.New[string](), c.explain()
	for _, id := range c.ids {
		if removal, ok := removals[id]; ok {
			c.outcomes[id] = c.remove(c.cluster.copies[id], removal, selecting)
			vacated.Insert(id.Namespace)
		}
	}
	inhabited := sets.New[string]()
	for id := range c.after.outputs[c.target.Name] {
		inhabited.Insert(id.Namespace)
	}
	for id, o := range c.cluster.copies {
		item, action := c.after.item(c.target.Name, id), c.outcomes[id].action
		if action == Prune || action == Release {
			continue
		}
		if inhabited.Insert(id.Namespace); item != nil && item.Hold.IsZero() {
			continue
		}
		for _, needed := range render.References(o.object) {
			if c.outcomes[needed].action == Prune {
				c.outcomes[needed] = outcome{action: Hold, reason: "not pruned: a copy that stays still refers to it"}
			}
		}
	}
	for id, o := range c.cluster.copies {
		if id != apply.NamespaceID(id.Name) {
			continue
		}
		emptied := len(o.SyncSets) == 0 && vacated.Has(id.Name) && !inhabited.Has(id.Name) && c.after.item(c.target.Name, id) == nil
		switch {
		case !emptied && c.outcomes[id].action != Prune:
		case !o.Created:
			c.outcomes[id] = outcome{action: Release, reason: "we did not create it"}
		case inhabited.Has(id.Name):
			c.outcomes[id] = outcome{action: Release, reason: "other copies are in it"}
		default:
			c.outcomes[id] = outcome{action: Prune, reason: "its last copy goes; it is released instead if anything else is in it", from: o.object}
		}
	}
}

// selecting returns the sets that have an output on some target.
func (s *snapshot) selecting() sets.Set[*plan.Set] {
	found := sets.New[*plan.Set]()
	for _, p := range s.plans {
		for _, output := range p.Outputs {
			found.Insert(output.Set)
		}
	}
	return found
}

func (c *comparison) remove(o *observed, removal prune.Removal, selecting sets.Set[*plan.Set]) outcome {
	record := c.cluster.record
	evidence := prune.Case{
		Target: c.target.Name, Reviewed: c.target.Spec.Git != nil && c.target.Spec.Git.Mode == v1alpha1.GitReview,
		Marked: o.Marked, Prune: o.Prune, TargetDeleted: c.target.Deleting(), TargetOrphaned: c.target.Orphans(),
		Ask:     func() (prune.Answer, error) { return c.ask(o) },
		Explain: func(prune.Answer) (prune.Removal, error) { return removal, nil },
	}
	selected := func(set *plan.Set) bool { return set.Status.SelectedGeneration == set.Generation || selecting.Has(set) }
	for _, name := range o.SyncSets {
		owner := prune.Owner{Name: name, Missing: true}
		if set := c.after.set(name); set != nil {
			owner = set.Owner(o.Source.GroupKind(), selected, func(set *plan.Set) problem.Problem { return c.hub.blind(set, nil) })
		}
		evidence.Owners = append(evidence.Owners, owner)
	}
	evidence.Recall(record, o.UID)
	switch decision := prune.Decide(evidence); decision.Action {
	case prune.Delete:
		return outcome{action: Prune, reason: decision.Why.Error(), from: o.object}
	case prune.Release:
		return outcome{action: Release, reason: decision.Why.Error()}
	default:
		return outcome{action: Hold, reason: decision.Why.Error()}
	}
}

// ask fails unless the plan of a copy's source leaves no doubt that the copy is unwanted.
func (c *comparison) ask(o *observed) (prune.Answer, error) {
	if p := c.after.plans[o.Source]; p != nil {
		if err := p.Doubt(c.target.Name, inventory.IDOf(o.object), o.SyncSets, c.target.Deleting()); err != nil {
			return prune.Answer{}, err
		}
		for _, m := range p.Members {
			if why := m.Retains(c.target.Name); !why.IsZero() {
				return prune.Answer{}, why
			}
		}
	}
	key, heeded := plan.Key{Source: o.Source, Version: o.object.GroupVersionKind().Version}, o.Source.Workspace == ""
	for _, set := range slices.Concat(c.before.Sets, c.after.Sets) {
		if set.MayWant(o.Source) && c.after.set(set.Name) == set {
			return prune.Answer{}, fmt.Errorf("SyncSet %s is invalid, and may want it once it is mended", set.Name)
		}
		if slices.Contains(o.SyncSets, set.Name) && o.Source.Workspace != "" {
			key.Export, heeded = cmp.Or(key.Export, set.Export()), set.Spec.AllowAnnotations
		}
	}
	if p := c.before.plans[o.Source]; p != nil && p.Version != "" {
		key = p.Key
	}
	source, err := c.after.read(key)
	return prune.Answer{Gone: source == nil, Keep: source != nil && source.Keep && heeded}, cmp.Or(err, c.hub.shows(key))
}
