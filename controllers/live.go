package controllers

import (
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
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/prune"
	"syncset.dev/syncset/internal/watch"
)

// liveReads are shared by the workers that prune at the same time.
type liveReads struct {
	syncSets kube.Fresh[[]metav1.PartialObjectMetadata]
	targets  sync.Map // of name to *kube.Fresh[*plan.Target]
	defined  sync.Map // of schema.GroupKind to the time.Time at which its CRD was created
	kinds    sync.Map // of schema.GroupVersionKind to *kube.Fresh[struct{}]
}

func freshIn[V any](reads *sync.Map, key any) *kube.Fresh[V] {
	value, _ := reads.LoadOrStore(key, &kube.Fresh[V]{})
	fresh, _ := value.(*kube.Fresh[V])
	return fresh
}

// confirm fails unless the hub's SyncSets, and the named SyncTarget, are those of the world.
func (h *hub) confirm(ctx context.Context, world plan.World, target string) error {
	sets, err := h.live.syncSets.Get(func() ([]metav1.PartialObjectMetadata, error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SyncSetList"))
		err := h.endpoint.Client.List(ctx, list)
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

// readLive is the plan.Reader for evidence.
func (h *hub) readLive(ctx context.Context, key plan.Key) (*plan.Object, error) {
	state := h.sources.State(key.GroupVersionKind())
	if other, ok := h.anyVersion(key.Source.GroupKind()); ok && errors.Is(state.Err, kube.ErrNotServed) {
		state = other // one SyncSet's wrong version is no reason to doubt the objects of the others
	}
	if state.Starting() {
		return nil, prune.ErrBehind
	}
	if !state.Live {
		return nil, fmt.Errorf("%s cannot be watched on the hub: %s", key.Source.GroupKind(), kube.Describe(state.Err))
	}
	obj, err := h.endpoint.Get(ctx, state.Resource, key.Source.Namespace, key.Source.Name)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read on the hub: %s", key.Source, kube.Describe(err))
	}
	if obj != nil {
		return plan.NewObject(obj), nil
	}
	_, err = freshIn[struct{}](&h.live.kinds, state.Resource.GroupVersionKind).Get(func() (struct{}, error) {
		return struct{}{}, h.stillServed(ctx, state.Resource)
	})
	return nil, err
}

// anyVersion returns a live watch of the kind.
func (h *hub) anyVersion(kind schema.GroupKind) (watch.State, bool) {
	for _, state := range h.sources.States.Values() {
		if state.Live && state.Resource.GroupKind() == kind {
			return state, true
		}
	}
	return watch.State{}, false
}

// readUnwatched reads a source whose kind no SyncSet names. It returns nil if that, or its kind, is gone.
func (h *hub) readUnwatched(ctx context.Context, key plan.Key) (*plan.Object, kube.Resource, error) {
	resource, err := h.endpoint.ResolveAny(ctx, key.GroupVersionKind())
	if errors.Is(err, kube.ErrNotServed) {
		return nil, resource, nil
	}
	if err != nil {
		return nil, resource, err
	}
	live, err := h.endpoint.Get(ctx, resource, key.Source.Namespace, key.Source.Name)
	if live == nil {
		return nil, resource, err
	}
	return plan.NewObject(live), resource, nil
}

// stillServed fails if objects may be missing because their CRD is being deleted, which takes them with it.
func (h *hub) stillServed(ctx context.Context, resource kube.Resource) error {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(crdKind)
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
