package apply

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// field is a member of a manager's set, seen from an entry.
type field struct {
	// manager is empty if nobody holds the field, as with a default or what a webhook added.
	manager string
	// keys lead to it in a set.
	keys []string
	// pointer leads to it in the entry. List items that the entry lacks are counted on from its last.
	pointer string
	// stated is true if the entry has it, and held if we have applied it too.
	stated, held bool
	// leaf is true if the set has nothing below it.
	leaf bool
	// foreign is true if it lies in a list item that is neither the entry's nor ours.
	foreign bool
}

func (f field) isItem() bool { return isItemKey(f.keys[len(f.keys)-1]) }

func (f field) path() string { return strings.Join(f.keys, "\n") }

func (f field) isBelow(other field) bool {
	return f.manager == other.manager && len(f.keys) > len(other.keys) && slices.Equal(f.keys[:len(other.keys)], other.keys)
}

// members lists the manager's fields, each before those below it.
func (m manager) members(entry map[string]any, ours fieldSet) (all []field) {
	var walk func(parent field, set, ours fieldSet, value any)
	walk = func(parent field, set, ours fieldSet, value any) {
		node := open(value)
		next := len(node.items())
		for _, key := range slices.Sorted(maps.Keys(set)) {
			if key == "." {
				continue
			}
			f := field{manager: m.name, keys: append(slices.Clip(parent.keys), key)}
			mine, held := ours.child(key)
			var below any
			if name, ok := strings.CutPrefix(key, "f:"); ok {
				f.pointer, below = parent.pointer+"/"+escape(name), node.at(key)
			} else if found := node.find(key, held); len(found) > 0 { // only a key of ours tells what the entry's defaults are
				f.pointer, below = parent.pointer+"/"+strconv.Itoa(found[0]), node.items()[found[0]]
			} else {
				f.pointer = parent.pointer + "/" + strconv.Itoa(next)
				next++
			}
			child, _ := set.child(key)
			f.stated, f.held, f.leaf = !isVoid(below), held, len(child) == 0
			f.foreign = parent.foreign || parent.keys != nil && parent.isItem() && !parent.stated && !parent.held
			if child.isMember() {
				all = append(all, f)
			}
			walk(f, child, mine, below)
		}
	}
	walk(field{}, m.fields, ours, entry)
	return all
}

// isVoid reports whether a value says nothing, so that the server may record nothing for it.
func isVoid(value any) bool {
	list, isList := value.([]any)
	return value == nil || isList && len(list) == 0
}

// isMember tells a node that is itself in the set from one that only leads to others.
func (s fieldSet) isMember() bool {
	_, self := s["."]
	return self || s != nil && len(s) == 0
}

// setOf is the inverse of members. It returns nil for no fields.
func setOf(fields []field) fieldSet {
	if len(fields) == 0 {
		return nil
	}
	set := fieldSet{}
	for _, f := range slices.SortedFunc(slices.Values(fields), func(a, b field) int { return len(b.keys) - len(a.keys) }) {
		node := set
		for _, key := range f.keys {
			if _, ok := node.child(key); !ok {
				node[key] = map[string]any{}
			}
			node, _ = node.child(key)
		}
		if len(node) > 0 {
			node["."] = map[string]any{}
		}
	}
	return set
}

// sparing leaves out the fields that stay, and the maps and lists around them. A list item goes with all that is in it.
func sparing(fields []field, stays func(field) bool) (rest []field) {
	for _, f := range fields {
		if !stays(f) {
			rest = append(rest, f)
			continue
		}
		rest = slices.DeleteFunc(rest, func(around field) bool { return f.isBelow(around) && !around.isItem() })
	}
	return rest
}

// extras returns the outermost fields that the entry lacks.
func extras(fields []field) (outer []field) {
	for _, f := range fields {
		if !f.stated && (len(outer) == 0 || !f.isBelow(outer[len(outer)-1])) {
			outer = append(outer, f)
		}
	}
	return outer
}

func except(fields, others []field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		return slices.ContainsFunc(others, func(other field) bool { return f.manager == other.manager && slices.Equal(f.keys, other.keys) })
	})
}

func pointersTo(fields []field) []string {
	pointers := make([]string, len(fields))
	for i, f := range fields {
		pointers[i] = f.pointer
	}
	return pointers
}

func managersOf(fields []field) []string {
	var names []string
	for _, f := range fields {
		names = append(names, f.manager)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
