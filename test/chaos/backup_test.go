//go:build chaos

package chaos

import (
	"errors"
	"fmt"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
)

func (w *world) backUp(read func(Gomega) []*unstructured.Unstructured) (saved []*unstructured.Unstructured) {
	w.Eventually(func(g Gomega) { saved = read(g) }).Should(Succeed())
	return saved
}

// remove deletes an object from the hub, and waits until it is gone or another has its name.
func (w *world) remove(saved *unstructured.Unstructured) {
	ctx, obj := w.t.Context(), saved.DeepCopy()
	resource, _ := meta.UnsafeGuessKindToResource(saved.GroupVersionKind())
	w.Eventually(func() error {
		refusal := w.hub.Delete(ctx, obj, client.Preconditions{UID: new(saved.GetUID())})
		err := w.hub.Get(ctx, client.ObjectKeyFromObject(obj), obj)
		if kube.IsGone(err, resource.Resource, obj.GetName()) || obj.GetUID() != saved.GetUID() {
			return nil
		}
		return errors.Join(fmt.Errorf("%s is still there: %v", idOf(obj), obj.Object["status"]), refusal, err)
	}).Should(Succeed())
}

// wipe takes objects away as a disaster would, whatever finalizers they have.
func (w *world) wipe(saved []*unstructured.Unstructured) {
	for _, obj := range saved {
		if len(obj.GetFinalizers()) > 0 {
			w.change(obj.DeepCopy(), nil, "metadata", "finalizers")
		}
		w.remove(obj)
	}
}

// putBack creates objects again, with new UIDs. It leaves one that the controller has made meanwhile.
func (w *world) putBack(saved ...*unstructured.Unstructured) {
	for _, obj := range saved {
		obj = obj.DeepCopy()
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "managedFields"} {
			unstructured.RemoveNestedField(obj.Object, "metadata", field)
		}
		w.Eventually(func() error { return client.IgnoreAlreadyExists(w.hub.Create(w.t.Context(), obj)) }).Should(Succeed())
	}
}
