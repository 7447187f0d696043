package state

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
)

// Cache mirrors one of our own kinds, and reads its own writes. Never change what it returns.
type Cache[T any, P interface {
	*T
	client.Object
}] struct {
	*watch.Pool[string, P]
	gvk    schema.GroupVersionKind
	client client.Client
	// Deletions says why objects with our finalizer are being deleted. The kind's reconciler writes it, and a row goes with its object.
	Deletions table.Table[string, Deletion]
}

// Deletion is why a SyncSet or a SyncTarget is being deleted. It is zero for one that is not.
type Deletion struct {
	// Teardown is true if it goes with its CRD, its binding or its workspace. Nobody has then asked for its deletionPolicy.
	Teardown bool
	// Doubt says why that cannot be told.
	Doubt error

	UID   types.UID
	Asked time.Time
}

// Holds reports whether the copies must stay as they are.
func (d Deletion) Holds() bool { return d.Teardown || d.Doubt != nil }

func (c *Cache[T, P]) init(kind string) {
	c.gvk, c.Deletions = v1alpha1.GroupVersion.WithKind(kind), table.New[string, Deletion](nil)
	c.Pool = watch.NewPool(watch.Options[string, P]{
		Key:   watch.ByName,
		Value: func(obj *unstructured.Unstructured, from watch.From) P { return watch.Decode[T](obj, from) },
	})
}

// Start returns a test for whether the cache is complete. It is for a kind whose CRD has gone too, since
// the deletion of the other CRDs waits for us.
func (c *Cache[T, P]) Start(ctx context.Context, endpoint *kube.Endpoint) (complete func() bool) {
	c.client = endpoint.Client
	c.States.Subscribe(ctx, func(change table.Change[watch.Query, watch.State]) {
		if change.New.Err != nil {
			log.FromContext(ctx).Error(change.New.Err, "Cannot watch the hub", "kind", c.gvk.Kind)
		}
	})
	c.Connect(ctx, endpoint)
	c.Want("hub", watch.Query{GroupVersionKind: c.gvk})
	return func() bool { return c.Watch().Live || errors.Is(c.Watch().Err, kube.ErrNotServed) }
}

// Watch returns the state of the kind's watch.
func (c *Cache[T, P]) Watch() watch.State { return c.State(c.gvk) }

// Get returns nil for an object that is absent.
func (c *Cache[T, P]) Get(name string) P {
	obj, _ := c.Objects.Get(name)
	return obj
}

// DeletionOf returns the cause that was last found for obj's deletion.
func (c *Cache[T, P]) DeletionOf(obj metav1.Object) Deletion {
	if known, _ := c.Deletions.Get(obj.GetName()); known.UID == obj.GetUID() {
		return known
	}
	return Deletion{}
}

// Save creates obj if it has no resourceVersion, and otherwise updates it.
func (c *Cache[T, P]) Save(ctx context.Context, obj P) error {
	unreadable.Forget(obj)
	if obj.GetResourceVersion() == "" {
		return c.saw(obj, c.client.Create(ctx, obj))
	}
	return c.saw(obj, c.client.Update(ctx, obj))
}

// SaveStatus updates obj's status.
func (c *Cache[T, P]) SaveStatus(ctx context.Context, obj P) error {
	return client.IgnoreNotFound(c.saw(obj, c.client.Status().Update(ctx, obj)))
}

// Delete deletes obj, unless it has changed.
func (c *Cache[T, P]) Delete(ctx context.Context, obj P) error {
	uid, version := obj.GetUID(), obj.GetResourceVersion()
	return client.IgnoreNotFound(c.client.Delete(ctx, obj, client.Preconditions{UID: &uid, ResourceVersion: &version}))
}

// SetFinalizer adds or removes our finalizer, and returns the object as it then is.
func (c *Cache[T, P]) SetFinalizer(ctx context.Context, obj P, present bool) (P, error) {
	if controllerutil.ContainsFinalizer(obj, v1alpha1.Finalizer) == present {
		return obj, nil
	}
	next, _ := obj.DeepCopyObject().(P)
	patch := client.MergeFromWithOptions(obj, client.MergeFromWithOptimisticLock{})
	if present {
		controllerutil.AddFinalizer(next, v1alpha1.Finalizer)
		return next, c.saw(next, c.client.Patch(ctx, next, patch))
	}
	controllerutil.RemoveFinalizer(next, v1alpha1.Finalizer)
	return next, client.IgnoreNotFound(c.client.Patch(ctx, next, patch))
}

func (c *Cache[T, P]) saw(obj P, err error) error {
	if err != nil || unreadable.Err(obj) != nil { // obj is not what the server has, so the watch must bring that
		return err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	answer := &unstructured.Unstructured{Object: content}
	answer.SetGroupVersionKind(c.gvk)
	c.Observe(answer)
	return nil
}
