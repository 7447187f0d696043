package apply

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

var (
	escape   = strings.NewReplacer("~", "~0", "/", "~1").Replace
	unescape = strings.NewReplacer("~1", "/", "~0", "~").Replace
)

func segments(pointer string) []string { return strings.Split(pointer, "/")[1:] }

// within reports whether pointer is one of roots, or lies below one.
func within(pointer string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return pointer == root || strings.HasPrefix(pointer, root+"/")
	})
}

// leave changes desired so that applying it does not alter the ignored fields of live. One that is
// still ours is sent with its live value, since leaving it out would remove it. One that is someone
// else's is left out, since sending it would make us its co-owner.
func leave(desired, live *unstructured.Unstructured, ours fieldSet, ignore []string) {
	if len(ignore) == 0 {
		return
	}
	for _, pointer := range ignore {
		follow(desired.Object, live.Object, segments(pointer), liveValue)
	}
	sweep(desired.Object)

	var theirs [][]string
	for _, pointer := range ours.lacks(desired) {
		if !within(pointer, ignore) {
			continue
		}
		path := segments(pointer)
		depth := len(path)
		for _, m := range managers(live) {
			if reach := m.fields.markHollow(live.Object, []fieldSet{ours}).reach(desired.Object, path); reach > 0 {
				depth = min(depth, reach)
			}
		}
		// An atomic value is sent whole or not at all.
		if within("/"+strings.Join(path[:depth], "/"), ignore) {
			theirs = append(theirs, path[:depth])
		}
	}
	for _, path := range theirs {
		follow(desired.Object, desired.Object, path, func(_, _ any) any { return dropped{} })
	}
	sweep(desired.Object)
}

// dropped stands for a removed value until sweep runs, so that list indexes stay valid meanwhile.
type dropped struct{}

func liveValue(_, live any) any {
	if live == nil {
		return dropped{}
	}
	return runtime.DeepCopyJSONValue(live)
}

// follow takes a path through desired and live together. If it gets to the end, it puts there what visit makes of the two values.
func follow(desired, live any, path []string, visit func(desired, live any) any) any {
	if len(path) == 0 {
		return visit(desired, live)
	}
	switch node := desired.(type) {
	case map[string]any:
		name := unescape(path[0])
		theirs, _ := live.(map[string]any)
		if _, ok := node[name]; ok || len(path) == 1 {
			node[name] = follow(node[name], theirs[name], path[1:], visit)
		}
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(node) {
			if item, ok := counterpart(node[i], i, live); ok {
				node[i] = follow(node[i], item, path[1:], visit)
			}
		}
	}
	return desired
}

// counterpart finds an item in the live list: by its name, since webhooks insert items, or by its index.
func counterpart(item any, index int, live any) (any, bool) {
	list, _ := live.([]any)
	nameOf := func(item any) string {
		object, _ := item.(map[string]any)
		name, _ := object["name"].(string)
		return name
	}
	if name := nameOf(item); name != "" && (index >= len(list) || nameOf(list[index]) != name) {
		index = slices.IndexFunc(list, func(other any) bool { return nameOf(other) == name })
	}
	if index < 0 || index >= len(list) {
		return nil, false
	}
	return list[index], true
}

func sweep(value any) any {
	switch node := value.(type) {
	case map[string]any:
		for name, field := range node {
			if field == (dropped{}) {
				delete(node, name)
			} else {
				node[name] = sweep(field)
			}
		}
	case []any:
		node = slices.DeleteFunc(node, func(item any) bool { return item == dropped{} })
		for i := range node {
			node[i] = sweep(node[i])
		}
		return node
	}
	return value
}
