package syncer

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/infra/loop"
)

// ApplyLag is the time that a change takes to reach its copy.
var ApplyLag = prometheus.NewHistogram(prometheus.HistogramOpts{
	Name: "syncset_apply_lag_seconds", Help: "The time from a new or changed entry being due to its copy being written.",
	Buckets: prometheus.ExponentialBuckets(0.004, 4, 9),
})

var errScope = problem.New("ScopeDiffers", "its kind has namespaces on only one of the hub and the target").WithHint("use as to name a kind of the same scope<rules>").Public()

// sync brings the copy in line with the desired item, unless something holds that.
func (a *attempt) sync(ctx context.Context) error {
	switch item := a.Desired; {
	case item.Entry == nil && item.Unsure:
		a.LeaveOpen()
		return nil
	case item.Entry == nil && item.Awaited:
		a.Say(v1alpha1.Progressing, item.Hold)
		return nil
	case item.Entry == nil:
		a.Warn(v1alpha1.Held, item.Hold)
		return nil
	case item.Rule.Release != nil && !a.resource.Namespaced && a.ID.Namespace != "":
		a.w.Replan(a.Plan.Source) // its kind was not known here when it was planned
		a.ComeBack(a.Queue.Postpone)
		return nil
	case a.resource.Namespaced != (a.ID.Namespace != ""):
		a.Warn(v1alpha1.Held, errScope)
		return nil
	}
	if last := a.spent(); last != nil {
		a.Result.Copy = last
		a.judge()
		return nil
	}
	var c *apply.Copy
	if a.Result.Copy != nil {
		c = &a.Result.Copy.Copy
	}
	if !a.Desired.Hold.IsZero() && !a.w.Hub.ID.Converged(a.Desired.Entry, c, a.Memory.Memory) {
		a.SayHeld(a.Desired)
		return nil
	}
	if c == nil {
		if ready, err := a.prepare(ctx); !ready {
			return err
		}
	} else if last, ok := a.Departed.Get(a.ID); ok && last.UID != c.UID && !last.Verdict.Finished {
		a.Departed.Delete(a.ID) // it would hide what becomes of this one
	}
	return a.converge(ctx, c)
}

func (a *attempt) converge(ctx context.Context, c *apply.Copy) error {
	due := a.Queue.Since(a.ID)
	outcome := a.writer.Converge(ctx, a.Desired.Entry, c, a.Memory.Memory)
	a.Memory.Memory, a.Result.Blocked = outcome.Memory, outcome.Blocked
	if outcome.Object != nil {
		a.Result.Copy = a.Take(outcome.Object, a.resource)
		if outcome.Health == "" && (c == nil || c.Digest != a.Desired.Entry.Digest()) {
			ApplyLag.Observe(time.Since(due).Seconds())
		}
	}
	if outcome.Repaired != "" {
		a.Tally.Repaired.Add(1)
		log.FromContext(ctx).Info("Repaired drift", "object", a.ID.String(), "drift", outcome.Repaired)
		repaired := problem.New("", "%s", outcome.Repaired).Summarized("a change to the copy was undone")
		a.w.Events.OnSource(a.Plan, corev1.EventTypeNormal, a.About("DriftRepaired", repaired))
	}
	if outcome.RetryAfter > 0 {
		a.Queue.Remind(a.ID, outcome.RetryAfter)
	}
	if outcome.Health != "" {
		a.Warn(outcome.Health, outcome.Problem)
	} else {
		outcome.Retry = !a.rejudge(ctx)
		a.askForConsumers(ctx)
		if !outcome.Left.IsZero() && a.Desired.Dispute.IsZero() && a.Result.Copy.Verdict.Health.Severity() <= v1alpha1.Degraded.Severity() {
			a.Warn(v1alpha1.Degraded, outcome.Left)
		} else {
			a.judge()
		}
		outcome.Retry = a.sendStatus(ctx) != nil || outcome.Retry
	}
	if outcome.Retry {
		return loop.ErrRetry
	}
	return nil
}

// sendStatus gives a copy the status of its origin, where that travels.
func (a *attempt) sendStatus(ctx context.Context) error {
	c, status := a.Result.Copy, a.Desired.Status
	if status == "" || !a.Desired.Hold.IsZero() {
		return nil
	}
	capped, _ := summary.Cap(state.DecodeStatus(status), state.StatusLimit)
	if cmp.Or(string(capped), "{}") == cmp.Or(c.Status, "{}") && !c.Truncated || a.Memory.Sent == c.ResourceVersion+status {
		return nil
	}
	if !a.resource.HasStatus {
		a.w.Events.WarnOnce(a.Plan, a.About("NoStatusSubresource", problem.New("", "the kind has no status subresource there, so its status stays behind")))
		return nil
	}
	if wait := a.w.Sending.Take(a.ID, time.Now()); wait > 0 { // a controller there may be writing it too
		a.Queue.Remind(a.ID, wait)
		return nil
	}
	obj, err := a.writer.SetStatus(ctx, a.ID, &c.Copy, status)
	switch {
	case err == nil:
		a.Result.Copy = a.Take(obj, a.resource)
		a.Memory.Sent = a.Result.Copy.ResourceVersion + status
		return nil
	case !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
		a.Warn(v1alpha1.Failed, problem.New("StatusRefused", "its status cannot be written: %s", apply.Describe(err, apply.Subject(a.ID, c.Source))))
	}
	return loop.ErrRetry
}
