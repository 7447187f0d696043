package plan

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/render"
	"syncset.dev/syncset/inventory"
)

// Key identifies an object on the hub, as read at one version.
type Key struct {
	Source  inventory.Source
	Version string
}

// KeyOf returns the key of obj.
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
	UID        types.UID
	Generation int64
	Created    time.Time
	Labels     labels.Set
	// Keep is true if it is annotated against pruning.
	Keep bool

	generated bool
	json      []byte
}

// NewObject freezes obj.
func NewObject(obj *unstructured.Unstructured) *Object {
	data, _ := json.Marshal(obj.Object) // it was decoded from JSON
	return &Object{
		Key:        KeyOf(obj),
		UID:        obj.GetUID(),
		Generation: obj.GetGeneration(),
		Created:    obj.GetCreationTimestamp().Time,
		Labels:     obj.GetLabels(),
		Keep:       Keeps(obj),
		generated:  render.Generated(obj),
		json:       data,
	}
}

// Keeps reports whether a source is annotated against pruning. A misspelt value counts as that.
func Keeps(source *unstructured.Unstructured) bool {
	value, ok := source.GetAnnotations()[v1alpha1.AnnotationPrune]
	return ok && value != v1alpha1.Enabled
}

// Unstructured returns the object, for the caller to keep or change.
func (o *Object) Unstructured() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	_ = kjson.Unmarshal(o.json, &obj.Object) // NewObject wrote it
	return obj
}
