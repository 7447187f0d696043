package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var pathStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// steps splits a path such as spec.containers[0].image or metadata.labels[example.com/tier].
func steps(path string) []string {
	found := pathStep.FindAllString(path, -1)
	for i, step := range found {
		found[i] = strings.Trim(step, "[]")
	}
	return found
}

// valueAt returns nil where there is nothing.
func valueAt(node any, path []string) any {
	for _, step := range path {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i >= len(parent) {
				return nil
			}
			node = parent[i]
		default:
			return nil
		}
	}
	return node
}

// withValue changes node in place where it can. It creates maps on the way, appends at the index
// after a list's last, and removes what is set to nil.
func withValue(node any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, ok := node.([]any); ok {
		i := must(strconv.Atoi(path[0]))
		if i == len(list) {
			list = append(list, nil)
		}
		if list[i] = withValue(list[i], path[1:], value); list[i] == nil {
			return slices.Delete(list, i, i+1)
		}
		return list
	}
	fields, ok := node.(map[string]any)
	if !ok {
		fields = map[string]any{}
	}
	if fields[path[0]] = withValue(fields[path[0]], path[1:], value); fields[path[0]] == nil {
		delete(fields, path[0])
	}
	return fields
}
