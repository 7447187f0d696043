// Package returns copies a source's related objects from its targets to the hub, and removes them once it is gone.
package returns

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// Returner is the only writer of returned objects.
type Returner struct {
	Hub      *state.Hub
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Progress *state.Progress
	Live     state.Reader
	Events   state.Events
	Queue    loop.Loop[inventory.Source]
	Throttle loop.Throttle[plan.Key]
}

// returning is one reconcile of the objects that come back with one source.
type returning struct {
	*Returner
	plan *plan.Plan
	// found has the targets that were looked at, and unseen those that could not be yet.
	found  map[string]state.Finding
	unseen []string
	// undecided is true if a write was put off, and retry if one failed.
	undecided, retry bool
}

// offered is an object on a target that is to be returned.
type offered struct {
	plan.Return
	// key and clean are the object as the hub is to have it.
	key    plan.Key
	clean  *unstructured.Unstructured
	status any
}

// Reconcile returns the objects of one source.
func (rr *Returner) Reconcile(ctx context.Context, source inventory.Source) error {
	p, ok := rr.Plans.Get(source)
	if !ok {
		rr.Plans.ReturnProblems.Delete(source)
		return rr.remove(ctx, source)
	}
	r := &returning{Returner: rr, plan: p, found: map[string]state.Finding{}}
	offers := map[plan.Key][]offered{}
	for _, back := range p.Returns {
		r.found[back.On] = state.Finding{}
	}
	for _, back := range p.Returns {
		for _, o := range r.collect(ctx, back) {
			offers[o.key] = append(offers[o.key], o)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(offers), func(a, b plan.Key) int { return a.Source.Compare(b.Source.ID) }) {
		r.deliver(ctx, key, offers[key])
	}
	r.report()
	if r.retry {
		return loop.ErrRetry
	}
	return nil
}

// report keeps the last word on a target about which there is no new one.
func (r *returning) report() {
	last, _ := r.Plans.ReturnProblems.Get(r.plan.Source)
	for target, found := range r.found {
		unseen := slices.Contains(r.unseen, target)
		switch was, known := last[target]; {
		case found != state.Finding{}:
		case known && (unseen || r.undecided):
			r.found[target] = was
		case unseen:
			delete(r.found, target)
		}
	}
	if len(r.found) == 0 {
		r.Plans.ReturnProblems.Delete(r.plan.Source)
	} else {
		r.Plans.ReturnProblems.Set(r.plan.Source, r.found)
	}
}

// complain notes the first problem with a target's objects.
func (r *returning) complain(back plan.Return, health v1alpha1.Health, p problem.Problem) {
	r.found[back.On] = cmp.Or(r.found[back.On], state.Finding{Health: health, Problem: p.Within("related " + back.Related.Identifier + ": ")})
}

// blame is complain for a cause that a tenant may not be able to read.
func (r *returning) blame(back plan.Return, health v1alpha1.Health, what string, cause problem.Problem) {
	if cause.ForTenant() == "" {
		cause = cause.Summarized("ask the provider")
	}
	r.complain(back, health, cause.Within(what+": "))
}

func failure(err error) problem.Problem { return problem.New("CannotReturn", "%s", kube.Describe(err)) }

// collect reads what one target offers. Nothing is read for a source that has no copy there.
func (r *returning) collect(ctx context.Context, back plan.Return) []offered {
	c, ok := r.Clusters.Get(back.On)
	if !ok || back.Set.Spec.Suspend {
		return nil
	}
	endpoint, watched := c.Endpoint(), c.Origins.StateIn(back.Related.Rule.TargetKind(), back.Target.Namespace)
	origin := back.Target
	if watched.Live && !watched.Resource.Namespaced {
		origin.Namespace = ""
	}
	switch main := c.Copy(back.Copy); {
	case main == nil || main.Source != r.plan.Source || endpoint == nil || watched.Starting():
		r.unseen = append(r.unseen, back.On)
	case !back.Fault.IsZero():
		r.complain(back, v1alpha1.Held, back.Fault.Public())
	case c.Outside(origin):
		r.blame(back, v1alpha1.Held, origin.GroupKind().String()+" cannot be returned", c.Target().Outside(origin))
	case watched.Err != nil:
		r.blame(back, v1alpha1.Degraded, back.Target.GroupKind().String()+" cannot be watched on the target", failure(watched.Err))
	case watched.Resource.Namespaced && (back.Target.Namespace == "" || back.Hub.Source.Namespace == ""):
		r.complain(back, v1alpha1.Held, state.ErrNoNamespace)
	default:
		return r.read(ctx, endpoint, watched.Resource, back, r.matches(c, back, watched.Resource))
	}
	return nil
}

func (r *returning) matches(c *state.Cluster, back plan.Return, resource kube.Resource) []inventory.ID {
	wanted := back.Target
	if !resource.Namespaced {
		wanted.Namespace = ""
	}
	ids, selector := []inventory.ID{wanted}, labels.Everything()
	if wanted.Name == "" {
		ids = c.OriginsIn.Keys(state.Scope{Kind: wanted.GroupKind(), Namespace: wanted.Namespace})
		selector, _ = labels.Parse(back.Selector) // it was made from a selector
	} else if !back.Allows(wanted) {
		r.complain(back, v1alpha1.Held, problem.New("OutsideWorkspace", "%s is outside this workspace's part of the target, so it is refused", wanted).Public())
	}
	return slices.DeleteFunc(ids, func(id inventory.ID) bool {
		origin, ok := c.Origins.Objects.Get(id)
		return !ok || origin.Stays || !selector.Matches(origin.Labels) || !back.Allows(id)
	})
}

// read gets the objects live, so that the values of all of a target's Secrets need not be kept in memory.
func (r *returning) read(ctx context.Context, endpoint *kube.Endpoint, resource kube.Resource, back plan.Return, ids []inventory.ID) (offers []offered) {
	for _, id := range ids {
		obj, err := endpoint.Get(ctx, resource, id.Namespace, id.Name)
		if err != nil {
			r.blame(back, v1alpha1.Degraded, id.String()+" cannot be read", failure(err))
			r.retry = true
		}
		if obj == nil || r.Hub.ID.Observe(obj).Managed {
			continue
		}
		o := offered{Return: back, status: obj.Object["status"]}
		o.key, o.clean = back.OnHub(obj)
		offers = append(offers, o)
	}
	return offers
}
