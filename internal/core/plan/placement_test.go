package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

func TestPlacing(t *testing.T) {
	const (
		eu      = `targetSelector: {matchLabels: {region: eu}}`
		onlyEU2 = `filter: 'target.metadata.name == "eu-2"'`
	)
	cordon := func(t *plan.Target) { t.Spec.Unschedulable = true }
	drain := func(t *plan.Target) { t.Draining = true }
	down := func(t *plan.Target) { t.Down = time.Minute }
	for name, tc := range map[string]struct {
		// fields are those of a placement on eu-1 and eu-2, and eu1 changes the first of these.
		fields        string
		eu1           func(*plan.Target)
		chosen, holds string
		want, note    string
		short         bool
	}{
		"all that match":             {want: "a:eu-1 a:eu-2"},
		"a filter":                   {fields: onlyEU2, want: "a:eu-2"},
		"a filter that none passes":  {fields: `filter: "false"`, note: "no target passes its filter", short: true},
		"new to a cordoned target":   {eu1: cordon, want: "a:eu-2"},
		"known to a cordoned target": {eu1: cordon, holds: "eu-1", want: "a:eu-1 a:eu-2"},
		"drained":                    {eu1: drain, holds: "eu-1", want: "a:eu-2"},
		"drained, under Manual":      {fields: `move: Manual`, eu1: drain, holds: "eu-1", want: "a:eu-1 a:eu-2", note: "it stays on eu-1"},
		"silent":                     {eu1: down, want: "a:eu-1 a:eu-2"},
		"not silent for long enough": {fields: `failoverAfter: 2m`, eu1: down, want: "a:eu-1 a:eu-2"},
		"failed over":                {fields: `failoverAfter: 1m`, eu1: down, want: "a:eu-2"},
		"not yet chosen":             {fields: `count: 1`, note: "being chosen", short: true},
		"chosen, though cordoned":    {fields: `count: 1`, eu1: cordon, chosen: "eu-1", want: "a:eu-1"},
		"chosen against the filter":  {fields: `count: 1, ` + onlyEU2, chosen: "eu-1", note: "filter", short: true},
		"the same, with a copy":      {fields: `count: 1, ` + onlyEU2, chosen: "eu-1", holds: "eu-1", want: "a:eu-1"},
	} {
		h := newHub(t, configMaps+`placements: [{name: eu, `+eu+`, `+tc.fields+`}]`)
		if tc.eu1 != nil {
			tc.eu1(h.Targets[0])
		}
		h.Holds = func(target string, _ inventory.Source) bool { return target == tc.holds }
		h.Chosen = func(plan.Group) *v1alpha1.SyncChoiceStatus {
			if tc.chosen == "" {
				return nil
			}
			return &v1alpha1.SyncChoiceStatus{Targets: []string{tc.chosen}}
		}
		p := h.plan(web(t, ""))
		if m := p.Members[0]; summarize(p) != tc.want || m.Short != tc.short || !strings.Contains(m.Note.Error(), tc.note) || (m.Note.Error() == "") != (tc.note == "") {
			t.Errorf("%s: outputs %q, short %v, note %q", name, summarize(p), m.Short, m.Note.Error())
		}
	}
}

func TestAFilterThatFailsHoldsOnlyItsOwnTargets(t *testing.T) {
	h := newHub(t, configMaps+`placements: [
		{name: eu, targetSelector: {matchLabels: {region: eu}}, filter: 'target.metadata.name == "eu-2" || object.missing'},
		{name: us, targetSelector: {matchLabels: {region: us}}}]`)
	var held []bool
	for _, output := range h.plan(web(t, "")).Outputs {
		held = append(held, output.Entry == nil && strings.Contains(output.Hold.Error(), "spec.placements[0].filter"))
	}
	if !slices.Equal(held, []bool{true, false, false}) {
		t.Errorf("held on eu-1, eu-2 and us-1: %v", held)
	}
}

func TestGroups(t *testing.T) {
	sources := []string{"v1 ConfigMap shop/web", "v1 Secret shop/web", "v1 Namespace /shop", "v1 ConfigMap blog/web", "v1 Node /shop"}
	for groupBy, want := range map[string]int{"SyncSet": 1, "Workspace": 1, "Namespace": 3, "Object": 5} {
		p := newHub(t, configMaps+`placements: [{name: all, targetSelector: {}, groupBy: `+groupBy+`}]`).Sets[0].Placement("all")
		groups := map[plan.Group]bool{}
		for _, source := range sources {
			groups[p.GroupOf(plan.KeyOf(object(t, source, "")).Source)] = true
		}
		if len(groups) != want {
			t.Errorf("by %s: %v, want %d groups", groupBy, groups, want)
		}
	}
}

func TestATargetTakesTheTurnOfItsEarliestPlacement(t *testing.T) {
	h := newHub(t, configMaps+`placements: [
		{name: last, targetSelector: {}, after: second},
		{name: second, targetSelector: {matchLabels: {region: eu}}, after: first},
		{name: first, targetSelector: {}, filter: 'target.metadata.name == "eu-2"'}]`)
	var turns []string
	for _, output := range h.plan(web(t, "")).Outputs {
		turns = append(turns, output.Set.Earliest(output.Via).Name)
	}
	if want := []string{"second", "first", "last"}; !slices.Equal(turns, want) {
		t.Errorf("got %v, want %v", turns, want)
	}
}

func TestInvalidPlacements(t *testing.T) {
	for placements, want := range map[string]string{
		`{name: a, after: b}`:                                                      `spec.placements[0].after: there is no placement "b"`,
		`{name: a, after: b}, {name: b, after: a}`:                                 "spec.placements[0].after: a waits for a cycle",
		`{name: a}, {name: b, after: c}, {name: c, after: d}, {name: d, after: c}`: "spec.placements[1].after: b waits for a cycle",
		`{name: a, filter: "1 + 1"}`:                                               "spec.placements[0].filter",
	} {
		if err := newHub(t, configMaps+`placements: [`+placements+`]`).Sets[0].Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", placements, err, want)
		}
	}
}
