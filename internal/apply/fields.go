package apply

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fieldSet is one manager's fields, in the FieldsV1 format. Whoever changes or removes a field takes
// it out of our set, so the set shows drift, and is blind to defaults and to what webhooks rewrite.
//
// A node without children stands for a whole value. The format does not tell that from a map whose
// keys were all taken, so ownFields gives such a map the child ".".
type fieldSet map[string]any

var hollow = fieldSet{".": map[string]any{}}

func (s fieldSet) child(key string) (fieldSet, bool) {
	child, ok := s[key].(map[string]any)
	return child, ok
}

func (s fieldSet) has(path ...string) bool {
	ok := true
	for i := 0; ok && i < len(path); i++ {
		s, ok = s.child("f:" + path[i])
	}
	return ok
}

type manager struct {
	name, subresource string
	applied           bool
	fields            fieldSet
	// time is that of its last change, in RFC 3339.
	time string
}

// managedFields reads them in place, which spares encoding each set again.
func managedFields(obj *unstructured.Unstructured) (entries []map[string]any) {
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "managedFields")
	list, _ := field.([]any)
	for _, item := range list {
		if entry, ok := item.(map[string]any); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

func managerOf(entry map[string]any) manager {
	text := func(name string) string { value, _ := entry[name].(string); return value }
	fields, _ := entry["fieldsV1"].(map[string]any)
	return manager{
		name: text("manager"), subresource: text("subresource"),
		applied: text("operation") == "Apply", fields: fields, time: text("time"),
	}
}

// managers returns all but those of the status.
func managers(obj *unstructured.Unstructured) (all []manager) {
	for _, entry := range managedFields(obj) {
		if m := managerOf(entry); m.fields != nil && m.subresource != "status" {
			all = append(all, m)
		}
	}
	return all
}

// sides returns our manager, which is zero if we have applied nothing to obj, and the others.
func (h Hub) sides(obj *unstructured.Unstructured) (us manager, others []manager) {
	for _, m := range managers(obj) {
		if h.isOurs(m) {
			us = m
		} else {
			others = append(others, m)
		}
	}
	return us, others
}

// ownFields returns what we have applied to obj, or nil.
func (h Hub) ownFields(obj *unstructured.Unstructured) fieldSet {
	us, others := h.sides(obj)
	return us.own(obj, others)
}

func (m manager) own(obj *unstructured.Unstructured, others []manager) fieldSet {
	if m.fields == nil {
		return nil
	}
	var theirs []fieldSet
	for _, other := range others {
		theirs = append(theirs, other.fields)
	}
	return m.fields.markHollow(obj.Object, theirs)
}

// markHollow shares with s all that needs no mark, which is usually the whole of it.
func (s fieldSet) markHollow(live any, others []fieldSet) fieldSet {
	if marked := s.withHollows(live, others); marked != nil {
		return marked
	}
	return s
}

// withHollows returns nil if there are none.
func (s fieldSet) withHollows(live any, others []fieldSet) (marked fieldSet) {
	object, isMap := live.(map[string]any)
	if len(s) == 0 && (isMap && len(object) == 0 || slices.ContainsFunc(others, func(o fieldSet) bool { return len(o) > 0 })) {
		return hollow
	}
	node := open(live)
	for key := range s {
		var below []fieldSet
		for _, other := range others {
			if child, ok := other.child(key); ok {
				below = append(below, child)
			}
		}
		child, _ := s.child(key)
		if child = child.withHollows(node.at(key), below); child != nil {
			if marked == nil {
				marked = maps.Clone(s)
			}
			marked[key] = map[string]any(child)
		}
	}
	return marked
}

func sameJSON(a, b any) bool {
	if reflect.TypeOf(a) == reflect.TypeOf(b) {
		return reflect.DeepEqual(a, b)
	}
	x, _ := json.Marshal(a) // 1 and 1.0 are one number
	y, _ := json.Marshal(b)
	return string(x) == string(y)
}

// lacks returns, in order, JSON pointers to the fields of obj that are not in the set.
func (s fieldSet) lacks(obj *unstructured.Unstructured) []string {
	if len(s) == 0 {
		s = hollow
	}
	missing := slices.DeleteFunc(s.lacksBelow("", obj.Object), func(pointer string) bool {
		return within(pointer, []string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace", "/status"})
	})
	slices.Sort(missing)
	return missing
}

// reach follows a path through value. It returns the length of the path to the value that the set
// holds in one piece, which is shorter if that is atomic, or 0 if the set has nothing there.
func (s fieldSet) reach(value any, path []string) int {
	for depth, segment := range path {
		if len(s) == 0 {
			return depth
		}
		var key string
		switch node := value.(type) {
		case map[string]any:
			key, value = "f:"+unescape(segment), node[unescape(segment)]
		case []any:
			i, _ := strconv.Atoi(segment) // the path came from lacks
			value = node[i]
			for candidate := range s {
				if len(open([]any{value}).find(candidate, true)) > 0 {
					key = max(key, candidate)
				}
			}
		}
		var ok bool
		if s, ok = s.child(key); !ok {
			return 0
		}
	}
	return len(path)
}

func (s fieldSet) lacksBelow(pointer string, value any) []string {
	if len(s) == 0 {
		return nil
	}
	var missing []string
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			missing = append(missing, s.lacksField(pointer+"/"+escape(name), "f:"+name, field)...)
		}
	case []any:
		keys, list := map[int][]string{}, open(value)
		for key := range s {
			for _, i := range list.find(key, true) {
				keys[i] = append(keys[i], key)
			}
		}
		for i, item := range value {
			missing = append(missing, s.lacksItem(pointer+"/"+strconv.Itoa(i), item, keys[i])...)
		}
	}
	return missing
}

func (s fieldSet) lacksField(pointer, key string, value any) []string {
	if child, ok := s.child(key); ok {
		return child.lacksBelow(pointer, value)
	}
	if object, ok := value.(map[string]any); ok && len(object) > 0 {
		return hollow.lacksBelow(pointer, object)
	}
	if isVoid(value) {
		return nil
	}
	return []string{pointer}
}

func (s fieldSet) lacksItem(pointer string, item any, keys []string) []string {
	fewest := []string{pointer}
	for n, key := range keys {
		child, _ := s.child(key)
		if missing := child.lacksBelow(pointer, item); n == 0 || len(missing) < len(fewest) {
			fewest = missing
		}
	}
	return fewest
}
