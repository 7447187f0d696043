package gc

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// stillNeeded fails while a copy that stays refers to this one, or its source may still want it.
// Otherwise it names a copy that refers to it and must go first, if there is one.
func (r *removal) stillNeeded(c *apply.Copy, world plan.World) (first string, err error) {
	if err := r.BehindReferrer(r.ID); err != nil {
		return "", err
	}
	for _, id := range r.ReferrersOf(r.ID) {
		referrer := r.Copy(id)
		if referrer == nil || !referrer.Marked || id == r.ID {
			continue
		}
		if item := r.Rendered(id); item != nil {
			if err := r.doneWithIt(item, world); err != nil {
				return "", err
			}
		} else if !r.goTogether(c, id, referrer) {
			first = cmp.Or(first, fmt.Sprintf("%s still refers to it", id))
		}
	}
	for _, name := range c.SyncSets {
		if set, ok := r.gc.Rules.Sets.Get(name); ok && !set.Names(c.Source.GroupKind()) {
			if obstacle := r.Blind(func(kind schema.GroupKind) bool { return set.RuleFor(kind) != nil }); obstacle != "" {
				return "", fmt.Errorf("what refers to it is not known: %s", obstacle)
			}
		}
	}
	return first, nil
}

// doneWithIt fails unless live reads show that a referrer's source no longer brings the copy along.
// The caches take an object that a tenant hides for one that is gone.
func (r *removal) doneWithIt(referrer *plan.Item, world plan.World) error {
	p, err := plan.Make(referrer.Plan.Source, world)
	if err != nil {
		return err
	}
	for _, o := range p.Outputs {
		if r.ID.Namespace == "" && o.Rule.Passive && o.Entry == nil {
			o.ID.Namespace = "" // an unseen kind is taken to have namespaces
		}
		switch {
		case o.Target != r.Name:
		case o.Entry == nil && (o.ID == r.ID || o.ID == referrer.ID):
			return o.Hold
		case o.ID == r.ID:
			return prune.ErrBehind
		}
	}
	return nil
}

// goTogether reports whether an unwanted referrer waits for this copy in turn, so that neither would ever go.
// One whose source is still placed somewhere may be kept for a move, and goes first.
func (r *removal) goTogether(c *apply.Copy, id inventory.ID, referrer *state.Copy) bool {
	_, placed := r.gc.Plans.Get(c.Source)
	_, moving := r.gc.Plans.Get(referrer.Source)
	return (placed || !moving) && r.refersTo(id)
}

// refersTo reports whether this copy needs another, directly or through others.
func (r *removal) refersTo(id inventory.ID) bool {
	seen := sets.New(id)
	for queue := []inventory.ID{id}; len(queue) > 0; queue = queue[1:] {
		referrers := r.ReferrersOf(queue[0])
		if slices.Contains(referrers, r.ID) {
			return true
		}
		unseen := slices.DeleteFunc(referrers, seen.Has)
		queue = append(queue, unseen...)
		seen.Insert(unseen...)
	}
	return false
}
