package render

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	ownDomain = "syncset.dev"
	kcpDomain = "kcp.io"
)

// keyedMetadata names the two maps in an object's metadata.
var keyedMetadata = []string{"labels", "annotations"}

// Clean returns a new object with the parts of source that travel to a target. The source needs
// its managedFields, which tell what the user wrote from what the hub filled in.
func Clean(source *unstructured.Unstructured) *unstructured.Unstructured {
	fields := maps.Clone(source.Object)
	delete(fields, "status")
	fields["metadata"] = travellingMetadata(source)
	fields = runtime.DeepCopyJSON(fields)

	kind := source.GroupVersionKind().GroupKind().String()
	for _, row := range hubFields {
		if !slices.Contains(row.kinds, kind) || row.when != nil && !row.when(source.Object) {
			continue
		}
		var written ownership
		if !row.evenIfWritten {
			written = writtenByUser(source)
		}
		for _, at := range row.fields {
			row.strip(fields, at, written)
		}
	}
	return &unstructured.Unstructured{Object: fields}
}

func travellingMetadata(source *unstructured.Unstructured) map[string]any {
	all, result := metadataOf(source.Object), map[string]any{}
	for _, field := range []string{"name", "namespace"} {
		if text, _ := all[field].(string); text != "" {
			result[field] = text
		}
	}
	for _, field := range keyedMetadata {
		entries, _ := all[field].(map[string]any)
		entries = maps.Clone(entries)
		maps.DeleteFunc(entries, func(key string, _ any) bool {
			return inDomain(key, ownDomain) || inDomain(key, kcpDomain) || key == corev1.LastAppliedConfigAnnotation
		})
		if len(entries) > 0 {
			result[field] = entries
		}
	}
	return result
}

// strip removes what the path leads to from value. It returns what is left, and whether value
// itself must go: because the path ends at it, or because it has lost all that it held.
func (r hubField) strip(value any, at path, written ownership) (left any, gone bool) {
	if len(at) == 0 {
		return value, !written.some() && (r.only == nil || r.only(value))
	}
	switch v := value.(type) {
	case map[string]any:
		child, found := v[at[0]]
		if !found {
			return v, false
		}
		if v[at[0]], gone = r.strip(child, at[1:], written.field(at[0])); gone {
			delete(v, at[0])
		}
		return v, len(v) == 0
	case []any:
		if at[0] != eachItem || len(v) == 0 {
			return v, false
		}
		kept := v[:0]
		for _, item := range v {
			if item, gone = r.strip(item, at[1:], written.item(item)); !gone {
				kept = append(kept, item)
			}
		}
		return kept, len(kept) == 0
	}
	return value, false
}

// inDomain reports whether the prefix of a label or annotation is domain or lies under it.
func inDomain(key, domain string) bool {
	prefix, _, found := strings.Cut(key, "/")
	return found && (prefix == domain || strings.HasSuffix(prefix, "."+domain))
}

func metadataOf(fields map[string]any) map[string]any {
	metadata, _ := fields["metadata"].(map[string]any)
	return metadata
}
