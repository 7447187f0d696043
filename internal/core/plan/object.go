package plan

import (
	"encoding/json"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

// Key identifies an object on the hub, as read at one version.
type Key struct {
	Source  inventory.Source
	Version string
	// Export is the one through which a tenant's object is read.
	Export string
}

// KeyIn returns the key of an object that was read through an export, or on the hub if that is empty.
func KeyIn(export string, obj *unstructured.Unstructured) Key {
	key := KeyOf(obj)
	if key.Export = export; export != "" {
		key.Source.Workspace = obj.GetAnnotations()[logicalcluster.AnnotationKey]
	}
	return key
}

// KeyOf returns the key of an object on the hub itself.
func KeyOf(obj *unstructured.Unstructured) Key {
	return Key{Source: inventory.Source{ID: inventory.IDOf(obj)}, Version: obj.GroupVersionKind().Version}
}

// GroupVersionKind returns the kind at which the object is read.
func (k Key) GroupVersionKind() schema.GroupVersionKind {
	return k.Source.GroupKind().WithVersion(k.Version)
}

// Reader reads the hub. It returns nil for an object that does not exist, and an error if it cannot tell.
type Reader func(Key) (*Object, error)

// Object is an object on the hub. It is kept as JSON, which is immutable and far smaller than maps.
type Object struct {
	Key
	UID             types.UID
	Generation      int64
	ResourceVersion string
	Created         time.Time
	Labels          labels.Set
	// Keep is true if it is annotated against pruning.
	Keep        bool
	Terminating bool
	Finalizers  []string
	// ReturnedFor is the source with which it came back from a target. Such an object never travels.
	ReturnedFor inventory.Source
	// Owners are those that control it.
	Owners []Owner

	generated, bare bool
	json            []byte
}

// NewObject freezes an object of the hub itself.
func NewObject(obj *unstructured.Unstructured) *Object { return NewObjectIn("", obj) }

// NewObjectIn freezes an object that was read through an export.
func NewObjectIn(export string, obj *unstructured.Unstructured) *Object {
	data, _ := json.Marshal(obj.Object) // it was decoded from JSON
	o := &Object{
		Key:             KeyIn(export, obj),
		UID:             obj.GetUID(),
		Generation:      obj.GetGeneration(),
		ResourceVersion: obj.GetResourceVersion(),
		Created:         obj.GetCreationTimestamp().Time,
		Labels:          obj.GetLabels(),
		Keep:            Keeps(obj),
		Terminating:     obj.GetDeletionTimestamp() != nil,
		Finalizers:      obj.GetFinalizers(),
		generated:       render.Generated(obj),
		json:            data,
	}
	o.Owners = ownersOf(o.Source, obj)
	if ref, ok := obj.GetAnnotations()[v1alpha1.AnnotationReturnedFor]; ok {
		if source, err := inventory.ParseSource(ref); err == nil {
			o.ReturnedFor = inventory.Source{Workspace: o.Source.Workspace, ID: source.ID} // whatever a tenant writes there
		}
	}
	return o
}

// Keeps reports whether a source is annotated against pruning. A misspelt value counts as that.
func Keeps(source *unstructured.Unstructured) bool {
	value, ok := source.GetAnnotations()[v1alpha1.AnnotationPrune]
	return ok && value != v1alpha1.Enabled
}

// Unstructured returns the object, for the caller to keep or change. A bare one is empty.
func (o *Object) Unstructured() *unstructured.Unstructured {
	var fields map[string]any
	_ = utiljson.Unmarshal(o.json, &fields) // NewObject wrote it
	return &unstructured.Unstructured{Object: fields}
}
