package apply

import (
	"context"
	"slices"
	"strconv"
	"strings"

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
	desired := a.object().Object
	allAgree := func(same func(a, b any) bool) bool {
		return !slices.ContainsFunc(lost, func(pointer string) bool {
			return !agrees(desired, live.Object, strings.Split(pointer, "/")[1:], same)
		})
	}
	if len(added) == 0 {
		return allAgree(sameJSON)
	}
	noDefault := func(f field) bool {
		_, isList := lookup(live.Object, f.keys).([]any)
		return isList || f.isItem() && !replaces(f, lost)
	}
	if !allAgree(isPartOf) || slices.ContainsFunc(added, noDefault) {
		return false
	}
	// Only the server knows whether the additions are its defaults.
	repaired, err := a.rehearse(ctx, live, transfer{take: added})
	return err == nil && !slices.ContainsFunc(added, func(f field) bool {
		return !sameJSON(lookup(live.Object, f.keys), lookup(repaired.Object, f.keys))
	}) && sameJSON(live.Object["spec"], repaired.Object["spec"])
}

// agrees reports whether live has the value of desired at a path.
func agrees(desired, live any, path []string, same func(desired, live any) bool) bool {
	if len(path) == 0 {
		return same(desired, live)
	}
	switch node := desired.(type) {
	case map[string]any:
		theirs, _ := live.(map[string]any)
		return agrees(node[unescape(path[0])], theirs[unescape(path[0])], path[1:], same)
	case []any:
		i, _ := strconv.Atoi(path[0]) // the pointer came from lacks
		item, ok := counterpart(node[i], i, live)
		return ok && agrees(node[i], item, path[1:], same)
	}
	return false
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
