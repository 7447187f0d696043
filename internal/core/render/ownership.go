package render

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
)

// place leads to one value in an object. A step is the name of a field or of a set's member, or the item of a list itself.
type place []any

func placeOf(at path) place {
	steps := make(place, len(at))
	for i, name := range at {
		steps[i] = name
	}
	return steps
}

// fieldSet is what one manager owns, in the form of managedFields. It is read without a schema,
// which a hub does not have for every kind.
type fieldSet map[string]any

// has reports whether the manager owns the place or something below it.
func (s fieldSet) has(at place) bool {
	if len(at) == 0 {
		return true
	}
	if name, ok := at[0].(string); ok && name != eachItem {
		child, ok := s["f:"+name].(map[string]any)
		return ok && fieldSet(child).has(at[1:]) || s[`v:"`+name+`"`] != nil
	}
	for key, child := range s {
		if child, ok := child.(map[string]any); ok && identifies(key, at[0]) && fieldSet(child).has(at[1:]) {
			return true
		}
	}
	return len(s) == 0 // an atomic list is owned in one piece, without a record for each item
}

// identifies reports whether a key such as k:{"port":80,"protocol":"TCP"} stands for the item.
// A key includes the defaults of its schema, which the item may lack.
func identifies(key string, item any) bool {
	var want map[string]any
	if text, ok := strings.CutPrefix(key, "k:"); !ok || json.Unmarshal([]byte(text), &want) != nil {
		return false
	}
	fields, _ := item.(map[string]any)
	for name, value := range want {
		if got, found := fields[name]; found && !reflect.DeepEqual(got, value) {
			return false
		}
	}
	return true
}
