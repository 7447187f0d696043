package e2e

import (
	"context"
	"os"

	. "github.com/onsi/ginkgo/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/render"
)

// ReadSaved returns the objects in a file that `kubectl get -o yaml` could have written.
func ReadSaved(file string) []*Object {
	GinkgoHelper()
	saved := Manifest(string(must(os.ReadFile(file))))
	if !saved.IsList() {
		return []*Object{saved}
	}
	var objects []*Object
	for _, item := range saved.At("items").([]any) {
		objects = append(objects, &Object{unstructured.Unstructured{Object: item.(map[string]any)}})
	}
	return objects
}

// PutBack creates a saved object as `kubectl create` does. It gets a new UID, and loses a status that is a subresource.
func (a *API) PutBack(ctx context.Context, saved *Object) (*Object, error) {
	resource, err := a.resource(saved.GroupVersionKind(), saved.GetNamespace())
	if err != nil {
		return nil, err
	}
	live, err := resource.Create(ctx, &saved.Without("metadata.resourceVersion").Unstructured, metav1.CreateOptions{FieldManager: a.manager})
	if err != nil {
		return nil, err
	}
	return &Object{*live}, nil
}

// Contents returns the spec's namespace, and then its objects of these kinds but for those that every namespace gets.
func (a *API) Contents(ctx context.Context, kinds ...Kind) []*Object {
	GinkgoHelper()
	contents := []*Object{a.Get(ctx, Namespaces.New(ns))}
	for _, kind := range kinds {
		for _, obj := range must(a.Objects(kind)()) {
			if !render.Generated(&obj.Unstructured) {
				contents = append(contents, obj)
			}
		}
	}
	return contents
}
