package plan

import (
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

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

// Object is an object on the hub.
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
	// Owners are those that control it.
	Owners []Owner

	returnedFor     *inventory.Source
	generated, bare bool
	json            frozen
}

// NewObject freezes an object of the hub itself.
func NewObject(obj *unstructured.Unstructured) *Object { return NewObjectIn("", obj) }

// NewObjectIn freezes an object that was read through an export.
func NewObjectIn(export string, obj *unstructured.Unstructured) *Object {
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
		json:            freeze(obj.Object),
	}
	o.Owners = ownersOf(o.Source, obj)
	if ref, ok := obj.GetAnnotations()[v1alpha1.AnnotationReturnedFor]; ok {
		if source, err := inventory.ParseSource(ref); err == nil {
			o.returnedFor = &inventory.Source{Workspace: o.Source.Workspace, ID: source.ID} // whatever a tenant writes there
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
	return &unstructured.Unstructured{Object: o.json.thaw()}
}

// Share has an object that nobody else has yet use the memory of its earlier state, where they are alike. That may be nil.
func (o *Object) Share(earlier *Object) {
	if earlier != nil && earlier.json.body == o.json.body {
		o.json.body = earlier.json.body
	}
}

// ReturnedFor is the source with which it came back from a target, or zero. Such an object never travels.
func (o *Object) ReturnedFor() inventory.Source { return ptr.Deref(o.returnedFor, inventory.Source{}) }
