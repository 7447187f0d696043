package controllers

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// remove decides about a copy that has no entry, and acts on that.
func (v *visit) remove(ctx context.Context, target apply.Target) error {
	c := v.result.copy
	switch {
	case v.memory.removed == c.ResourceVersion:
		v.say(v1alpha1.Progressing, "it is being removed")
		return nil
	case !v.hub.settled() || !v.recorded.Load() || !v.copies.Started():
		v.comeBack(v.loop.Postpone) // its entry may be on the way, and the latches count all copies
		return nil
	case v.suspended():
		v.result.undecided = true
		v.say(v1alpha1.Held, v.standstill())
		return nil
	case v.gate != nil && v.gate.sealed != nil:
		v.say(v1alpha1.Progressing, "its file has yet to be removed") // afterGit proposes that
		return nil
	}

	v.memory.waits.known(time.Now())
	evidence := v.evidence(ctx, &c.Copy)
	if v.gate != nil && (len(c.SyncSets) > 0 || !v.isNamespace()) { // a namespace made for its contents has no file
		evidence = v.gate.weigh(v.id, evidence)
	}
	if c.Terminating && !evidence.Orphaned() {
		v.say(v1alpha1.Progressing, c.Departure())
		return nil
	}
	if !v.isNamespace() && v.waitWhile(toDelete, v.laterStageLeaving(), v.loop.Remind) {
		return nil
	}
	decision := v.decide(&c.Copy, evidence)
	if decision.Action == prune.Delete && v.isNamespace() {
		defer v.vacating.Delete(v.id.Name)
		decision = v.vacate(ctx, target, decision)
	} else if decision.Action == prune.Delete {
		decision = v.outlast(ctx, target, decision)
	}
	v.note(decision, &c.Copy)
	switch decision.Action {
	case prune.Delete:
		return v.removed(ctx, "Pruned", &v.tally.pruned, decision, target.Delete(ctx, v.id, &c.Copy))
	case prune.Release:
		return v.removed(ctx, "Released", &v.tally.released, decision, target.Release(ctx, v.id, &c.Copy))
	case prune.Wait:
		v.say(v1alpha1.Progressing, decision.Reason)
		return loop.ErrRetry
	case prune.Retry:
		v.say(v1alpha1.Held, decision.Reason)
		return loop.ErrRetry
	default:
		v.say(v1alpha1.Held, decision.Reason)
		return nil
	}
}

// note keeps what the Inventory's holds are made from.
func (v *visit) note(decision prune.Decision, c *apply.Copy) {
	v.result.undecided, v.result.uid = decision.Action < prune.Latch, c.UID
	if decision.Action == prune.Latch {
		v.result.latch = new(decision)
	}
}

func (v *visit) removed(ctx context.Context, how string, count *atomic.Int64, decision prune.Decision, err error) error {
	if apierrors.IsConflict(err) {
		v.say(v1alpha1.Progressing, "it is being removed")
		return loop.ErrRetry
	}
	if err != nil {
		v.fail(nil, v1alpha1.Failed, "it cannot be removed: "+apply.Describe(err, apply.Subject(v.id, v.result.copy.Source)))
		return loop.ErrRetry
	}
	count.Add(1)
	log.FromContext(ctx).Info(how, "object", v.id.String(), "reason", decision.Reason)
	v.inventoryEvent(corev1.EventTypeNormal, how, v.about(decision.Reason))
	v.memory.removed = v.result.copy.ResourceVersion
	v.say(v1alpha1.Progressing, "it is being removed")
	return nil
}

// laterStageLeaving reports whether a copy that must go before this one is still on its way out.
func (v *visit) laterStageLeaving() bool {
	custom := prune.Custom(v.id.GroupKind()) // it goes before all that is built in: see outlast
	return slices.ContainsFunc(v.kinds.Keys(), func(kind schema.GroupKind) bool {
		return apply.KindStage(kind) > apply.Stage(v.id) && (!custom || prune.Custom(kind)) && slices.ContainsFunc(v.copiesIn.Keys(scope{kind: kind}), v.leaving)
	})
}

func (l *lane) leaving(id inventory.ID) bool {
	if c, ok := l.copies.Objects.Get(id); !ok || !c.Marked || l.want(id) != nil {
		return false
	}
	r, ok := l.rows.Get(id)
	if ok && r.awaits != nil {
		c, _ := l.hub.clearances.Get(*r.awaits)
		return c != nil && c.open
	}
	return !ok || !r.leftover || r.health == v1alpha1.Progressing
}
