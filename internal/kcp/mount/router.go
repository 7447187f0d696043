// Package mount lets a cluster appear as a kcp workspace. kcp only routes such requests: this is the
// controller of the Mounts that it reads, and the authenticating proxy that it forwards to.
package mount

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	mountsv1alpha1 "syncset.dev/syncset/api/mounts/v1alpha1"
	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/tunnel"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/internal/kcp/provider"
)

const (
	hubs      = string(provider.Hubs)
	consumers = string(provider.Mounts)
)

var (
	mountKind  = mountsv1alpha1.GroupVersion.WithKind("Mount")
	targetKind = v1alpha1.GroupVersion.WithKind("SyncTarget")
)

// key names a Mount or a SyncTarget, in a workspace that is given by its id.
type key struct{ workspace, name string }

func keyOf(obj *unstructured.Unstructured, _ watch.Query) key {
	return key{obj.GetAnnotations()[logicalcluster.AnnotationKey], obj.GetName()}
}

// Router knows where each Mount of a provider leads. Every replica has one, and it writes nothing.
type Router struct {
	provider *kube.Endpoint
	// slice names the endpoint slice of the consumers whose Mounts this replica reports on.
	slice string
	// agents is nil if the process takes none.
	agents *tunnel.Gateway

	bindings   *tenant.Directory
	workspaces *workspaces
	mounts     *watch.Pool[key, *mountsv1alpha1.Mount]
	targets    *watch.Pool[key, *v1alpha1.SyncTarget]
	secrets    *watch.Pool[watch.Query, *corev1.Secret]
	routes     table.Table[key, route]

	shardLoop loop.Loop[string]
	routeLoop loop.Loop[key]
}

// NewRouter returns a router that lives until ctx ends. It knows the Mounts of all shards, and
// Report covers those of the endpoint slice.
func NewRouter(ctx context.Context, endpoint *kube.Endpoint, slice string, agents *tunnel.Gateway) *Router {
	r := &Router{
		provider: endpoint, slice: slice, agents: agents, bindings: tenant.NewDirectory(ctx, endpoint),
		mounts:  watch.NewPool(watch.Options[key, *mountsv1alpha1.Mount]{Key: keyOf, Value: watch.Decode[mountsv1alpha1.Mount]}),
		targets: watch.NewPool(watch.Options[key, *v1alpha1.SyncTarget]{Key: keyOf, Value: watch.Decode[v1alpha1.SyncTarget]}),
		secrets: watch.NewPool(watch.Options[watch.Query, *corev1.Secret]{
			Key:   func(_ *unstructured.Unstructured, query watch.Query) watch.Query { return query },
			Value: watch.Decode[corev1.Secret],
		}),
		routes: table.New[key](table.Same[route]),
	}
	r.workspaces = newWorkspaces(ctx, endpoint, r.bindings)
	r.shardLoop = loop.New(ctx, loop.Options[string]{Name: "mount-shards"}, r.watchShards)
	r.routeLoop = loop.New(ctx, loop.Options[key]{Name: "mount-route"}, r.reconcile)
	r.wire(ctx)
	r.mounts.Connect(ctx, endpoint)
	r.targets.Connect(ctx, endpoint)
	r.secrets.Connect(ctx, endpoint)
	r.bindings.Follow(slices.Compact([]string{hubs, consumers, slice})...)
	return r
}

func (r *Router) wire(ctx context.Context) {
	all := func() { r.routeLoop.AddBulk(r.mounts.Objects.Keys()...) }
	byTarget := table.NewIndex(r.mounts.Objects, func(_ key, m *mountsv1alpha1.Mount) []string { return []string{m.Spec.Target.Name} })

	r.bindings.Shards.Subscribe(ctx, func(c table.Change[string, []*kube.Endpoint]) { r.shardLoop.Add(c.Key) })
	r.bindings.Tenants.Subscribe(ctx, func(table.Change[tenant.Key, *tenant.Tenant]) {
		// A shard serves an export's kinds only once something there binds it.
		r.mounts.Retry()
		r.targets.Retry()
		all()
	})
	r.workspaces.rows.Subscribe(ctx, func(table.Change[tenant.Key, workspace]) { all() })
	r.mounts.Objects.Subscribe(ctx, func(c table.Change[key, *mountsv1alpha1.Mount]) { r.routeLoop.Add(c.Key) })
	r.targets.Objects.Subscribe(ctx, func(c table.Change[key, *v1alpha1.SyncTarget]) { r.routeLoop.Add(byTarget.Keys(c.Key.name)...) })
	r.secrets.Objects.Subscribe(ctx, func(table.Change[watch.Query, *corev1.Secret]) { all() })
	for _, states := range []table.Table[watch.Query, watch.State]{r.mounts.States, r.targets.States, r.secrets.States} {
		states.Subscribe(ctx, func(table.Change[watch.Query, watch.State]) { all() })
	}
}

// Run works until ctx, which is that of NewRouter, ends. Then it closes all connections to clusters.
func (r *Router) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, run := range []func(context.Context){r.bindings.Run, r.workspaces.loop.Run, r.shardLoop.Run, r.routeLoop.Run} {
		running.Go(func() { run(ctx) })
	}
	running.Wait()
	for _, route := range r.routes.Values() {
		route.cluster.close()
	}
}

// started reports whether each shard, hub and kubeconfig has answered or failed, and the routes show it.
func (r *Router) started() bool {
	return r.bindings.Started() && r.workspaces.loop.Idle() && r.shardLoop.Idle() &&
		r.mounts.Started() && r.targets.Started() && r.routeLoop.Idle() && r.secrets.Started()
}

func (r *Router) watchShards(_ context.Context, export string) error {
	shards, _ := r.bindings.Shards.Get(export)
	queries := func(kind schema.GroupVersionKind) (all []watch.Query) {
		for _, shard := range shards {
			all = append(all, watch.Query{GroupVersionKind: kind, At: shard})
		}
		return all
	}
	switch export {
	case hubs:
		r.targets.Want(export, queries(targetKind)...)
	case consumers:
		r.mounts.Want(export, queries(mountKind)...)
	}
	return nil
}

// blind reports whether a watch has failed, so that its rows may be out of date.
func blind(states table.Table[watch.Query, watch.State], query watch.Query) bool {
	state, _ := states.Get(query)
	return state.Err != nil && !apierrors.IsNotFound(state.Err) && !errors.Is(state.Err, kube.ErrNotServed)
}
