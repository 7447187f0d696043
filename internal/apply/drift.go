package apply

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/problem"
)

// drift is what someone did to a copy. It names fields, and never their values.
type drift struct {
	// managers now hold the fields. A removed field has none.
	managers []string
	// fields are the entry's, and added those that it lacks. Both are empty if the whole copy was deleted.
	fields, added []string
	// moved is true if fields are lists whose items have changed places.
	moved bool
}

// driftOf finds out who holds the lost fields of desired now.
func (h Hub) driftOf(desired, live *unstructured.Unstructured, lost []string, added []field) drift {
	d := addition(added)
	d.fields = lost
	if d.moved = len(lost) > 0 && !within(lost[0], h.ownFields(live).lacks(desired)); d.moved {
		return d
	}
	for _, m := range managers(live) {
		lacking := m.fields.lacks(desired)
		if m.name != h.manager() && slices.ContainsFunc(lost, func(pointer string) bool { return !within(pointer, lacking) }) {
			d.managers = append(d.managers, m.name)
		}
	}
	slices.Sort(d.managers)
	d.managers = slices.Compact(d.managers)
	return d
}

func addition(added []field) drift {
	return drift{managers: managersOf(added), added: pointersTo(added)}
}

func (d drift) isDeletion() bool { return len(d.fields)+len(d.added) == 0 }

func (d drift) String() string {
	who := strings.Join(d.managers, " and ")
	switch {
	case d.isDeletion():
		return "someone deleted the copy"
	case d.moved && len(d.added) == 0:
		return "someone reordered " + listFields(d.fields)
	case who == "":
		return "someone removed " + listFields(d.fields)
	case len(d.fields) == 0:
		return who + " added " + listFields(d.added)
	case len(d.added) == 0:
		return who + " changed " + listFields(d.fields)
	default:
		return who + " changed " + listFields(d.fields) + " and added " + listFields(d.added)
	}
}

func (d drift) reported() problem.Problem {
	return problem.New(reasonDrifted, "drifted: %s; drift: Report leaves it so", d)
}

// resembles reports whether both look like the work of one rival, which may take turns with fields.
func (d drift) resembles(other drift) bool {
	return slices.Equal(d.managers, other.managers) && d.isDeletion() == other.isDeletion()
}

func listFields(pointers []string) string {
	const most = 5
	var names []string
	for _, pointer := range pointers[:min(len(pointers), most)] {
		names = append(names, unescape(strings.ReplaceAll(pointer[1:], "/", ".")))
	}
	if len(pointers) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(pointers)-most)
	}
	return strings.Join(names, ", ")
}
