package watch

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/internal/infra/kube"
)

// Decode is the Value of a typed object. One of our own kinds may be unreadable, as [kube.Decode] says.
// The server has passed any other through the same Go type.
func Decode[T any](obj *unstructured.Unstructured, _ From) *T {
	obj.SetManagedFields(nil)
	typed, decode := new(T), runtime.DefaultUnstructuredConverter.FromUnstructured
	if kube.IsOurs(obj.GroupVersionKind()) {
		decode = kube.Decode
	}
	if err := decode(obj.Object, typed); err != nil {
		log.Log.Error(err, "Cannot decode", "kind", obj.GetKind(), "name", obj.GetName())
	}
	return typed
}
