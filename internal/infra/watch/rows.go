package watch

import (
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"syncset.dev/syncset/internal/infra/kube"
)

type row[V any] struct {
	value   V
	version string
}

func (w *watch[K, V]) convert(obj *unstructured.Unstructured, resource kube.Resource) (K, row[V]) {
	key, version := w.pool.options.Key(obj, w.query), obj.GetResourceVersion()
	return key, row[V]{value: w.pool.options.Value(obj, From{resource, w.query.At}), version: version}
}

// replace makes rows the whole of what this watch has in the table.
func (w *watch[K, V]) replace(rows map[K]row[V], version string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if tell := w.pool.options.Rewound; tell != nil && w.rewound(rows, version) {
		tell()
	}
	w.reached = version
	for key, row := range rows {
		w.put(key, row)
	}
	for key := range w.versions {
		if _, ok := rows[key.Value()]; !ok {
			w.drop(key.Value())
		}
	}
}

// rewound reports whether a list is older than what the stream has shown, or brings back an object whose deletion that has shown.
// A shard's does not count, since an old object appears there when its workspace binds the export.
func (w *watch[K, V]) rewound(rows map[K]row[V], version string) bool {
	if w.query.At != nil {
		return false
	}
	older := func(version string) bool {
		order, err := resourceversion.CompareResourceVersion(version, w.reached)
		return err == nil && order < 0
	}
	for key, row := range rows {
		if _, known := w.versions[unique.Make(key)]; !known && older(row.version) {
			return true
		}
	}
	return older(version)
}

// receive takes in an event, unless the answer to a write has brought the row further already.
func (w *watch[K, V]) receive(obj *unstructured.Unstructured, resource kube.Resource, deleted bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	key := w.pool.options.Key(obj, w.query)
	w.reached = obj.GetResourceVersion()
	switch known := w.versions[unique.Make(key)]; {
	case newer(known, w.reached):
	case deleted:
		if w.pool.options.Deleted != nil {
			w.pool.options.Deleted(key, obj)
		}
		w.drop(key)
	case known != w.reached:
		w.put(w.convert(obj, resource))
	}
}

func (w *watch[K, V]) observe(obj *unstructured.Unstructured) {
	w.mu.Lock()
	defer w.mu.Unlock()
	state := w.state.Load()
	if !state.Live {
		return
	}
	version := obj.GetResourceVersion()
	known, ok := w.versions[unique.Make(w.pool.options.Key(obj, w.query))]
	if known == version || newer(version, w.reached) && (!ok || newer(version, known)) {
		w.put(w.convert(obj, state.Resource))
	}
}

func (w *watch[K, V]) put(key K, row row[V]) {
	w.versions[unique.Make(key)] = row.version
	w.pool.Objects.Set(key, row.value)
}

func (w *watch[K, V]) drop(key K) {
	delete(w.versions, unique.Make(key))
	w.pool.Objects.Delete(key)
}

// newer reports whether resourceVersion a is known to be after b.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}
