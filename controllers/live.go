package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/watch"
)

// liveReads are shared by the workers that prune at the same time.
type liveReads struct {
	syncSets kube.Fresh[[]metav1.PartialObjectMetadata]
	targets  sync.Map // of name to *kube.Fresh[*plan.Target]
	tenants  sync.Map // of export to *kube.Fresh[map[string]bool]
	defined  sync.Map // of schema.GroupKind to the time.Time at which its CRD was created
	kinds    sync.Map // of schema.GroupVersionKind to *kube.Fresh[struct{}]
	closing  kube.Fresh[bool]
}

func freshIn[V any](reads *sync.Map, key any) *kube.Fresh[V] {
	value, _ := reads.LoadOrStore(key, &kube.Fresh[V]{})
	fresh, _ := value.(*kube.Fresh[V])
	return fresh
}

// confirm fails unless the hub's SyncSets, and the named SyncTarget, are those of the world.
func (h *hub) confirm(ctx context.Context, world plan.World, target string) error {
	if closing, err := h.closing(ctx); closing || err != nil {
		return cmp.Or(err, errors.New("the hub's workspace is being deleted"))
	}
	sets, err := h.live.syncSets.Get(func() ([]metav1.PartialObjectMetadata, error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SyncSetList"))
		cached := h.syncSets.Objects.Values()
		err := h.endpoint.Client.List(ctx, list)
		for _, live := range list.Items {
			if slices.ContainsFunc(cached, func(set *v1alpha1.SyncSet) bool {
				return set.UID == live.UID && older(live.ResourceVersion, set.ResourceVersion)
			}) {
				h.rewind() // ahead of the watch, which may be backing off
			}
		}
		return list.Items, err
	})
	if err != nil {
		return fmt.Errorf("the SyncSets cannot be read: %s", kube.Describe(err))
	}
	live, err := freshIn[*plan.Target](&h.live.targets, target).Get(func() (*plan.Target, error) {
		obj := &v1alpha1.SyncTarget{}
		err := h.endpoint.Client.Get(ctx, client.ObjectKey{Name: target}, obj)
		return plan.NewTarget(obj), err
	})
	if err != nil {
		return fmt.Errorf("the SyncTarget cannot be read: %s", kube.Describe(err))
	}
	unknown := func(obj metav1.PartialObjectMetadata) bool {
		return !slices.ContainsFunc(world.Sets, func(set *plan.Set) bool { return set.Is(&obj) })
	}
	if len(sets) != len(world.Sets) || slices.ContainsFunc(sets, unknown) || !slices.ContainsFunc(world.Targets, live.Is) {
		return prune.ErrBehind
	}
	return nil
}

// closing reports whether the hub's workspace is being deleted. kcp then deletes the sources one by one, as a user would.
func (h *hub) closing(ctx context.Context) (bool, error) {
	if !h.isWorkspace {
		return false, nil
	}
	return h.live.closing.Get(func() (bool, error) {
		var cluster metav1.PartialObjectMetadata
		if err := h.endpoint.GetJSON(ctx, "/apis/core.kcp.io/v1alpha1/logicalclusters/cluster", &cluster); err != nil {
			return false, fmt.Errorf("the hub's LogicalCluster cannot be read: %s", kube.Describe(err))
		}
		return cluster.DeletionTimestamp != nil, nil
	})
}

// liveWorld is the world of evidence: what it says of sources is read live.
func (h *hub) liveWorld(ctx context.Context) plan.World {
	world := h.world(func(key plan.Key) (*plan.Object, error) { return h.readLive(ctx, key) })
	world.Binds = func(export, workspace string) (bool, error) { return h.bindsLive(ctx, export, workspace) }
	world.Find = func(key plan.Key, selector string) ([]*plan.Object, error) {
		found, err := h.find(key, selector)
		if s := h.siteOf(key); err == nil && s.tenant != nil {
			err = s.confirmClaim(ctx)
		}
		return found, err
	}
	return world
}

// bindsLive says no only if the workspace is missing from complete listings on every shard.
func (h *hub) bindsLive(ctx context.Context, export, workspace string) (bool, error) {
	if h.tenants.Get(export, workspace) != nil {
		return true, nil
	}
	bound, err := freshIn[map[string]bool](&h.live.tenants, export).Get(func() (map[string]bool, error) { return h.tenants.Census(ctx, export) })
	if err != nil {
		return false, fmt.Errorf("the tenants of APIExport %s cannot be listed: %s", export, kube.Describe(err))
	}
	if bound[workspace] {
		return false, prune.ErrBehind
	}
	return false, nil
}

// confirmClaim fails unless the tenant's binding, as it is now, shows the kind.
func (s site) confirmClaim(ctx context.Context) error {
	if s.binds() {
		return nil
	}
	t, err := s.tenant.Reread(ctx)
	if err != nil {
		return fmt.Errorf("the tenant's binding cannot be read: %s", kube.Describe(err))
	}
	return t.Shows(s.Resource.GroupResource())
}

// readLive is the plan.Reader for evidence.
func (h *hub) readLive(ctx context.Context, key plan.Key) (*plan.Object, error) {
	s := h.siteOf(key)
	if other, ok := h.anyVersion(key.Source.GroupKind()); ok && key.Export == "" && errors.Is(s.Err, kube.ErrNotServed) {
		s.State = other // one SyncSet's wrong version is no reason to doubt the objects of the others
	}
	if s.Starting() {
		return nil, prune.ErrBehind
	}
	endpoint, err := s.endpoint()
	if err = cmp.Or(s.Err, err); err != nil {
		return nil, fmt.Errorf("%s cannot be watched on the hub: %s", key.Source.GroupKind(), kube.Describe(err))
	}
	obj, err := endpoint.Get(ctx, s.Resource, key.Source.Namespace, key.Source.Name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read on the hub: %s", key.Source, kube.Describe(err))
	case obj != nil:
		return plan.NewObjectIn(key.Export, obj), nil
	case s.tenant != nil:
		return nil, s.confirmClaim(ctx)
	}
	_, err = freshIn[struct{}](&h.live.kinds, s.Resource.GroupVersionKind).Get(func() (struct{}, error) {
		return struct{}{}, h.stillServed(ctx, s.Resource)
	})
	return nil, err
}

// anyVersion returns a live watch of the kind on the hub itself.
func (h *hub) anyVersion(kind schema.GroupKind) (watch.State, bool) {
	for _, query := range h.sources.States.Keys() {
		if state, _ := h.sources.States.Get(query); state.Live && query.At == nil && query.GroupKind() == kind {
			return state, true
		}
	}
	return watch.State{}, false
}

// readUnwatched reads a source whose kind no SyncSet names. It returns nil if that, or its kind, is gone.
func (h *hub) readUnwatched(ctx context.Context, key plan.Key) (*plan.Object, kube.Resource, error) {
	endpoint, err := h.siteOf(key).endpoint()
	if err != nil {
		return nil, kube.Resource{}, nil //nolint:nilerr // it went with its tenant
	}
	resource, err := endpoint.ResolveAny(ctx, key.GroupVersionKind())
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
func (h *hub) stillServed(ctx context.Context, resource kube.Resource) error {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(kube.CRDKind)
	err := h.endpoint.Client.Get(ctx, client.ObjectKey{Name: crdName(resource)}, crd)
	if err == nil {
		h.live.defined.Store(resource.GroupKind(), crd.CreationTimestamp.Time)
	}
	going := err == nil && crd.DeletionTimestamp != nil
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		var now kube.Resource
		now, err = h.endpoint.Resolve(ctx, resource.GroupVersionKind)
		going = errors.Is(err, kube.ErrNotServed) || err == nil && !now.Creatable
	}
	if going {
		h.lose(resource.GroupKind())
		return fmt.Errorf("the CRD of %s is being deleted from the hub, or is gone", resource.GroupKind())
	}
	return err
}
