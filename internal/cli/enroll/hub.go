// Package enroll takes a target through its life: it gives a hub an account on a cluster, renews the
// account's token, empties the target and removes it.
package enroll

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
)

// Hub is where targets are registered.
type Hub struct {
	endpoint *kube.Endpoint
	client   client.Client
	tell     func(step string)
}

// NewHub checks that SyncSet is installed. Each step that is taken later is told, in words that may be a target's.
func NewHub(ctx context.Context, endpoint *kube.Endpoint, tell func(step string)) (*Hub, error) {
	_, err := endpoint.Resolve(ctx, v1alpha1.GroupVersion.WithKind("SyncTarget"))
	if errors.Is(err, kube.ErrNotServed) {
		return nil, errors.New("the hub does not serve SyncTargets; run `syncset install` or `syncset bind` first, or choose the hub with --context")
	}
	if err != nil {
		return nil, fmt.Errorf("asking the hub: %w", err)
	}
	return &Hub{endpoint: endpoint, client: endpoint.Client, tell: tell}, nil
}

func (h *Hub) say(format string, args ...any) {
	h.tell(fmt.Sprintf(format, args...))
}

// find reads an object, and reports whether the server has it. A 404 that does not name it is an error.
func (h *Hub) find(ctx context.Context, plural string, key client.ObjectKey, obj client.Object) (bool, error) {
	err := h.client.Get(ctx, key, obj)
	if kube.IsGone(err, plural, key.Name) {
		return false, nil
	}
	return err == nil, err
}

// target returns nil if there is none of that name.
func (h *Hub) target(ctx context.Context, name string) (*v1alpha1.SyncTarget, error) {
	target := &v1alpha1.SyncTarget{}
	if found, err := h.find(ctx, "synctargets", client.ObjectKey{Name: name}, target); !found {
		return nil, err
	}
	return target, nil
}

func (h *Hub) existingTarget(ctx context.Context, name string) (*v1alpha1.SyncTarget, error) {
	target, err := h.target(ctx, name)
	if err == nil && target == nil {
		err = noTarget(name)
	}
	return target, err
}

func noTarget(name string) error {
	return fmt.Errorf("there is no target %q; `kubectl get synctargets` lists them", name)
}

// edit patches only what change has changed.
func (h *Hub) edit(ctx context.Context, target *v1alpha1.SyncTarget, change func(*v1alpha1.SyncTargetSpec)) error {
	patch := client.MergeFrom(target.DeepCopy())
	change(&target.Spec)
	return h.client.Patch(ctx, target, patch)
}
