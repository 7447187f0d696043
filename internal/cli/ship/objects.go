package ship

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/parts"
)

// HubObjects returns what gives a hub the content, in the order in which to apply it. set may be nil.
// The history is left to the controller, so that the same content gives the same objects.
func (c Content) HubObjects(name string, set *v1alpha1.SyncSet) ([]client.Object, error) {
	var typed []runtime.Object
	for _, digest := range c.Parts {
		typed = append(typed, parts.Secret(name, digest, c.Data[digest]))
	}
	typed = append(typed, &v1alpha1.Bundle{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Bundle"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{annotationNamespace + c.Digest: c.Namespace}},
		Spec:       v1alpha1.BundleSpec{BundleContent: c.BundleContent},
	})
	if set != nil {
		typed = append(typed, set)
	}
	objects := make([]client.Object, len(typed))
	for i, obj := range typed {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return nil, err
		}
		plain := &unstructured.Unstructured{Object: fields}
		dropServerFields(plain)
		objects[i] = plain
	}
	return objects, nil
}
