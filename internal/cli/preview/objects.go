package preview

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/infra/kube"
)

// FilesOf takes a hub's objects that are in memory, such as a Bundle, its parts and its SyncSet.
// In an error, origin and an object's number stand for its file and line.
func FilesOf(origin string, objects ...client.Object) (Files, error) {
	var files Files
	for i, obj := range objects {
		gvk, err := apiutil.GVKForObject(obj, kube.Scheme)
		if err != nil {
			return Files{}, err
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
		if err != nil {
			return Files{}, err
		}
		delete(fields, "status")
		converted := &unstructured.Unstructured{Object: fields}
		converted.SetGroupVersionKind(gvk)
		files.Objects = append(files.Objects, manifest.Object{Unstructured: converted, File: origin, Line: i + 1})
	}
	return files, nil
}
