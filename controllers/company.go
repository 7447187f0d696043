package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// behindReferrer fails while a copy that is kept on earlier content refers to this one.
func (l *lane) behindReferrer(needed inventory.ID) error {
	for _, id := range l.referrersOf(needed) {
		if referrer, ok := l.copies.Objects.Get(id); ok && referrer.Marked && id != needed {
			if want := l.want(id); want != nil && digestOf(want) != referrer.Digest {
				return fmt.Errorf("%s still refers to it", id)
			}
		}
	}
	return nil
}

// stillNeeded fails while a copy that stays refers to this one, or its source may still want it.
// Otherwise it names a copy that refers to it and must go first, if there is one.
func (v *visit) stillNeeded(c *apply.Copy, world plan.World) (first string, err error) {
	if err := v.behindReferrer(v.id); err != nil {
		return "", err
	}
	for _, id := range v.referrersOf(v.id) {
		referrer, ok := v.copies.Objects.Get(id)
		if !ok || !referrer.Marked || id == v.id {
			continue
		}
		want := v.want(id)
		if want == nil {
			if !v.goTogether(c, id, referrer) {
				first = cmp.Or(first, fmt.Sprintf("%s still refers to it", id))
			}
			continue
		}
		// The caches take an object that a tenant hides for one that is gone.
		p, err := plan.Make(want.Plan.Source, world)
		if err != nil {
			return "", err
		}
		for _, claim := range p.Outputs {
			if v.id.Namespace == "" && claim.Rule.Passive && claim.Entry == nil {
				claim.ID.Namespace = "" // an unseen kind is taken to have namespaces
			}
			if claim.Target == v.name && claim.Entry == nil && (claim.ID == v.id || claim.ID == id) {
				return "", errors.New(claim.Hold)
			}
			if claim.Target == v.name && claim.ID == v.id {
				return "", prune.ErrBehind
			}
		}
	}
	for _, name := range c.SyncSets {
		if set, ok := v.hub.rules.Get(name); ok && !set.Names(c.Source.GroupKind()) {
			if obstacle := v.blind(func(kind schema.GroupKind) bool { return set.RuleFor(kind) != nil }); obstacle != "" {
				return "", fmt.Errorf("what refers to it is not known: %s", obstacle)
			}
		}
	}
	return first, nil
}

func (l *lane) referrersOf(id inventory.ID) []inventory.ID {
	anonymous := id
	anonymous.Name = ""
	referrers := slices.Concat(l.referrers.Keys(id), l.referrers.Keys(anonymous))
	slices.SortFunc(referrers, inventory.ID.Compare)
	return referrers
}

// goTogether reports whether an unwanted referrer waits for this copy in turn, so that neither would ever go.
// One whose source is still placed somewhere may be kept for a move, and goes first.
func (v *visit) goTogether(c *apply.Copy, id inventory.ID, referrer *observed) bool {
	_, placed := v.hub.rendered.Get(c.Source)
	if _, moving := v.hub.rendered.Get(referrer.Source); moving && !placed {
		return false
	}
	return v.refersTo(id)
}

// refersTo reports whether this copy needs another, directly or through others.
func (v *visit) refersTo(id inventory.ID) bool {
	seen := sets.New(id)
	for queue := []inventory.ID{id}; len(queue) > 0; queue = queue[1:] {
		referrers := v.referrersOf(queue[0])
		if slices.Contains(referrers, v.id) {
			return true
		}
		queue = append(queue, slices.DeleteFunc(referrers, seen.Has)...)
		seen.Insert(referrers...)
	}
	return false
}

// sendStatus gives a copy the status of its origin, where that travels.
func (v *visit) sendStatus(ctx context.Context, want *plan.Item, target apply.Target) error {
	c := v.result.copy
	if want.Status == "" || v.hold(want) != "" {
		return nil
	}
	if capped, _ := summary.Cap(decodeStatus(want.Status), statusLimit); cmp.Or(string(capped), "{}") == cmp.Or(c.status, "{}") && !c.truncated || v.memory.sent == c.ResourceVersion+want.Status {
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
		v.fail(want, v1alpha1.Failed, "its status cannot be written: "+apply.Describe(err, apply.Subject(v.id, c.Source)))
	}
	return loop.ErrRetry
}
