package apply

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// node is a map or a list of an object, read by the keys of a field set: f:name, k:{"name":"app"} or v:"value".
type node struct {
	value any
	// names are the parts of the list's keys, and places has its items by those.
	names  []string
	places map[string][]int
}

func open(value any) *node { return &node{value: value} }

// lookup follows a field's keys through an object that the server sent.
func lookup(value any, keys []string) any {
	for _, key := range keys {
		value = open(value).at(key)
	}
	return value
}

// at returns the value that a key stands for, or nil.
func (n *node) at(key string) any {
	if name, ok := strings.CutPrefix(key, "f:"); ok {
		object, _ := n.value.(map[string]any)
		return object[name]
	}
	if found := n.find(key, true); len(found) > 0 {
		return n.items()[found[0]]
	}
	return nil
}

func (n *node) items() []any {
	list, _ := n.value.([]any)
	return list
}

// find returns the indexes of the items that a key stands for. If none spells it out, and loosely is true,
// those count that leave out a part which the server defaults, such as a port's protocol.
func (n *node) find(key string, loosely bool) (found []int) {
	var want any
	if !isItemKey(key) || len(n.items()) == 0 || kjson.Unmarshal([]byte(key[2:]), &want) != nil {
		return nil
	}
	parts, _ := want.(map[string]any)
	var names []string
	if key[0] == 'k' {
		names = slices.Sorted(maps.Keys(parts))
	}
	if n.places == nil || !slices.Equal(names, n.names) {
		n.names, n.places = names, map[string][]int{}
		for i, item := range n.items() {
			n.places[n.keyOf(item)] = append(n.places[n.keyOf(item)], i)
		}
	}
	if found = n.places[n.keyOf(want)]; len(found) > 0 || !loosely || names == nil {
		return found
	}
	for i, item := range n.items() {
		object, isMap := item.(map[string]any)
		differs := func(name string) bool { return object[name] != nil && !sameJSON(object[name], parts[name]) }
		if isMap && !slices.ContainsFunc(names, differs) {
			found = append(found, i)
		}
	}
	return found
}

// keyOf returns an item's key, in the shape of the last one that was looked for.
func (n *node) keyOf(item any) string {
	prefix := "v:"
	if object, _ := item.(map[string]any); n.names != nil {
		parts := map[string]any{}
		for _, name := range n.names {
			parts[name] = object[name]
		}
		prefix, item = "k:", parts
	}
	encoded, _ := json.Marshal(item) // it was decoded from JSON
	return prefix + string(encoded)
}

func isItemKey(key string) bool { return strings.HasPrefix(key, "k:") || strings.HasPrefix(key, "v:") }
