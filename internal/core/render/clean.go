package render

import (
	"maps"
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

// Clean returns a new object without what belongs to the cluster that obj is from. It needs
// the managedFields, which tell what the user wrote from what the cluster filled in.
func Clean(obj *unstructured.Unstructured) *unstructured.Unstructured {
	return historyOf(obj).clean(returnedFields).Object
}

func (h *history) clean(rows []hubField) *Source {
	fields := maps.Clone(h.object)
	delete(fields, "status")
	fields["metadata"] = travellingMetadata(h.object)
	fields = runtime.DeepCopyJSON(fields)

	s := &Source{Object: &unstructured.Unstructured{Object: fields}}
	for _, row := range rows {
		if !row.covers(h.kind) || row.when != nil && !row.when(h.object) {
			continue
		}
		for _, pattern := range row.fields {
			strip(fields, pattern, nil, func(at place, value any) bool {
				if limited := row.only != nil && !row.only(value); limited || row.evenIfWritten {
					return !limited
				}
				travels, guessed := h.judge(row, pattern, at, value)
				if guessed {
					s.guessed = append(s.guessed, pattern)
				}
				return !travels
			})
		}
	}
	h.reinstateClusterIP(fields)
	return s
}

func travellingMetadata(object map[string]any) map[string]any {
	all, result := metadataOf(object), map[string]any{}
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

// strip removes what the path leads to from value, which is at a place, wherever stays says so. It returns what is
// left, and whether value itself must go: because the path ends at it, or because it has lost all that it held.
func strip(value any, at path, here place, stays func(place, any) bool) (left any, gone bool) {
	if len(at) == 0 {
		return value, stays(here, value)
	}
	switch v := value.(type) {
	case map[string]any:
		child, found := v[at[0]]
		if !found {
			return v, false
		}
		if v[at[0]], gone = strip(child, at[1:], append(here, at[0]), stays); gone {
			delete(v, at[0])
		}
		return v, len(v) == 0
	case []any:
		if at[0] != eachItem || len(v) == 0 {
			return v, false
		}
		kept := v[:0]
		for _, item := range v {
			if item, gone = strip(item, at[1:], append(here, item), stays); !gone {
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
