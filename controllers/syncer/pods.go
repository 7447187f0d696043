package syncer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/podstate"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

const (
	// A workload's Pods are listed less often the longer it stays as it is. Most are healthy before the first list.
	minPodPoll, maxPodPoll = 2 * time.Second, 30 * time.Second
	// deniedPodPoll is for a target that has no Pods, or does not show them.
	deniedPodPoll = 5 * time.Minute
	// podListsPerSecond is for a whole target.
	podListsPerSecond = 5
	maxPodsListed     = 500
)

// Pods looks at the Pods of a target's unhealthy workloads. It polls, because a workload's own status does not
// change when a Pod begins to back off, and a watch would cost memory and traffic for all of the healthy Pods too.
type Pods struct {
	Queue loop.Loop[inventory.ID]

	cluster *state.Cluster
	api     *state.API
	// seen has a row until its workload is healthy or gone.
	seen    table.Table[inventory.ID, podsSeen]
	limiter flowcontrol.RateLimiter
}

type podsSeen struct {
	podstate.Finding
	// version is the workload's resourceVersion, which was first seen at since.
	version string
	since   time.Time
	// denied is when the target last refused a list.
	denied time.Time
}

// NewPods returns one whose queue lives until ctx ends.
func NewPods(ctx context.Context, cluster *state.Cluster, api *state.API) *Pods {
	p := &Pods{
		cluster: cluster, api: api,
		seen: table.New[inventory.ID, podsSeen](nil), limiter: flowcontrol.NewTokenBucketRateLimiter(podListsPerSecond, podListsPerSecond),
	}
	p.Queue = loop.New(ctx, loop.Options[inventory.ID]{Name: "pods"}, p.reconcile)
	cluster.Copies.Objects.Subscribe(ctx, func(c table.Change[inventory.ID, *state.Copy]) {
		if c.Had && c.Old.Workload != nil && (!c.Has || c.New.Workload == nil) {
			p.Queue.Add(c.Key) // to forget it
		}
	})
	return p
}

func (p *Pods) reconcile(ctx context.Context, id inventory.ID) error {
	c, endpoint := p.cluster.Copy(id), p.cluster.Endpoint()
	if c == nil || c.Workload == nil {
		p.seen.Delete(id)
		return nil
	}
	if endpoint == nil {
		return nil // its return has every copy judged again
	}
	last, _ := p.seen.Get(id)
	if wait := deniedPodPoll - time.Since(last.denied); wait > 0 {
		p.Queue.Remind(id, wait)
		return nil
	}
	result, _ := p.cluster.Results.Get(id)
	next := podsSeen{Finding: p.finding(id, c, cmp.Or(result, &state.Result{}).Sources), version: c.ResourceVersion, since: last.since}
	if next.version != last.version {
		next.since = time.Now()
	}
	told := next.Finding

	found, err := p.look(ctx, endpoint, id.Namespace, c.Workload, told)
	switch {
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		next.Finding, next.denied = podstate.Finding{}, time.Now()
	case err == nil && (found.Reason != "" || !c.Verdict.Finished): // the cause of a failure outlasts its Pods
		next.Finding = found
	}
	if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot list a workload's Pods", "object", id.String(), "reason", kube.Describe(err))
	}
	if p.seen.Set(id, next); next.Finding != told {
		p.cluster.Queue.AddBulk(id)
	}
	if err != nil || !c.Verdict.Finished {
		p.Queue.Remind(id, min(max(time.Since(next.since)/4, minPodPoll), maxPodPoll))
	}
	return nil
}

func (p *Pods) look(ctx context.Context, endpoint *kube.Endpoint, namespace string, w *podstate.Workload, last podstate.Finding) (podstate.Finding, error) {
	if err := p.limiter.Wait(ctx); err != nil {
		return last, err
	}
	pods, err := endpoint.Objects(*state.Pods, namespace).List(ctx, metav1.ListOptions{
		LabelSelector: w.Selector, FieldSelector: "status.phase!=Succeeded", Limit: maxPodsListed,
	})
	if err != nil {
		return last, err
	}
	return podstate.Worst(w.Own(pods.Items), last, time.Now()), nil
}

// finding returns what is known of a copy's Pods. Before the first look that is what its view says, so that a restart is no news.
func (p *Pods) finding(id inventory.ID, c *state.Copy, sources []inventory.Source) podstate.Finding {
	if known, ok := p.seen.Get(id); ok {
		return known.Finding
	}
	for _, source := range append(slices.Clip(sources), c.Source) {
		if stored := state.ViewOn(p.api.View(source), p.cluster.Name); stored != nil && stored.Digest == c.Digest {
			return podstate.Recall(stored.Pod)
		}
	}
	return podstate.Finding{}
}

// withWorstPod adds what is known of an unhealthy copy's Pods, and has them looked at.
// A tenant gets the reason alone, since the rest may name nodes and registries.
func (a *attempt) withWorstPod(p problem.Problem) problem.Problem {
	var f podstate.Finding
	switch c := a.Result.Copy; {
	case c.Pod != nil:
		f = *c.Pod
	case c.Workload != nil:
		a.w.Pods.Queue.Remind(a.ID, minPodPoll)
		f = a.w.Pods.finding(a.ID, c, a.Result.Sources)
	case state.RunsOnce(a.ID): // one that has run may be known only by its view
		f = a.w.Pods.finding(a.ID, c, a.Result.Sources)
	}
	if f.Reason == "" {
		return p
	}
	a.Result.Pod = &f
	and := func(more string) string { return strings.TrimPrefix(p.Error()+"; "+more, "; ") }
	return problem.New(f.Reason, "%s", and(f.String())).Summarized(and("a Pod reports " + f.Reason))
}
