package controllers

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/internal/core/podstate"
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

// diagnoses looks at the Pods of a lane's unhealthy workloads. It polls, because a workload's own status does not
// change when a Pod begins to back off, and a watch would cost memory and traffic for all of the healthy Pods too.
type diagnoses struct {
	lane    *lane
	rows    *table.Table[inventory.ID, diagnosis]
	loop    *loop.Loop[inventory.ID]
	limiter flowcontrol.RateLimiter
}

type diagnosis struct {
	podstate.Finding
	// version is the workload's resourceVersion, which was first seen at since.
	version string
	since   time.Time
	// denied is when the target last refused a list.
	denied time.Time
}

func startDiagnoses(ctx context.Context, l *lane) *diagnoses {
	d := &diagnoses{lane: l, rows: table.New[inventory.ID, diagnosis](nil), limiter: flowcontrol.NewTokenBucketRateLimiter(podListsPerSecond, podListsPerSecond)}
	d.loop = loop.New(ctx, loop.Options[inventory.ID]{Name: "pods"}, d.reconcile)
	l.copies.Objects.Subscribe(ctx, func(c table.Change[inventory.ID, *observed]) {
		if c.Had && c.Old.workload != nil && (!c.Has || c.New.workload == nil) {
			d.loop.Add(c.Key) // to forget it
		}
	})
	l.hub.running.Go(func() { d.loop.Run(ctx) })
	return d
}

func (d *diagnoses) reconcile(ctx context.Context, id inventory.ID) error {
	c, ok := d.lane.copies.Objects.Get(id)
	if !ok || c.workload == nil {
		d.rows.Delete(id)
		return nil
	}
	link := d.lane.link.Load()
	if link == nil || link.endpoint == nil {
		return nil // its return has every copy judged again
	}
	last, _ := d.rows.Get(id)
	if wait := deniedPodPoll - time.Since(last.denied); wait > 0 {
		d.loop.Remind(id, wait)
		return nil
	}
	next := diagnosis{Finding: d.finding(id, c), version: c.ResourceVersion, since: last.since}
	if next.version != last.version {
		next.since = time.Now()
	}
	told := next.Finding

	found, err := d.look(ctx, link.endpoint, id.Namespace, c.workload, told)
	switch {
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		next.Finding, next.denied = podstate.Finding{}, time.Now()
	case err == nil && (found.Reason != "" || !c.verdict.Finished): // the cause of a failure outlasts its Pods
		next.Finding = found
	}
	if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot list a workload's Pods", "object", id.String(), "reason", kube.Describe(err))
	}
	if d.rows.Set(id, next); next.Finding != told {
		d.lane.loop.AddBulk(id)
	}
	if err != nil || !c.verdict.Finished {
		d.loop.Remind(id, min(max(time.Since(next.since)/4, minPodPoll), maxPodPoll))
	}
	return nil
}

func (d *diagnoses) look(ctx context.Context, endpoint *kube.Endpoint, namespace string, w *podstate.Workload, last podstate.Finding) (podstate.Finding, error) {
	if err := d.limiter.Wait(ctx); err != nil {
		return last, err
	}
	list, err := endpoint.Objects(*pods, namespace).List(ctx, metav1.ListOptions{
		LabelSelector: w.Selector, FieldSelector: "status.phase!=Succeeded", Limit: maxPodsListed,
	})
	if err != nil {
		return last, err
	}
	return podstate.Worst(w.Own(list.Items), last, time.Now()), nil
}

// finding returns what is known of a copy's Pods. Before the first look that is what its view says, so that a restart is no news.
func (d *diagnoses) finding(id inventory.ID, c *observed) podstate.Finding {
	if known, ok := d.rows.Get(id); ok {
		return known.Finding
	}
	for _, source := range append(d.lane.hub.claimsOn.Keys(id), c.Source) {
		if stored := viewOn(d.lane.hub.views.get(viewName(source)), d.lane.name); stored != nil && stored.Digest == c.Digest {
			return podstate.Recall(stored.Message)
		}
	}
	return podstate.Finding{}
}

// worstPod returns what is known of the Pods of a copy that is not healthy, and has them looked at.
func (v *visit) worstPod() podstate.Finding {
	switch c := v.result.copy; {
	case c.pod != nil:
		return *c.pod
	case c.workload != nil:
		v.diagnoses.loop.Remind(v.id, minPodPoll)
	case !runsOnce(v.id): // one that has run may be known only by its view
		return podstate.Finding{}
	}
	return v.diagnoses.finding(v.id, v.result.copy)
}

// withPod adds a finding to a message. A tenant gets the reason alone, since the rest may name nodes and registries.
func withPod(w words, f podstate.Finding) words {
	if f.Reason == "" {
		return w
	}
	add := func(message, more string) string { return strings.TrimPrefix(message+"; "+more, "; ") }
	return words{add(w.whole, f.String()), add(w.tenant, "a Pod reports "+f.Reason)}
}
