package summary

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// managerPrefix starts the name of our field manager, whichever hub it is for.
const managerPrefix = "syncset"

type owner int

const (
	nobody owner = iota
	us
	others
)

// owners are the parts of a status that we and that others manage, in the form of managedFields.
type owners map[owner][]map[string]any

func ownersOf(source *unstructured.Unstructured) owners {
	o := owners{}
	for _, entry := range source.GetManagedFields() {
		var fields struct {
			Status map[string]any `json:"f:status"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		who := others
		if strings.HasPrefix(entry.Manager, managerPrefix) {
			who = us
		}
		o[who] = append(o[who], fields.Status)
	}
	return o
}

// of returns who manages a part of the status. What we share with others is theirs.
func (o owners) of(path ...string) owner {
	for _, who := range []owner{others, us} {
		for _, fields := range o[who] {
			if _, found, _ := unstructured.NestedFieldNoCopy(fields, path...); found {
				return who
			}
		}
	}
	return nobody
}

// foreignConditions returns the present conditions that we neither write now nor promoted earlier.
func (s source) foreignConditions(o owners, written []condition) []condition {
	return s.storedConditions(func(c condition) bool {
		if c.ours() || indexOf(written, c.name()) >= 0 {
			return false
		}
		key, _ := json.Marshal(map[string]string{"type": c.name()}) // strings always encode
		if who := o.of("f:"+fieldConditions, "k:"+string(key)); who != nobody {
			return who == others
		}
		return !slices.ContainsFunc(s.Previous, func(v View) bool { return indexOf(conditionsOf(v.Status), c.name()) >= 0 })
	})
}
