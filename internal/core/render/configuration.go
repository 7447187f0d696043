package render

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

// RestartKeyName is that of the Secret in the system namespace with which the digests of configuration are keyed.
const RestartKeyName = "syncset-restart-key"

// Reads has the keys that Pods read of each ConfigMap and Secret. An empty key stands for all.
type Reads map[inventory.ID]sets.Set[string]

// Template is a pod template within an object.
type Template struct {
	namespace string
	fields    map[string]any
}

// Templates returns those of an object's Pods that run until they are replaced. A Job cannot be changed, and its next run reads afresh.
func Templates(obj *unstructured.Unstructured) (all []Template) {
	var walk func(value any, name string)
	walk = func(value any, name string) {
		visit(value, nil, func(node map[string]any) {
			spec, _ := node["spec"].(map[string]any)
			_, whole := spec["containers"].([]any)
			policy, _ := spec["restartPolicy"].(string)
			if whole && isTemplate(name) && (policy == "" || policy == string(corev1.RestartPolicyAlways)) {
				all = append(all, Template{obj.GetNamespace(), node})
			}
			for field, child := range node {
				walk(child, field)
			}
		})
	}
	if obj.GetNamespace() != "" && obj.GroupVersionKind().Group != batchv1.GroupName {
		walk(obj.Object["spec"], "spec")
	}
	return all
}

// Configuration returns what the Pods of all of an object's [Templates] read.
func Configuration(obj *unstructured.Unstructured) Reads {
	reads := Reads{}
	for _, t := range Templates(obj) {
		reads.add(t)
	}
	return reads
}

// Reads leaves out the credentials with which a kubelet pulls and mounts. It reads those afresh.
func (t Template) Reads() Reads {
	reads := Reads{}
	reads.add(t)
	return reads
}

// Annotate changes the object that the template is in.
func (t Template) Annotate(digest string) error {
	node := t.fields
	for _, field := range []string{"metadata", "annotations"} { // a chart leaves nulls there
		if node != nil && node[field] == nil {
			node[field] = map[string]any{}
		}
		node, _ = node[field].(map[string]any)
	}
	return unstructured.SetNestedField(t.fields, digest, "metadata", "annotations", v1alpha1.AnnotationConfigDigest)
}

func (r Reads) add(t Template) {
	collect := func(from any, references []reference) {
		for _, ref := range references {
			path := strings.Split(ref.path, ".")
			visit(from, path[:len(path)-1], func(node map[string]any) {
				name, _ := node[path[len(path)-1]].(string)
				if id := (inventory.ID{Kind: ref.kind, Namespace: t.namespace, Name: name}); !needless(id) {
					r[id] = r[id].Union(keysIn(node))
				}
			})
		}
	}
	collect(t.fields["spec"], volumeReferences)
	for _, list := range containerLists {
		collect(valueAt(t.fields, "spec", list), containerReferences)
	}
}

// keysIn returns the keys that a reference picks.
func keysIn(reference map[string]any) sets.Set[string] {
	keys := sets.New[string]()
	visit([]any{reference, reference["items"]}, []string{"key"}, func(key string) { keys.Insert(key) })
	if keys.Len() == 0 {
		keys.Insert("")
	}
	return keys
}

// IDs returns the objects in order.
func (r Reads) IDs() []inventory.ID { return slices.SortedFunc(maps.Keys(r), inventory.ID.Compare) }

// Values returns what is read of an entry's data, as a server would store it.
func (r Reads) Values(entry *inventory.Entry) map[string]any {
	values, fields, keys := map[string]any{}, entry.Object().Object, r[entry.ID()]
	for _, field := range []string{"data", "binaryData", "stringData"} {
		pairs, _ := fields[field].(map[string]any)
		for key, value := range pairs {
			if text, ok := value.(string); ok && field == "stringData" {
				value = base64.StdEncoding.EncodeToString([]byte(text))
			}
			if keys.HasAny(key, "") {
				values[key] = value
			}
		}
	}
	return values
}
