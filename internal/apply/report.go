package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// report leaves drift as it is and says so. It still brings the marks up to date, since they decide about the copy's removal.
func (a *attempt) report(ctx context.Context, live *unstructured.Unstructured, c *Copy, lost []string, added []field) (err error) {
	d := a.Hub.driftOf(a.object(), live, lost, added)
	a.Memory.replacing = nil
	for _, f := range added {
		if replaces(f, lost) {
			a.Memory.replacing = append(a.Memory.replacing, f.path())
		}
	}
	if c.Marked && !d.moved && a.isUndone(ctx, live, lost, added) {
		a.Left = a.additions(c).left()
	} else {
		a.mayRepair(d)
	}
	if c.Marked && !c.Carries(a.entry) {
		entry := *a.entry
		entry.Policy.Ignore = slices.Concat(entry.Policy.Ignore, lost)
		a.entry = &entry
		a.Object, err = a.overwrite(ctx, live, transfer{})
	}
	return err
}

// isUndone reports whether someone has put the values back by hand, which leaves the fields theirs.
func (a *attempt) isUndone(ctx context.Context, live *unstructured.Unstructured, lost []string, added []field) bool {
	if len(added) == 0 {
		return a.agrees(live, lost, sameJSON)
	}
	noDefault := func(f field) bool {
		_, isList := lookup(live.Object, f.keys).([]any)
		return isList || f.isItem() && !replaces(f, lost)
	}
	if !a.agrees(live, lost, isPartOf) || slices.ContainsFunc(added, noDefault) {
		return false
	}
	// Only the server knows whether the additions are its defaults.
	repaired, err := a.rehearse(ctx, live, transfer{take: added})
	return err == nil && !slices.ContainsFunc(added, func(f field) bool {
		return !sameJSON(lookup(live.Object, f.keys), lookup(repaired.Object, f.keys))
	}) && sameJSON(live.Object["spec"], repaired.Object["spec"])
}

// agrees reports whether live has the entry's value at each of the pointers.
func (g goal) agrees(live *unstructured.Unstructured, pointers []string, same func(desired, live any) bool) bool {
	desired, agreed := g.object(), 0
	for _, pointer := range pointers {
		follow(desired.Object, live.Object, segments(pointer), func(ours, theirs any) any {
			if same(ours, theirs) {
				agreed++
			}
			return ours
		})
	}
	return agreed == len(pointers)
}

// isPartOf reports whether live may be desired with its defaults filled in.
func isPartOf(desired, live any) bool {
	switch node := desired.(type) {
	case map[string]any:
		theirs, ok := live.(map[string]any)
		for name, value := range node {
			ok = ok && isPartOf(value, theirs[name])
		}
		return ok
	case []any:
		theirs, _ := live.([]any)
		return slices.EqualFunc(node, theirs, isPartOf)
	}
	return sameJSON(desired, live)
}
