package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// Checker tries each proposed change on its target in a dry run. It has a queue of its own, and so delays no repair.
type Checker struct {
	*state.Cluster
	Hub   apply.Hub
	Tries loop.Loop[inventory.ID]

	// defining finds the proposed CRD of a kind.
	defining table.Index[schema.GroupKind, inventory.ID]
}

// Follow asks for a trial of each change that is proposed, until ctx ends.
func (r *Checker) Follow(ctx context.Context) {
	r.defining = table.NewIndex(r.Git.Proposing, func(id inventory.ID, entry *inventory.Entry) []schema.GroupKind {
		if entry == nil || id.GroupKind() != kube.CRDKind.GroupKind() {
			return nil
		}
		return []schema.GroupKind{bundle.DefinedBy(entry.Object())}
	})
	r.Git.Proposing.Subscribe(ctx, func(c table.Change[inventory.ID, *inventory.Entry]) { r.Tries.Add(c.Key) })
}

// Reconcile tries one change. One that has not passed is tried again, since the cause may be the cluster's.
func (r *Checker) Reconcile(ctx context.Context, id inventory.ID) error {
	entry, proposed := r.Git.Proposing.Get(id)
	if !proposed {
		r.Git.Trials.Delete(id)
		return nil
	}
	trial := review.Trial{Entry: entry}
	if trial.Result, trial.Why = r.try(ctx, id, entry); ctx.Err() != nil {
		return nil
	}
	r.Git.Trials.Set(id, trial)
	if t := r.Target(); trial.Result != v1alpha1.CheckPassed && t != nil && t.Spec.Git != nil {
		r.Tries.Remind(id, max(review.Interval(t.Spec.Git), time.Second))
	}
	return nil
}

func (r *Checker) try(ctx context.Context, id inventory.ID, entry *inventory.Entry) (_ v1alpha1.CheckResult, why string) {
	target := apply.Target{Hub: r.Hub, Endpoint: r.Endpoint(), Resource: r.WatchOf(id.GroupKind()).Resource}
	if outside := r.Target().Outside(id); !outside.IsZero() && entry != nil {
		return v1alpha1.CheckFailed, outside.Error()
	} else if !outside.IsZero() {
		return v1alpha1.CheckPassed, "not tried: " + outside.Message
	}
	if target.Endpoint == nil {
		return v1alpha1.CheckPending, "the target is not connected"
	}
	if entry == nil {
		return r.tryRemoval(ctx, target, id)
	}
	if target.Resource.GroupVersionKind != entry.GroupVersionKind() {
		var err error
		switch target.Resource, err = target.Endpoint.Resolve(ctx, entry.GroupVersionKind()); {
		case errors.Is(err, kube.ErrNotServed) && r.defining.Has(id.GroupKind()):
			return untried("CRD")
		case errors.Is(err, kube.ErrNotServed):
			return v1alpha1.CheckFailed, fmt.Sprintf("the target does not serve %s %s", entry.GroupVersionKind().GroupVersion(), id.Kind)
		case err != nil:
			return v1alpha1.CheckPending, kube.Describe(err)
		}
	}
	if target.Endpoint.Confined() && !target.Resource.Namespaced { // whatever namespace its entry names
		return v1alpha1.CheckFailed, r.Target().Outside(inventory.ID{}).Error()
	}
	var known *apply.Copy
	if c := r.Copy(id); c != nil {
		known = &c.Copy
	}
	switch outcome, replaces := target.Try(ctx, entry, known); {
	case replaces, outcome.Health == "", outcome.Health == v1alpha1.Degraded:
		return v1alpha1.CheckPassed, ""
	case outcome.Blocked:
		return v1alpha1.CheckPassed, "not tried: " + outcome.Problem.Message
	case outcome.Health == v1alpha1.Progressing, outcome.Health == v1alpha1.Unreachable:
		return v1alpha1.CheckPending, outcome.Problem.Message
	case outcome.Health == v1alpha1.Conflict:
		return v1alpha1.CheckFailed, outcome.Problem.Error()
	default:
		return r.excuse(ctx, target, entry, outcome.Problem.Error())
	}
}

// excuse tells a refusal from a failure that is only for want of something that comes with the change.
func (r *Checker) excuse(ctx context.Context, target apply.Target, entry *inventory.Entry, refusal string) (v1alpha1.CheckResult, string) {
	id := entry.ID()
	coming := func(id inventory.ID) bool {
		account, _ := r.Git.Proposing.Get(id)
		return id.Kind == "ServiceAccount" && account != nil && r.Copy(id) == nil
	}
	switch {
	case r.defining.Has(id.GroupKind()):
		return untried("CRD")
	case id.Group == "" && id.Kind == "Pod" && slices.ContainsFunc(render.References(entry.Object()), coming):
		return untried("ServiceAccount")
	case id.Namespace != "" && r.Copy(id) == nil:
		described, _ := r.Git.Proposing.Get(apply.NamespaceID(id.Namespace)) // that has a trial of its own
		if missing, err := target.TryNamespace(ctx, id.Namespace); missing && (err == nil || described != nil) {
			return untried("namespace")
		}
	}
	return v1alpha1.CheckFailed, refusal
}

func untried(precursor string) (v1alpha1.CheckResult, string) {
	return v1alpha1.CheckPassed, "not tried, since its " + precursor + " comes with it"
}

func (r *Checker) tryRemoval(ctx context.Context, target apply.Target, id inventory.ID) (v1alpha1.CheckResult, string) {
	c := r.Copy(id)
	switch {
	case !r.Sees(id.GroupKind()) && !r.WatchAt(id).Live:
		return v1alpha1.CheckPending, "its kind cannot be watched there"
	case c == nil || !c.Marked || c.Prune == inventory.PruneDisabled:
		return v1alpha1.CheckPassed, ""
	}
	err := target.TryDelete(ctx, id)
	if _, refused := errors.AsType[*apierrors.StatusError](err); refused {
		return v1alpha1.CheckFailed, apply.Describe(err, apply.Subject(id, c.Source))
	} else if err != nil {
		return v1alpha1.CheckPending, kube.Describe(err)
	}
	return v1alpha1.CheckPassed, ""
}
