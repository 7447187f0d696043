// Package syncer is a target's worker. For each ID it takes what the gates release as the desired state, brings
// the copy in line with that, and hands a copy without a desired state to gc.
package syncer

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// Worker reconciles the IDs of one target.
type Worker struct {
	*state.Cluster
	Hub      *state.Hub
	API      *state.API
	Progress *state.Progress
	Events   state.Events
	// ReturnProblems has what keeps a source's objects from being returned, by target.
	ReturnProblems table.Table[inventory.Source, map[string]state.Finding]

	// Gates stand, in this order, between what is rendered and what is desired.
	Gates []state.Gate
	// Writer returns what writes the copies of a kind.
	Writer func(*kube.Endpoint, kube.Resource) state.Writer
	// Collect decides about a copy that is not desired, and acts on that.
	Collect func(context.Context, *state.Attempt, state.Writer) error
	// Replan asks for a source to be planned again.
	Replan func(...inventory.Source)
	Pods   *Pods
	// Sending paces the writes of a copy's status.
	Sending loop.Throttle[inventory.ID]

	// preparing lets one worker look after a new namespace for all, and listing lets one list its Pods.
	preparing, listing singleflight.Group
}

// attempt is a state.Attempt with the way to its copy.
type attempt struct {
	*state.Attempt
	w        *Worker
	endpoint *kube.Endpoint
	resource kube.Resource
	writer   state.Writer
}

// Reconcile looks at one ID.
func (w *Worker) Reconcile(ctx context.Context, id inventory.ID) error {
	sweeps, git := w.Sweeps.Load(), w.Git.Current()
	watched := w.WatchAt(id) // before the copy, whose absence means something only if this is live
	a := &attempt{Attempt: state.NewAttempt(w.Cluster, id, w.Progress, w.Events), w: w}
	w.release(a.Attempt)

	var err error
	concerned := a.begin()
	if concerned && a.Result.Copy == nil {
		w.Creating.Set(id, a.Desired.Sources)
		defer w.Creating.Delete(id)
	}
	if concerned {
		err = a.run(ctx, watched)
	}
	for _, gate := range w.Gates {
		if finisher, ok := gate.(state.Finisher); ok {
			err = cmp.Or(err, finisher.Finish(ctx, a.Attempt))
		}
	}
	switch {
	case !concerned:
		a.Forget()
	case !errors.Is(ctx.Err(), context.Canceled):
		a.Record()
		if w.Sweeps.Load() != sweeps || a.Review != nil && w.Git.Current() != git {
			w.Queue.AddBulk(id) // something changed before this result could be found and woken
		}
	}
	return err
}

// release passes what is rendered through the gates.
func (w *Worker) release(a *state.Attempt) {
	item := w.Rendered(a.ID)
	for _, gate := range w.Gates {
		item = gate.Admit(a, item)
	}
	a.Desire(item)
}

// begin fills in whom the result concerns, and reports whether the ID concerns us at all.
func (a *attempt) begin() bool {
	r, m, c := &a.Result, &a.Memory, a.Result.Copy
	if a.Desired == nil {
		if c == nil || !c.Managed || a.housesOthers(c) || a.Outside(a.ID) {
			return false
		}
		if !m.Given.Leaving { // a fight over its repair goes on
			m.Memory = apply.Memory{}
		}
		r.Unwanted, r.UID, r.SyncSets, r.Sources = true, c.UID, c.SyncSets, []inventory.Source{c.Source}
		return true
	}
	r.SyncSets, r.Sources, r.Digest = a.Desired.SyncSets, a.Desired.Sources, state.DigestOf(a.Desired)
	m.Waits.Wanted(c != nil)
	if a.Desired.Set == nil {
		return true // only a file in git stands for it, or what it was last given
	}
	if m.Source != "" && m.Source != a.Plan.UID { // all but what the gates know was about another object
		*m = state.Memory{GateMemory: m.GateMemory}
		a.Departed.Delete(a.ID)
	}
	m.Source, m.Removed, m.MayLeave = a.Plan.UID, "", false
	return true
}

// housesOthers reports whether c is a namespace that exists only for the copies in it, and still has some.
func (a *attempt) housesOthers(c *state.Copy) bool {
	return state.IsNamespace(a.ID) && len(c.SyncSets) == 0 && (c.Terminating || a.Inhabited(a.ID.Name) && !a.Deleting())
}

func (a *attempt) run(ctx context.Context, watched watch.State) error {
	link := a.Link.Load()
	switch outside := a.Target().Outside(a.ID); {
	case !outside.IsZero(): // here and not at a gate, since a file or a repair may stand in for any item
		a.Warn(v1alpha1.Held, outside)
	case link != nil && link.Endpoint == nil:
		a.Say(v1alpha1.Unreachable, link.Problem)
	case link == nil, watched.Starting():
		a.LeaveOpen()
	case errors.Is(watched.Err, kube.ErrNotServed) && a.comesWithItsKind():
		a.Say(v1alpha1.Progressing, cmp.Or(a.Desired.Hold, problem.New("KindNotServed", "its CRD is on the way")))
	case errors.Is(watched.Err, kube.ErrNotServed):
		a.Warn(v1alpha1.Failed, problem.New("KindNotServed", "the target does not serve %s", a.ID.GroupKind()).WithHint("install its CRD on <target>, or place it elsewhere with <edit syncset>"))
	case apierrors.IsForbidden(watched.Err) && link.Endpoint.Confined():
		a.Warn(v1alpha1.Failed, engine.DeniedIn(a.ID.Namespace, watched.Err))
	case apierrors.IsForbidden(watched.Err):
		a.Warn(v1alpha1.Failed, problem.New("Forbidden", "%v", watched.Err).WithHint("on <target>, grant list and watch on %s in all namespaces", a.ID.GroupKind()))
	case !watched.Live:
		a.Say(v1alpha1.Unreachable, problem.New("CannotWatch", "%s cannot be watched: %s", a.ID.GroupKind(), kube.Describe(watched.Err)))
	case !a.Admitted(link, a.ID.Namespace) && link.Cluster.UIDs[a.ID.Namespace] == "":
		a.Say(v1alpha1.Failed, engine.Unread(a.ID.Namespace))
	case !a.Admitted(link, a.ID.Namespace):
		a.LeaveOpen()
	case a.Desired == nil:
		return a.w.Collect(ctx, a.Attempt, a.w.Writer(link.Endpoint, watched.Resource))
	default:
		if a.endpoint, a.resource = link.Endpoint, watched.Resource; a.Desired.Entry != nil {
			a.resource.Version = a.Desired.Entry.GroupVersionKind().Version
		}
		a.writer = a.w.Writer(a.endpoint, a.resource)
		return a.sync(ctx)
	}
	return nil
}

// comesWithItsKind reports whether the item's CRD is in its own release, or in one that it is still waiting for.
func (a *attempt) comesWithItsKind() bool {
	if a.Desired == nil || a.Desired.Awaited {
		return a.Desired != nil
	}
	release := a.Desired.Rule.Release
	return release != nil && release.Defines(a.ID.GroupKind())
}
