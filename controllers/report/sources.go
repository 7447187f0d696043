package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/core/tally"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

func hasStatus(resource kube.Resource) bool {
	return tally.Viewed(resource.GroupKind(), resource.HasStatus)
}

// Sources writes what the targets say onto a source, and into its SyncView.
type Sources struct {
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Progress *state.Progress
	Live     state.Reader
	Events   *Recorder
	Queue    loop.Loop[inventory.Source]

	throttle loop.Throttle[inventory.Source]
	grace    *grace
	attempts attempts
}

// Init readies the reconciler, and returns it.
func (r *Sources) Init() *Sources {
	r.throttle.Min, r.throttle.Max, r.grace, r.attempts = 250*time.Millisecond, time.Second, newGrace(), newAttempts()
	return r
}

// Reconcile reports on one source.
func (r *Sources) Reconcile(ctx context.Context, source inventory.Source) error {
	p, sure := r.Plans.Sure(source, r.Progress)
	stored := r.API.View(source)
	if !sure {
		if _, deleted := r.Sources.SeenDeleted.Get(source); stored != nil || deleted {
			r.Queue.Poll(source, state.SourceGap)
		} else { // only a plan, or its deletion, would give us more to do, and each brings us back
			r.forgetReports(source)
		}
		return nil
	}
	if p == nil {
		r.forget(source)
	} else if site := r.Sources.SiteOf(p.Key); !hasStatus(site.Resource) {
		if r.warnWithoutStatus(p, site); !needsView(p) && stored == nil {
			return nil
		}
	}
	if p == nil && stored == nil {
		return nil
	}
	if p == nil && finished(stored) && r.Rules.MayWant(source) {
		r.Queue.Remind(source, time.Minute) // without its view, it would run again once the set is corrected
		return nil
	}
	obj, resource, err := r.read(ctx, p, stored)
	if errors.Is(err, errNotYet) {
		return nil
	}
	if err != nil {
		return err
	}
	previous := stored
	if stored != nil && obj != nil && !state.Describes(stored, obj.UID, obj.Created) {
		previous = nil
	}
	views := r.viewsOf(source, p, previous)
	switch {
	case obj != nil && len(views) == 0 && finished(previous) && r.mayComeBack(source):
		r.Queue.Remind(source, time.Minute) // without its view, it would run again then
		return nil
	case !state.OnHub(source) && slices.ContainsFunc(views, view.unworded):
		return nil // the tenant would read fixed text in place of what it has read so far
	case obj == nil && len(views) == 0 && stored != nil:
		return r.API.Views.Delete(ctx, stored)
	case obj == nil, len(views) > 0 && !slices.ContainsFunc(views, func(v view) bool { return !v.pending }):
		return nil
	}
	if p != nil && stored == nil && len(views) > 0 {
		if wait := r.grace.left(p, views, time.Now()); wait > 0 {
			r.Queue.Postpone(source, wait) // a reminder would overtake the other tenants
			return nil
		}
	}
	r.grace.forget(source)
	return r.write(ctx, obj, p, resource, views, stored)
}

// Mute reports whether a source has no status, view or event that its copies' results could change, unless they have a status.
func (r *Sources) Mute(source inventory.Source) bool {
	p, ok := r.Plans.Get(source)
	return ok && state.OnHub(source) && !r.Sources.SiteOf(p.Key).Resource.HasStatus && !needsView(p) && !r.API.Viewed.Has(source)
}

// needsView reports whether a source has a view even without a status: for its coordinator, or as the record that it has run.
func needsView(p *plan.Plan) bool {
	return p.Coordinator() != "" || p.Source.Bundle != "" && state.RunsOnce(p.Source.ID)
}

// warnWithoutStatus says in events what a source has no status to say in.
func (r *Sources) warnWithoutStatus(p *plan.Plan, site state.Site) {
	for _, o := range p.Outputs {
		c, ok := r.Clusters.Get(o.Target)
		if !ok {
			continue
		}
		if !state.OnHub(p.Source) && isTaken(c, o, p) {
			if current, _ := r.Plans.Get(p.Source); current == p { // otherwise it may have given the name up
				r.Events.WarnOnce(p, state.Because(string(v1alpha1.Conflict), nameTaken.Within(fmt.Sprintf("%s on %s: ", o.ID, c.Name))))
			}
		}
		if live := c.Copy(o.ID); site.Live && !site.Resource.HasStatus && !o.Rule.Passive && o.Rule.Release == nil && live != nil && live.Status != "" {
			r.Events.WarnOnce(p, problem.New("NoStatusSubresource", "%s has no status subresource on the hub, so its copy's status stays behind", p.Source.GroupKind()))
		}
	}
}

// forget drops what is remembered of a source that has no plan, and the rest once it has no copy either.
func (r *Sources) forget(source inventory.Source) {
	r.forgetReports(source)
	if !slices.ContainsFunc(r.Clusters.Values(), func(c *state.Cluster) bool { return c.CopiesOf.Has(source) }) {
		r.Sources.SeenDeleted.Delete(source)
	}
}

func (r *Sources) forgetReports(source inventory.Source) {
	r.attempts.Delete(source)
	r.grace.forget(source)
	r.Events.warnings.Delete(source)
}

var errNotYet = errors.New("the source's watch or plan will bring us back")

// read returns the source, or nil if it is gone. One whose kind is no longer watched is read live.
func (r *Sources) read(ctx context.Context, p *plan.Plan, stored *v1alpha1.SyncView) (*plan.Object, kube.Resource, error) {
	var key plan.Key
	if p != nil {
		key = p.Key
	} else {
		key = plan.ViewKey(stored)
	}
	if key.Source.Bundle != "" {
		if p == nil {
			return nil, kube.Resource{}, nil
		}
		return p.Members[0].Set.Bundled(key.Source), kube.Resource{}, nil
	}
	if watched, _ := r.Sources.Watched.Get(state.KindOf(key)); !watched && p == nil {
		return r.Live.ReadUnwatched(ctx, key)
	}
	site := r.Sources.SiteOf(key)
	obj, _ := r.Sources.Objects.Get(key)
	if p == nil && (errors.Is(site.Err, kube.ErrNotServed) || errors.Is(site.Err, state.ErrNoTenant) && r.Sources.Tenants.Fault(key.Export) == nil) {
		return nil, kube.Resource{}, nil
	}
	if !site.Live || p != nil && (obj == nil || obj.UID != p.UID || obj.Generation != p.Generation) {
		return nil, kube.Resource{}, errNotYet
	}
	return obj, site.Resource, nil
}

func (r *Sources) write(ctx context.Context, obj *plan.Object, p *plan.Plan, resource kube.Resource, views []view, stored *v1alpha1.SyncView) error {
	in, next, subject := r.input(obj, p, views, stored), cmp.Or(stored, &v1alpha1.SyncView{}).DeepCopy(), &plan.Plan{Key: obj.Key, UID: obj.UID}
	if err := unreadable.Err(next); err != nil {
		unreadable.Forget(next) // so that it is saved without them, or their epoch would lock the coordinator out
		r.Events.WarnOnce(subject, problem.New("InvalidInstructions", "its coordinator's instructions were dropped: %v", err))
	}
	describeSource(next, obj, p)
	if p != nil {
		next.Status.SyncSets = p.SyncSets()
	}
	recorded := forStorage(slices.Concat(views, r.awaited(obj, stored, views)))
	next.Status.Targets, next.Status.TargetsAwaited = recorded[:len(views)], recorded[len(views):]
	if len(next.Status.TargetsAwaited) > 0 {
		r.Queue.Remind(obj.Source, time.Minute) // nothing tells us when the wait is given up
	}
	next.Status.Health, _ = summary.Overall(in.Views)

	status, present := hideTargets(r.Rules, obj.Export, summary.Status(in)), in.Source.Object["status"]
	sourceStale := hasStatus(resource) && !reflect.DeepEqual(present, any(status)) && (present != nil || len(status) > 0)
	if sourceStale {
		wait, worthwhile := r.attempts.worthwhile(obj.Source, in, time.Now())
		if sourceStale = worthwhile; wait > 0 {
			r.Queue.Remind(obj.Source, wait)
		}
		if wait > 0 && r.attempts.contested(obj.Source) {
			r.Events.WarnOnce(subject, statusContested)
		}
	}
	viewStale := (stored != nil || len(views) > 0) && !equality.Semantic.DeepEqual(stored, next)
	if !sourceStale && !viewStale {
		return nil
	}
	if wait := r.throttle.Take(obj.Source, time.Now()); wait > 0 {
		r.Queue.Remind(obj.Source, wait)
		return nil
	}
	var err error
	if sourceStale {
		err = r.writeSource(ctx, obj.Key, in, resource)
	}
	switch {
	case len(recorded) == 0 && stored != nil && err == nil:
		return r.API.Views.Delete(ctx, stored)
	case len(recorded) > 0 && viewStale && !apierrors.IsConflict(err):
		return errors.Join(err, r.API.Views.Save(ctx, next))
	default:
		return err
	}
}

// input gathers what a source's status is made from.
func (r *Sources) input(obj *plan.Object, p *plan.Plan, views []view, stored *v1alpha1.SyncView) summary.Input {
	in := summary.Input{Source: obj.Unstructured(), Filtered: r.filtersOnStatus(obj.Source), Now: time.Now()}
	if p != nil {
		in.Rules, in.Fault = p.Summary(in.Source)
		in.Fault = cmp.Or(in.Fault, p.Circular())
	} else if len(views) > 0 {
		in.ConditionsOnly = true // without its rules, we would give away the fields that they keep from it
	}
	for _, v := range views {
		if obj.Export != "" {
			v.Message = v.finding().Worded().ForTenant()
		}
		in.Views = append(in.Views, summarized(v.TargetView, v.current))
	}
	for _, v := range cmp.Or(stored, &v1alpha1.SyncView{}).Status.Targets {
		in.Previous = append(in.Previous, summarized(v, false))
	}
	return in
}

func summarized(v v1alpha1.TargetView, current bool) summary.View {
	return summary.View{Target: v.Name, State: v.State, Health: v.Health, Message: v.Message, Current: current, Status: state.DecodeStatus(state.StatusOf(&v))}
}

// filtersOnStatus reports whether some SyncSet's choice or naming of the source may go by its status.
func (r *Sources) filtersOnStatus(source inventory.Source) bool {
	reads := func(expression string) bool { return strings.Contains(expression, "status") }
	return r.Rules.AnySet(func(set *plan.Set) bool {
		placed := slices.ContainsFunc(set.Spec.Placements, func(p v1alpha1.Placement) bool { return reads(p.Filter) })
		return slices.ContainsFunc(set.Spec.Resources, func(r v1alpha1.Resource) bool {
			return plan.GVK(r.Kind).GroupKind() == source.GroupKind() && (placed || reads(r.Filter) || reads(r.Naming.Name) || reads(r.Naming.Namespace))
		})
	})
}
