package apply

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// drift is what someone did to a copy. It names fields, and never their values.
type drift struct {
	// managers now hold the fields. A removed field has none.
	managers []string
	// fields is empty if the whole copy was deleted.
	fields []string
}

// driftOf finds out who holds the lost fields of desired now.
func (h Hub) driftOf(desired, live *unstructured.Unstructured, lost []string) drift {
	d := drift{fields: lost}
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

func (d drift) String() string {
	switch {
	case len(d.fields) == 0:
		return "someone deleted the copy"
	case len(d.managers) == 0:
		return "someone removed " + listFields(d.fields)
	default:
		return strings.Join(d.managers, " and ") + " changed " + listFields(d.fields)
	}
}

// resembles reports whether both look like the work of one rival, which may take turns with fields.
func (d drift) resembles(other drift) bool {
	return slices.Equal(d.managers, other.managers) && (len(d.fields) == 0) == (len(other.fields) == 0)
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

const (
	// freeRepairs are made at once. After them, the gap doubles up to longestTruce.
	freeRepairs  = 8
	longestTruce = 5 * time.Minute
	// A repair that lasts for peace ends a fight.
	peace = 30 * time.Second
)

// fight is a run of repairs that were all soon undone, by whomever.
type fight struct {
	drift   drift
	repairs int
	last    time.Time
	// waiting is true if the last repair is known to have been undone.
	waiting bool
}

// next returns the fight after d was seen, and how long to wait before d is repaired.
func (f *fight) next(d drift, now time.Time) (*fight, time.Duration) {
	if f == nil || !f.waiting && now.Sub(f.last) > peace {
		return &fight{drift: d, repairs: 1, last: now}, 0
	}
	if d.resembles(f.drift) {
		d.fields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.fields, f.drift.fields))))
	}
	if f.repairs >= freeRepairs {
		truce := min(time.Second<<min(f.repairs-freeRepairs, 16), longestTruce)
		if wait := f.last.Add(truce).Sub(now); wait > 0 {
			return &fight{drift: d, repairs: f.repairs, last: f.last, waiting: true}, wait
		}
	}
	return &fight{drift: d, repairs: f.repairs + 1, last: now}, 0
}

// raging reports whether we have backed off, and the last repair is too recent to call it over.
func (f *fight) raging(now time.Time) bool {
	return f != nil && f.repairs > freeRepairs && now.Sub(f.last) < peace/3
}

func (f *fight) String() string {
	if len(f.drift.fields) == 0 {
		return "someone deletes the copy after each repair; stop that controller, or set drift: Report"
	}
	return fmt.Sprintf("%s after each repair; stop that controller, or add ignore: [%s] to the resource",
		f.drift, strings.Join(f.drift.fields[:min(len(f.drift.fields), 5)], ", "))
}
