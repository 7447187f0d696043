package controllers

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
)

// cache mirrors one of our own kinds, and reads its own writes. Never change what it returns.
type cache[T any, P interface {
	*T
	client.Object
}] struct {
	*watch.Pool[string, P]
	gvk    schema.GroupVersionKind
	client client.Client
	// deletions is for the kinds that have our finalizer.
	deletions deletions
}

func (c *cache[T, P]) init(kind string) {
	c.gvk = v1alpha1.GroupVersion.WithKind(kind)
	c.deletions = deletions{table.New[string, cause](nil)}
	c.Pool = watch.NewPool(watch.Options[string, P]{
		Key:   watch.ByName,
		Value: func(obj *unstructured.Unstructured, from watch.From) P { return watch.Decode[T](obj, from) },
	})
}

// start returns a test for whether the cache is complete. It is for a kind whose CRD has gone too, since
// the deletion of the other CRDs waits for us.
func (c *cache[T, P]) start(ctx context.Context, endpoint *kube.Endpoint) (live func() bool) {
	c.client = endpoint.Client
	c.States.Subscribe(ctx, func(change table.Change[watch.Query, watch.State]) {
		if change.New.Err != nil {
			log.FromContext(ctx).Error(change.New.Err, "Cannot watch the hub", "kind", c.gvk.Kind)
		}
	})
	c.Connect(ctx, endpoint)
	c.Want("hub", watch.Query{GroupVersionKind: c.gvk})
	return func() bool {
		state := c.State(c.gvk)
		return state.Live || errors.Is(state.Err, kube.ErrNotServed)
	}
}

// get returns nil for an object that is absent.
func (c *cache[T, P]) get(name string) P {
	obj, _ := c.Objects.Get(name)
	return obj
}

// save creates obj if it has no resourceVersion, and otherwise updates it.
func (c *cache[T, P]) save(ctx context.Context, obj P) error {
	kube.ForgetUnreadable(obj)
	if obj.GetResourceVersion() == "" {
		return c.saw(obj, c.client.Create(ctx, obj))
	}
	return c.saw(obj, c.client.Update(ctx, obj))
}

func (c *cache[T, P]) saveStatus(ctx context.Context, obj P) error {
	return client.IgnoreNotFound(c.saw(obj, c.client.Status().Update(ctx, obj)))
}

func (c *cache[T, P]) delete(ctx context.Context, obj P) error {
	uid, version := obj.GetUID(), obj.GetResourceVersion()
	return client.IgnoreNotFound(c.client.Delete(ctx, obj, client.Preconditions{UID: &uid, ResourceVersion: &version}))
}

// setFinalizer adds or removes our finalizer, and returns the object as it then is.
func (c *cache[T, P]) setFinalizer(ctx context.Context, obj P, present bool) (P, error) {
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

func (c *cache[T, P]) saw(obj P, err error) error {
	if err != nil || kube.Unreadable(obj) != nil { // obj is not what the server has, so the watch must bring that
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
