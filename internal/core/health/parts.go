package health

import (
	"cmp"
	"fmt"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
)

// part is a list of conditions: that of the whole status, or of one listener, parent or the like.
type part struct {
	// label starts a message about it.
	label      string
	conditions conditions
}

// partLists are the lists in a status whose items have conditions of their own.
var partLists = []struct {
	list, noun string
	name       []string
}{
	{"listeners", "Listener", []string{"name"}},
	{"parents", "Parent", []string{"parentRef", "name"}},
	{"ancestors", "Ancestor", []string{"ancestorRef", "name"}},
	{"bindings", "Binding", []string{"name"}},
}

func partsOf(o object) []part {
	// Cluster API's v1beta1 shows the conditions of v1beta2 beside its own.
	parts := []part{{conditions: o.conditions()}, {conditions: conditionsIn(o.child("status", "v1beta2"))}}
	refs := o.items("spec", "parentRefs")
	for _, l := range partLists {
		for _, item := range o.items("status", l.list) {
			// Only its controller removes the report of a former parent, and that may be gone.
			if l.list != "parents" || len(refs) == 0 || slices.ContainsFunc(refs, func(ref object) bool { return o.answers(item, ref) }) {
				parts = append(parts, part{fmt.Sprintf("%s %s: ", l.noun, item.text(l.name...)), conditionsIn(item)})
			}
		}
	}
	return parts
}

// awaitedParent finds a parent that a route asks for, and that has not said whether it accepts it.
func (d *dialect) awaitedParent(o object) finding {
	if !d.attaches {
		return finding{}
	}
	parents := o.items("status", "parents")
	for _, ref := range o.items("spec", "parentRefs") {
		if !slices.ContainsFunc(parents, func(r object) bool { return o.answers(r, ref) && conditionsIn(r).get("Accepted").name != "" }) {
			return finding{v1alpha1.Progressing, fmt.Sprintf("Parent %s has not accepted it yet", ref.text("name"))}
		}
	}
	return finding{}
}

// answers reports whether an item of the route's status.parents is about an item of its spec.parentRefs.
// One that names no section or port is about all of them.
func (o object) answers(report, ref object) bool {
	about := report.child("parentRef")
	same := func(name, byDefault string) bool {
		return cmp.Or(about.text(name), byDefault) == cmp.Or(ref.text(name), byDefault)
	}
	agree := func(name string) bool {
		return about.Object[name] == nil || ref.Object[name] == nil || about.text(name) == ref.text(name) && about.count(name) == ref.count(name)
	}
	return same("name", "") && same("namespace", o.GetNamespace()) && same("kind", "Gateway") && agree("sectionName") && agree("port")
}
