package plan_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

func TestSelection(t *testing.T) {
	const byTeam, byTier = `namespaceSelector: {matchLabels: {team: shop}}`, `selector: {matchLabels: {tier: web}}`
	for name, tc := range map[string]struct{ defaults, resource, want string }{
		"all but the system's":        {``, ``, "shop/web shop/db blog/web"},
		"a named system namespace":    {``, `namespaces: [kube-system]`, "kube-system/dns"},
		"not the system's by labels":  {``, `namespaceSelector: {}`, "shop/web shop/db blog/web"},
		"a namespace selector":        {``, byTeam, "shop/web shop/db"},
		"both must match":             {``, `namespaces: [blog], ` + byTeam, ""},
		"a selector":                  {``, byTier, "shop/web blog/web"},
		"a filter":                    {``, `filter: 'object.metadata.name == "db" && workspace.path == "root:shop"'`, "shop/db"},
		"defaults":                    {byTeam + ", " + byTier, ``, "shop/web"},
		"overridden namespaces":       {byTeam + ", " + byTier, `namespaces: [blog]`, "blog/web"},
		"an overridden selector":      {byTeam + ", " + byTier, `selector: {}`, "shop/web shop/db"},
		"names give way to selectors": {`namespaces: [blog]`, byTeam, "shop/web shop/db"},
	} {
		h := newHub(t, everywhere+`source: {`+tc.defaults+`}, resources: [{apiVersion: v1, kind: ConfigMap, `+tc.resource+`}]`)
		var got []string
		for _, source := range []string{"shop/web", "shop/db", "shop/kube-root-ca.crt", "blog/web", "kube-system/dns"} {
			_, tier, _ := strings.Cut(source, "/")
			if len(h.plan(object(t, "v1 ConfigMap "+source, "labels: {tier: "+tier+"}")).Outputs) > 0 {
				got = append(got, source)
			}
		}
		if !slices.Equal(got, strings.Fields(tc.want)) {
			t.Errorf("%s: selected %v, want %s", name, got, tc.want)
		}
	}
}

func TestNamespacesNarrowNoOtherClusterScopedKind(t *testing.T) {
	h := newHub(t, everywhere+`source: {namespaces: [shop]}, resources: [{apiVersion: v1, kind: Namespace}, {apiVersion: v1, kind: Node, selector: {}}]`)
	for source, want := range map[string]bool{"v1 Namespace /shop": true, "v1 Namespace /blog": false, "v1 Node /blog": true, "v1 Secret shop/web": false} {
		if got := len(h.plan(object(t, source, "")).Outputs) > 0; got != want {
			t.Errorf("%s is selected: %v", source, got)
		}
	}
}

func TestPlacement(t *testing.T) {
	const eu = `{name: eu, targetSelector: {matchLabels: {region: eu}}}`
	for placements, want := range map[string]string{
		``:                                       "",
		eu:                                       "a:eu-1 a:eu-2",
		eu + `, {name: all, targetSelector: {}}`: "a:eu-1 a:eu-2 a:us-1",
	} {
		if got := summarize(newHub(t, configMaps+`placements: [`+placements+`]`).plan(web(t, ""))); got != want {
			t.Errorf("[%s]: got %q, want %q", placements, got, want)
		}
	}
}

func TestWhatIsBeingDeletedHasNoOutputs(t *testing.T) {
	h := newHub(t, configMaps+everywhere, configMaps+everywhere)
	h.Sets[0].DeletionTimestamp, h.Targets[1].DeletionTimestamp = &metav1.Time{}, &metav1.Time{}
	if got := summarize(h.plan(web(t, ""))); got != "b:eu-1 b:us-1" {
		t.Errorf("got %q", got)
	}
}

func TestTheFirstRuleThatSelectsApplies(t *testing.T) {
	p := newHub(t, everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, filter: "false"},
		{apiVersion: v1, kind: ConfigMap, ignore: [/data]}, {apiVersion: v1, kind: ConfigMap}]`).plan(web(t, ""))
	if len(p.Outputs) != 3 || !slices.Equal(p.Outputs[0].Entry.Policy.Ignore, []string{"/data"}) {
		t.Errorf("got %+v", p.Outputs)
	}
}

func TestTargetsThatRenderAlikeShareAnEntry(t *testing.T) {
	c := newHub(t, configMaps+everywhere+`transforms: [{targetSelector: {matchLabels: {region: eu}}, namespace: shop-eu}]`).plan(web(t, "")).Outputs
	if c[0].Entry != c[1].Entry || c[0].ID.Namespace != "shop-eu" || c[0].Entry.Source.Namespace != "shop" || c[2].ID.Namespace != "shop" {
		t.Errorf("got %+v", c)
	}
	if uid := c[2].Entry.Object().GetUID(); uid != "" {
		t.Errorf("the hub's UID %s travels", uid)
	}
}

// An output that went missing would have its copy pruned.
func TestDoubtHoldsTheOutput(t *testing.T) {
	for _, tc := range []struct {
		spec, metadata, hold string
		rendered             bool
	}{
		{`resources: [{apiVersion: v1, kind: ConfigMap, filter: object.data.size == "1"}]`, ``, "spec.resources[0].filter", false},
		{configMaps + `transforms: [{patches: [{patch: '[{"op": "remove", "path": "/data/a"}]'}]}]`, ``, "spec.transforms[0].patches[0]", false},
		{configMaps, `annotations: {syncset.dev/prune: "no"}`, "syncset.dev/prune must be enabled or disabled", false},
		{configMaps, `annotations: {syncset.dev/recreate: "yes"}`, "syncset.dev/recreate must be enabled or disabled", false},
		{configMaps + `suspend: true`, ``, "SyncSet a is suspended", true},
	} {
		item := newHub(t, everywhere+tc.spec).item(web(t, tc.metadata))
		if item == nil || !strings.Contains(item.Hold.Error(), tc.hold) || (item.Entry != nil) != tc.rendered {
			t.Errorf("got %+v, want the hold %q", item, tc.hold)
		}
	}
}

func TestAFailedReadFailsThePlan(t *testing.T) {
	h := newHub(t, configMaps+everywhere+`source: {namespaceSelector: {}}`)
	h.plan(web(t, ""))
	for _, h.unreadable = range []string{"ConfigMap", "Namespace"} {
		if p, err := h.tryPlan(web(t, "")); err == nil {
			t.Errorf("without %ss: got %+v", h.unreadable, p)
		}
	}
}

func TestGoneMeansLookedForAndFoundAtNoVersion(t *testing.T) {
	const v1, v2 = `{apiVersion: example.com/v1, kind: Widget}, `, `{apiVersion: example.com/v2, kind: Widget, filter: "false"}, `
	for resources, want := range map[string]bool{v1: true, v2: false, v1 + v2: false, v2 + v1: false, `{apiVersion: v1, kind: Secret}`: false} {
		p := newHub(t, everywhere+`resources: [`+resources+`]`).plan(object(t, "example.com/v2 Widget shop/web", ""))
		if p.Gone != want || len(p.Outputs) > 0 {
			t.Errorf("[%s]: got %+v", resources, p)
		}
	}
}

func TestADeselectedSourceStillSaysKeep(t *testing.T) {
	for value, want := range map[string]bool{"enabled": false, "disabled": true, "disbled": true} {
		p := newHub(t, configMaps+everywhere+`source: {namespaces: [blog]}`).plan(web(t, "annotations: {syncset.dev/prune: "+value+"}"))
		if p.Keep != want {
			t.Errorf("%s: Keep is %v", value, p.Keep)
		}
	}
}

func TestPolicy(t *testing.T) {
	for _, tc := range []struct {
		kind, spec, annotations string
		want                    inventory.Policy
	}{
		{"ConfigMap", ``, ``, inventory.Policy{Prune: inventory.PruneAuto}},
		{"ConfigMap", `prune: false`, ``, inventory.Policy{Prune: inventory.PruneDisabled}},
		{"ConfigMap", `prune: false`, `syncset.dev/prune: enabled`, inventory.Policy{Prune: inventory.PruneEnabled}},
		{"ConfigMap", ``, `syncset.dev/prune: disabled`, inventory.Policy{Prune: inventory.PruneDisabled}},
		{"PersistentVolumeClaim", ``, ``, inventory.Policy{Prune: inventory.PruneDisabled}},
		{"PersistentVolumeClaim", ``, `syncset.dev/prune: enabled`, inventory.Policy{Prune: inventory.PruneEnabled}},
		{"ConfigMap", `adopt: true, drift: Report`, `syncset.dev/recreate: enabled`, inventory.Policy{Prune: inventory.PruneAuto, Adopt: true, ReportDrift: true, Recreate: true}},
	} {
		h := newHub(t, everywhere+`resources: [{apiVersion: v1, kind: `+tc.kind+`}], `+tc.spec)
		p := h.plan(object(t, "v1 "+tc.kind+" shop/web", "annotations: {"+tc.annotations+"}"))
		if got := p.Outputs[0].Entry.Policy; !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%+v: got %+v", tc, got)
		}
	}
}

func TestPlansDifferOnlyByWhatMatters(t *testing.T) {
	h := newHub(t, configMaps+everywhere)
	first := h.plan(web(t, ""))
	for metadata, want := range map[string]bool{
		`resourceVersion: "2"`: true, `generation: 2`: false, `labels: {a: b}`: false,
		`annotations: {syncset.dev/prune: disabled}`: false, `annotations: {syncset.dev/recreate: enabled}`: false,
	} {
		if got := h.plan(web(t, metadata)).Equal(first); got != want {
			t.Errorf("with %s the plans are equal: %v", metadata, got)
		}
	}
	if !target("a", "eu").Equal(target("a", "eu")) || target("a", "eu").Equal(target("a", "us")) {
		t.Error("targets do not compare by their labels")
	}
}

func TestAnInvalidSetNamesTheFieldAndSelectsNothing(t *testing.T) {
	const bad = `{matchExpressions: [{key: a, operator: Near}]}`
	second := func(fields string) string {
		return everywhere + `resources: [{apiVersion: v1, kind: ConfigMap}, {apiVersion: v1, kind: ConfigMap, ` + fields + `}]`
	}
	for field, spec := range map[string]string{
		"spec.source.selector":                configMaps + everywhere + `source: {selector: ` + bad + `}`,
		"spec.resources[1].namespaceSelector": second(`namespaceSelector: ` + bad),
		"spec.resources[1].filter":            second(`filter: "1 +"`),
		"spec.resources[1].health":            second(`health: {current: "1 +"}`),
		"spec.placements[0].targetSelector":   configMaps + `placements: [{name: a, targetSelector: ` + bad + `}]`,
		"spec.transforms[0]":                  configMaps + everywhere + `transforms: [{targetSelector: ` + bad + `}]`,
	} {
		h := newHub(t, spec)
		if set := h.Sets[0]; set.Err == nil || !strings.HasPrefix(set.Err.Error(), field) || len(set.Kinds) != 1 || summarize(h.plan(web(t, ""))) != "" {
			t.Errorf("%s: got %v, with the kinds %v", field, set.Err, set.Kinds)
		}
	}
}

func TestNamespacesAreReadOnlyForASelector(t *testing.T) {
	for source, want := range map[string]bool{`namespaces: [shop]`: false, `namespaceSelector: {}`: true} {
		if reads := newHub(t, configMaps+`source: {`+source+`}`).Sets[0].Reads(); slices.Contains(reads, plan.NamespaceKind) != want {
			t.Errorf("%s: reads %v", source, reads)
		}
	}
}
