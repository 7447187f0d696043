package watch

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Decode is the Value of a typed object, which the server has validated. Should converting it fail
// all the same, only its metadata is kept, so that nobody acts on half a spec.
func Decode[T any](obj *unstructured.Unstructured, _ From) *T {
	obj.SetManagedFields(nil)
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
		log.Log.Error(err, "Cannot decode", "kind", obj.GetKind(), "name", obj.GetName())
		typed = new(T)
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"metadata": obj.Object["metadata"]}, typed)
	}
	return typed
}
