// Package gc removes the copies that are no longer desired. That a copy has no desired state proves nothing,
// so gc gathers evidence from live reads for each try, and asks the gates.
package gc

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// Collector removes the copies of one target.
type Collector struct {
	Sources *state.Sources
	Rules   *state.Rules
	Plans   *state.Plans
	Steps   state.Steps
	Live    state.Reader
	Events  state.Events
	// Witnesses add to the evidence, and Gates may delay what follows from it.
	Witnesses []state.Witness
	Gates     []state.RemovalGate
	// Replan asks for a source to be planned again.
	Replan func(...inventory.Source)

	// listing lets one worker list a namespace's Pods for all.
	listing singleflight.Group
}

// removal is one try at removing a copy.
type removal struct {
	*state.Attempt
	gc     *Collector
	writer state.Writer
}

func going(released bool) problem.Problem {
	if released {
		return problem.New("Removing", "it is being released")
	}
	return problem.New("Removing", "it is being removed")
}

// Collect decides about a copy that has no desired state, and acts on that.
func (gc *Collector) Collect(ctx context.Context, a *state.Attempt, writer state.Writer) error {
	r, c := &removal{a, gc, writer}, a.Result.Copy
	switch {
	case a.Memory.Removed == c.ResourceVersion:
		a.Say(v1alpha1.Progressing, going(a.Memory.LetGo))
		return nil
	case !a.Recorded.Load() || !a.Copies.Started() || !a.MayRemove(&c.Copy):
		a.ComeBack(a.Queue.Postpone) // its item may be on the way, and the holds count all copies
		return nil
	case a.Suspended():
		a.Result.Undecided = true
		a.Say(v1alpha1.Held, a.Standstill())
		return nil
	case a.Review != nil && a.Review.Sealed != nil:
		a.Say(v1alpha1.Progressing, problem.New("Removing", "its file has yet to be removed")) // the approval gate proposes that
		return nil
	}

	a.Memory.Waits.Known(time.Now())
	evidence := r.evidence(ctx, &c.Copy, false)
	if c.Terminating && !evidence.Orphaned() {
		a.Say(v1alpha1.Progressing, problem.New("Terminating", "%s", c.Departure()))
		return nil
	}
	if !state.IsNamespace(a.ID) && a.WaitWhile(state.ToDelete, r.laterStageLeaving(), a.Queue.Remind) {
		return nil
	}
	d := r.decide(&c.Copy, evidence)
	if d.Action == prune.Delete && state.IsNamespace(a.ID) {
		defer a.Vacating.Delete(a.ID.Name)
		d = r.vacate(ctx, d)
	} else if d.Action == prune.Delete {
		d = r.outlast(ctx, d)
	}
	r.note(d, &c.Copy)
	return r.act(ctx, d)
}

// Propose says what would become of a copy whose removal is only being proposed, and removes nothing.
func (gc *Collector) Propose(ctx context.Context, a *state.Attempt, c *apply.Copy) prune.Decision {
	r := &removal{Attempt: a, gc: gc}
	d := r.decide(c, r.evidence(ctx, c, true))
	r.note(d, c)
	return d
}

func (r *removal) decide(c *apply.Copy, evidence prune.Case) prune.Decision {
	d := prune.Decide(evidence)
	for _, gate := range r.gc.Gates {
		d = gate.AdmitRemoval(r.Attempt, c, evidence, d)
	}
	d.Why = state.Private(d.Why)
	return d
}

// note keeps what the Inventory's holds are made from.
func (r *removal) note(d prune.Decision, c *apply.Copy) {
	r.Result.Undecided, r.Result.UID, r.Result.Waiting = d.Action < prune.NeedsConfirmation, c.UID, d.Waiting
	if d.Action == prune.NeedsConfirmation {
		r.Result.NeedsConfirmation = new(d)
	}
}

func (r *removal) act(ctx context.Context, d prune.Decision) error {
	switch c := &r.Result.Copy.Copy; d.Action {
	case prune.Delete:
		return r.removed(ctx, "Pruned", &r.Tally.Pruned, d, r.writer.Delete(ctx, r.ID, c))
	case prune.Release:
		return r.removed(ctx, "Released", &r.Tally.Released, d, r.writer.Release(ctx, r.ID, c))
	case prune.Wait:
		r.Say(v1alpha1.Progressing, d.Why)
		return loop.ErrRetry
	case prune.Retry:
		r.Say(v1alpha1.Held, d.Why)
		return loop.ErrRetry
	default:
		r.Say(v1alpha1.Held, d.Why)
		return nil
	}
}

func (r *removal) removed(ctx context.Context, how string, count *atomic.Int64, d prune.Decision, err error) error {
	r.Memory.LetGo = d.Action == prune.Release
	r.Say(v1alpha1.Progressing, going(r.Memory.LetGo))
	if err != nil && !apierrors.IsConflict(err) {
		r.Warn(v1alpha1.Failed, problem.New("RemovalRefused", "it cannot be removed: %s", apply.Describe(err, apply.Subject(r.ID, r.Result.Copy.Source))))
	}
	if err != nil {
		return loop.ErrRetry
	}
	count.Add(1)
	log.FromContext(ctx).Info(how, "object", r.ID.String(), "reason", d.Why.Error())
	r.gc.Events.OnInventory(r.Name, corev1.EventTypeNormal, r.About(how, d.Why))
	r.Memory.Removed = r.Result.Copy.ResourceVersion
	return nil
}

func decision(action prune.Action, reason, format string, args ...any) prune.Decision {
	return prune.Decision{Action: action, Why: problem.New(reason, format, args...)}
}
