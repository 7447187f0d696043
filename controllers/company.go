package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/loop"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/prune"
	"syncset.dev/syncset/internal/summary"
	"syncset.dev/syncset/inventory"
)

// stillNeeded fails while a copy refers to this one that is kept on earlier content, or whose source may still want it.
func (v *visit) stillNeeded(c *apply.Copy, world plan.World) error {
	anonymous := v.id
	anonymous.Name = ""
	referrers := slices.Concat(v.referrers.Keys(v.id), v.referrers.Keys(anonymous))
	slices.SortFunc(referrers, inventory.ID.Compare)
	for _, id := range referrers {
		referrer, ok := v.copies.Objects.Get(id)
		if !ok || !referrer.Marked || id == v.id {
			continue
		}
		want := v.want(id)
		if digestOf(want) != referrer.Digest {
			return fmt.Errorf("%s still refers to it", id)
		}
		// The caches take an object that a tenant hides for one that is gone.
		p, err := plan.Make(want.Plan.Source, world)
		if err != nil {
			return err
		}
		for _, claim := range p.Claims {
			if claim.Target == v.name && claim.Entry == nil && (claim.ID == v.id || claim.ID == id) {
				return errors.New(claim.Hold)
			}
			if claim.Target == v.name && claim.ID == v.id {
				return prune.ErrBehind
			}
		}
	}
	for _, name := range c.SyncSets {
		if set, ok := v.hub.rules.Get(name); ok && !set.Names(c.Source.GroupKind()) {
			if obstacle := v.blind(func(kind schema.GroupKind) bool { return set.RuleFor(kind) != nil }); obstacle != "" {
				return fmt.Errorf("what refers to it is not known: %s", obstacle)
			}
		}
	}
	return nil
}

// sendStatus gives a copy the status of its origin, where that travels.
func (v *visit) sendStatus(ctx context.Context, want *plan.Want, target apply.Target) error {
	c := v.result.copy
	if want.Status == "" || v.hold(want) != "" {
		return nil
	}
	if capped, _ := summary.Cap(decodeStatus(want.Status), statusLimit); string(capped) == c.status && !c.truncated || v.memory.sent == c.ResourceVersion+want.Status {
		return nil
	}
	if !target.Resource.HasStatus {
		v.hub.warnOnce(want.Plan, "NoStatusSubresource", v.about("the kind has no status subresource there, so its status stays behind"))
		return nil
	}
	if wait := v.sending.Take(v.id, time.Now()); wait > 0 { // a controller there may be writing it too
		v.loop.Remind(v.id, wait)
		return nil
	}
	obj, err := target.SetStatus(ctx, v.id, &c.Copy, want.Status)
	switch {
	case err == nil:
		v.result.copy = v.take(obj, target.Resource)
		v.memory.sent = v.result.copy.ResourceVersion + want.Status
		return nil
	case !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
		v.fail(want, v1alpha1.Failed, "its status cannot be written: "+apply.Describe(err, v.id))
	}
	return loop.ErrRetry
}

// existing is the plan.World's Existing.
func (h *hub) existing(target, set string, source inventory.Source, wanted inventory.ID, anyNamespace bool) inventory.ID {
	l, ok := h.lanes.Get(target)
	if !ok {
		return wanted
	}
	ids := slices.DeleteFunc(l.copiesOf.Keys(source), func(id inventory.ID) bool {
		c, ok := l.copies.Objects.Get(id)
		if !ok || !c.Marked || c.Terminating || !slices.Contains(c.SyncSets, set) ||
			id.GroupKind() != wanted.GroupKind() || id.Namespace != wanted.Namespace && !anyNamespace {
			return true
		}
		if id == wanted {
			return false
		}
		want := l.want(id)
		return want != nil && want.Rule.Passive // it is there as another source's related object
	})
	if id, ok := l.inherited.Get(source); ok && len(ids) == 0 && id.GroupKind() == wanted.GroupKind() {
		return id
	}
	if len(ids) == 0 || slices.Contains(ids, wanted) {
		return wanted
	}
	return slices.MinFunc(ids, inventory.ID.Compare)
}

// misnamed reports whether the source turns out to have a copy under another name, which it then keeps.
// Plans are made before the copies are known, so this is asked before one is created.
func (v *visit) misnamed(ctx context.Context, want *plan.Want, target apply.Target) (bool, error) {
	if want.Set == nil || want.Rule.Passive || v.gate != nil {
		return false, nil
	}
	source := want.Plan.Source
	if want.Set.Spec.Adopt && source.Workspace != "" && !v.memory.searched {
		id, found, err := target.AgentCopy(ctx, source)
		if err != nil {
			return false, err
		}
		if v.memory.searched = true; found {
			v.inherited.Set(source, id)
		}
	}
	if v.hub.existing(v.name, want.Set.Name, source, v.id, want.Rule.KeepsNamespace()) == v.id {
		return false, nil
	}
	v.hub.loops.source.Add(source)
	return true, nil
}
