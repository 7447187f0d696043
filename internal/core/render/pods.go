package render

import (
	"maps"
	"slices"
	"strings"
)

var containerLists = []string{"containers", "initContainers", "ephemeralContainers"}

// Pod is a pod's spec, or a part of one, somewhere in an object. Metadata is what stands beside it, if anything.
type Pod struct {
	Metadata any
	Spec     map[string]any
}

// Pods finds the pods in a value without knowing its kind, in the order of their fields. A pod has a list of
// containers, or is the spec of a template: an operator may take only volumes there, and add the containers itself.
func Pods(value any) []Pod { return podsIn(value, "") }

func podsIn(value any, name string) (pods []Pod) {
	switch node := value.(type) {
	case []any:
		for _, item := range node {
			pods = append(pods, podsIn(item, name)...)
		}
	case map[string]any:
		if spec, ok := node["spec"].(map[string]any); ok && (isTemplate(name) || hasContainers(spec)) {
			pods = append(pods, Pod{node["metadata"], spec})
		}
		if name != "spec" && hasContainers(node) {
			pods = append(pods, Pod{node["metadata"], node})
		}
		for _, field := range slices.Sorted(maps.Keys(node)) {
			pods = append(pods, podsIn(node[field], field)...)
		}
	}
	return pods
}

func isTemplate(field string) bool {
	return strings.HasSuffix(field, "template") || strings.HasSuffix(field, "Template")
}

func hasContainers(node map[string]any) bool {
	return slices.ContainsFunc(containerLists, func(field string) bool {
		_, ok := node[field].([]any)
		return ok
	})
}
