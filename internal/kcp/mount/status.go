package mount

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	mountsv1alpha1 "syncset.dev/syncset/api/mounts/v1alpha1"
	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
)

// Report keeps the status of each Mount true to its route, until ctx ends. Only the leader runs it.
func (p *Proxy) Report(ctx context.Context) {
	// A leader that has only just started would take every Mount down for a moment.
	if wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) { return p.Ready(nil) == nil, nil }) != nil {
		return
	}
	r := p.router
	reports := loop.New(ctx, loop.Options[key]{Name: "mount-status", Workers: 4}, p.report)
	r.routes.Subscribe(ctx, func(c table.Change[key, route]) { reports.Add(c.Key) })
	r.mounts.Objects.Subscribe(ctx, func(c table.Change[key, *mountsv1alpha1.Mount]) { reports.Add(c.Key) })
	r.bindings.Tenants.Subscribe(ctx, func(c table.Change[tenant.Key, *tenant.Tenant]) {
		if c.Key.Export == r.slice && !c.Had {
			reports.AddBulk(r.routes.Keys()...)
		}
	})
	reports.Run(ctx)
}

func (p *Proxy) report(ctx context.Context, k key) error {
	binding := p.router.bindings.Get(p.router.slice, k.workspace)
	live, exists := p.router.mounts.Objects.Get(k)
	route, routed := p.router.routes.Get(k)
	if binding == nil || !exists || !routed {
		return nil
	}
	mount := live.DeepCopy()
	// The URL stays whatever the phase: without one, kcp v0.26 would serve an empty workspace instead.
	mount.Status.Phase, mount.Status.URL = route.phase, strings.TrimSuffix(p.options.URL, "/")+k.path()
	ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: route.reason, Message: route.message, ObservedGeneration: mount.Generation}
	if route.state == connected {
		ready.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&mount.Status.Conditions, ready)
	if equality.Semantic.DeepEqual(mount.Status, live.Status) {
		return nil
	}
	endpoint, err := binding.Endpoint()
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(endpoint.Client.Status().Patch(ctx, mount, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{})))
}
