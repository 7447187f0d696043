package render

import (
	"encoding/base64"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// bookkeeping are the rows that need no history: whoever has written such a field, a target's controller would rewrite it.
var bookkeeping = slices.DeleteFunc(slices.Clone(hubFields), func(row hubField) bool { return !row.evenIfWritten })

// Written is Prepare for a manifest that no server has seen, so that all of it is its author's.
func Written(obj *unstructured.Unstructured) *Source {
	s := (&history{object: obj.Object, kind: kindOf(obj)}).clean(bookkeeping)
	written := obj.DeepCopy()
	s.Object.SetFinalizers(written.GetFinalizers())
	for _, field := range keyedMetadata {
		entries, _ := metadataOf(written.Object)[field].(map[string]any)
		maps.DeleteFunc(entries, func(key string, _ any) bool { return !inDomain(key, kcpDomain) })
		for key, value := range entries { // a target may be a workspace
			_ = unstructured.SetNestedField(s.Object.Object, value, "metadata", field, key) // metadata is a map
		}
	}
	if obj.GetAPIVersion() == "v1" && obj.GetKind() == "Secret" {
		foldStringData(s.Object.Object)
	}
	return s
}

// foldStringData does what a server would. That stores only data, so a key that was applied as stringData would
// neither show drift nor ever be removed. What a server would refuse is left for it to refuse.
func foldStringData(secret map[string]any) {
	texts, ok := secret["stringData"].(map[string]any)
	if data, present := secret["data"]; present && data == nil {
		delete(secret, "data")
	}
	maps.DeleteFunc(texts, func(key string, value any) bool {
		text, ok := value.(string)
		return (ok || value == nil) && unstructured.SetNestedField(secret, base64.StdEncoding.EncodeToString([]byte(text)), "data", key) == nil
	})
	if ok && len(texts) == 0 {
		delete(secret, "stringData")
	}
}
