package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
)

// Live is the state.Reader. Workers that prune at the same time share its requests.
type Live struct {
	Hub     *state.Hub
	API     *state.API
	Sources *state.Sources
	// Cached returns the inputs of planning as the tables have them.
	Cached func() plan.World
	// Rewound is told when the hub's resource versions have run backwards.
	Rewound func()

	syncSets kube.Fresh[map[string]*metav1.PartialObjectMetadata]
	bundles  kube.Fresh[[]metav1.PartialObjectMetadata]
	closed   kube.Fresh[bool]
	targets  shared[string, *plan.Target]
	tenants  shared[string, map[string]bool]
	served   shared[schema.GroupVersionKind, struct{}]
	resolved shared[kindIn, kube.Resource]
	// teardowns has a *kube.Fresh[bool] for each of our resources.
	teardowns sync.Map
}

// kindIn is a kind in one workspace.
type kindIn struct {
	workspace string
	state.KindAt
}

// shared has a kube.Fresh for each key, for as long as someone reads through it.
type shared[K comparable, V any] struct {
	mu      sync.Mutex
	reads   map[K]*kube.Fresh[V]
	readers int
}

func (s *shared[K, V]) get(key K, read func() (V, error)) (V, error) {
	s.mu.Lock()
	if s.readers++; s.reads == nil {
		s.reads = map[K]*kube.Fresh[V]{}
	}
	fresh := cmp.Or(s.reads[key], &kube.Fresh[V]{})
	s.reads[key] = fresh
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.readers--; s.readers == 0 {
			s.reads = nil
		}
	}()
	return fresh.Get(read)
}

// closing reports whether the hub's workspace is being deleted. kcp then deletes the sources one by one, as a user would.
func (l *Live) closing(ctx context.Context) (bool, error) {
	if !l.Hub.IsWorkspace {
		return false, nil
	}
	return l.closed.Get(func() (bool, error) {
		var cluster metav1.PartialObjectMetadata
		if err := l.Hub.Endpoint.GetJSON(ctx, "/apis/core.kcp.io/v1alpha1/logicalclusters/cluster", &cluster); err != nil {
			return false, fmt.Errorf("the hub's LogicalCluster cannot be read: %s", kube.Describe(err))
		}
		return cluster.DeletionTimestamp != nil, nil
	})
}

// World implements state.Reader.
func (l *Live) World(ctx context.Context) plan.World {
	world := l.Cached()
	world.Read = func(key plan.Key) (*plan.Object, error) { return l.read(ctx, key) }
	world.Load = func(bare *plan.Object) (*plan.Object, error) { return l.Sources.Load(ctx, bare) }
	world.Binds = func(export, workspace string) (bool, error) { return l.binds(ctx, export, workspace) }
	world.Find = func(key plan.Key, selector string) ([]*plan.Object, error) {
		found, err := l.Sources.Find(key, selector)
		if site := l.Sources.SiteOf(key); err == nil && site.Tenant != nil {
			err = confirmClaim(ctx, site)
		}
		return found, err
	}
	return world
}

// binds says no only if the workspace is missing from complete listings on every shard.
func (l *Live) binds(ctx context.Context, export, workspace string) (bool, error) {
	if l.Sources.Tenants.Get(export, workspace) != nil {
		return true, nil
	}
	bound, err := l.tenants.get(export, func() (map[string]bool, error) { return l.Sources.Tenants.Census(ctx, export) })
	if err != nil {
		return false, fmt.Errorf("the tenants of APIExport %s cannot be listed: %s", export, kube.Describe(err))
	}
	if bound[workspace] {
		return false, prune.ErrBehind
	}
	return false, nil
}

// confirmClaim fails unless the tenant's binding, as it is now, shows the kind.
func confirmClaim(ctx context.Context, site state.Site) error {
	if site.Binds() {
		return nil
	}
	t, err := site.Tenant.Reread(ctx)
	if err != nil {
		return fmt.Errorf("the tenant's binding cannot be read: %s", kube.Describe(err))
	}
	return t.Shows(site.Resource.GroupResource())
}

func (l *Live) read(ctx context.Context, key plan.Key) (*plan.Object, error) {
	site := l.Sources.SiteOf(key)
	if other, ok := l.Sources.AnyVersion(key.Source.GroupKind()); ok && key.Export == "" && errors.Is(site.Err, kube.ErrNotServed) {
		site.State = other // one SyncSet's wrong version is no reason to doubt the objects of the others
	}
	if site.Starting() {
		return nil, prune.ErrBehind
	}
	endpoint, err := site.Endpoint()
	if err = cmp.Or(site.Err, err); err != nil {
		return nil, fmt.Errorf("%s cannot be watched on the hub: %s", key.Source.GroupKind(), kube.Describe(err))
	}
	obj, err := endpoint.Get(ctx, site.Resource, key.Source.Namespace, key.Source.Name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read on the hub: %s", key.Source, kube.Describe(err))
	case obj != nil:
		return plan.NewObjectIn(key.Export, obj), nil
	case site.Tenant != nil:
		return nil, confirmClaim(ctx, site)
	}
	_, err = l.served.get(site.Resource.GroupVersionKind, func() (struct{}, error) { return struct{}{}, l.stillServed(ctx, site.Resource) })
	return nil, err
}

// ReadUnwatched implements state.Reader.
func (l *Live) ReadUnwatched(ctx context.Context, key plan.Key) (*plan.Object, kube.Resource, error) {
	endpoint, err := l.Sources.SiteOf(key).Endpoint()
	if err != nil {
		return nil, kube.Resource{}, nil //nolint:nilerr // it went with its tenant
	}
	resource, err := l.resolved.get(kindIn{key.Source.Workspace, state.KindOf(key)}, func() (kube.Resource, error) { return endpoint.ResolveAny(ctx, key.GroupVersionKind()) })
	if errors.Is(err, kube.ErrNotServed) {
		return nil, resource, nil
	}
	if err != nil {
		return nil, resource, err
	}
	live, err := endpoint.Get(ctx, resource, key.Source.Namespace, key.Source.Name)
	if live == nil {
		return nil, resource, err
	}
	return plan.NewObjectIn(key.Export, live), resource, nil
}

// stillServed fails if objects may be missing because their CRD is being deleted, which takes them with it.
func (l *Live) stillServed(ctx context.Context, resource kube.Resource) error {
	crd, err := l.crd(ctx, resource.Plural+"."+cmp.Or(resource.Group, "core"))
	if err == nil {
		l.Sources.CRDCreatedAt.Set(resource.GroupKind(), crd.CreationTimestamp.Time)
	}
	going := err == nil && crd.DeletionTimestamp != nil
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		var now kube.Resource
		now, err = l.Hub.Endpoint.Resolve(ctx, resource.GroupVersionKind)
		going = errors.Is(err, kube.ErrNotServed) || err == nil && !now.Creatable
	}
	if going {
		l.Sources.CRDRemovedAt.Set(resource.GroupKind(), time.Now().UnixNano())
		return fmt.Errorf("the CRD of %s is being deleted from the hub, or is gone", resource.GroupKind())
	}
	return err
}

func (l *Live) crd(ctx context.Context, name string) (*metav1.PartialObjectMetadata, error) {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(kube.CRDKind)
	return crd, l.Hub.Endpoint.Client.Get(ctx, client.ObjectKey{Name: name}, crd)
}
