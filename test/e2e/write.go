package e2e

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Apply applies the objects in turn, server-side and forced. It creates their namespaces, and waits
// for their kinds, so a Deployment can follow the SyncSet that imports its kind.
func (a *API) Apply(ctx context.Context, objects ...*Object) {
	GinkgoHelper()
	for _, obj := range objects {
		Eventually(ctx, func() error {
			err := a.TryApply(ctx, obj)
			if err != nil && !absent(err) {
				return StopTrying("it was refused").Wrap(err)
			}
			return err
		}).Should(Succeed(), "applying %s to %s", obj, a.Name())
	}
}

// ApplyMany is Apply for objects of one kind and namespace, several at a time.
func (a *API) ApplyMany(ctx context.Context, objects []*Object) {
	GinkgoHelper()
	a.Apply(ctx, objects[0])
	var group errgroup.Group
	group.SetLimit(16)
	for _, obj := range objects[1:] {
		group.Go(func() error { return a.TryApply(ctx, obj) })
	}
	Expect(group.Wait()).To(Succeed())
}

// TryApply applies once, and returns the server's refusal.
func (a *API) TryApply(ctx context.Context, obj *Object) error {
	resource, err := a.resource(obj.GroupVersionKind(), obj.GetNamespace())
	if err != nil {
		return err
	}
	apply := func() error {
		_, err := resource.Apply(ctx, obj.GetName(), &obj.Unstructured, metav1.ApplyOptions{FieldManager: a.manager, Force: true})
		return err
	}
	if err := apply(); !apierrors.IsNotFound(err) || obj.GetNamespace() == "" {
		return err
	}
	if err := a.TryApply(ctx, Namespaces.New(obj.GetNamespace())); err != nil {
		return err
	}
	return apply()
}

// CreateDryRun returns the server's refusal of an object, also for a field that it does not know.
func (a *API) CreateDryRun(ctx context.Context, obj *Object) error {
	resource, err := a.resource(obj.GroupVersionKind(), obj.GetNamespace())
	if err == nil {
		_, err = resource.Create(ctx, &obj.Unstructured, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	}
	return client.IgnoreAlreadyExists(err)
}

// Set changes one field of the namesake of obj with an update, as `kubectl edit` does. A path under
// status goes to the status subresource.
func (a *API) Set(ctx context.Context, obj *Object, path string, value any) {
	GinkgoHelper()
	var subresources []string
	if steps(path)[0] == "status" {
		subresources = []string{"status"}
	}
	resource := must(a.resource(obj.GroupVersionKind(), obj.GetNamespace()))
	contended := wait.Backoff{Steps: 50, Duration: 10 * time.Millisecond, Jitter: 1}
	Expect(retry.RetryOnConflict(contended, func() error {
		live, err := a.get(ctx, obj)
		if err != nil {
			return err
		}
		_, err = resource.Update(ctx, &live.With(path, value).Unstructured, metav1.UpdateOptions{FieldManager: a.manager}, subresources...)
		return err
	})).To(Succeed(), "setting %s of %s on %s", path, obj, a.Name())
}

// merge sends obj as a merge patch, which creates nothing.
func (a *API) merge(ctx context.Context, obj *Object) error {
	resource, err := a.resource(obj.GroupVersionKind(), obj.GetNamespace())
	if err != nil {
		return err
	}
	_, err = resource.Patch(ctx, obj.GetName(), types.MergePatchType, must(obj.MarshalJSON()), metav1.PatchOptions{FieldManager: a.manager})
	return err
}

// Unset removes one field, as Set changes one.
func (a *API) Unset(ctx context.Context, obj *Object, path string) {
	GinkgoHelper()
	a.Set(ctx, obj, path, nil)
}

// Delete asks for the deletion of objects that exist, and does not wait for it.
func (a *API) Delete(ctx context.Context, objects ...*Object) {
	GinkgoHelper()
	for _, obj := range objects {
		Expect(a.delete(ctx, obj)).To(Succeed())
	}
}

func (a *API) delete(ctx context.Context, obj *Object) error {
	resource, err := a.resource(obj.GroupVersionKind(), obj.GetNamespace())
	if err != nil {
		return err
	}
	if err := resource.Delete(ctx, obj.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}); err != nil {
		return fmt.Errorf("deleting %s on %s: %w", obj, a.Name(), err)
	}
	return nil
}

// Define applies the CRDs of custom kinds, and waits until they are served.
func (a *API) Define(ctx context.Context, kinds ...Kind) {
	GinkgoHelper()
	for _, kind := range kinds {
		a.Apply(ctx, kind.CRD())
		Eventually(ctx, a.Object(kind.CRD())).Should(HaveCondition("Established", "True"))
	}
}
