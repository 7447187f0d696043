package plan_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"syncset.dev/syncset/inventory"
)

const (
	plain    = configMaps + everywhere
	keeping  = plain + `prune: false`
	labelled = plain + `transforms: [{labels: {a: b}}]`
	moving   = plain + `transforms: [{namespace: shop}]`
	broken   = plain + `transforms: [{patches: [{patch: '[{"op": "remove", "path": "/data/a"}]'}]}]`
)

func TestResolve(t *testing.T) {
	for name, tc := range map[string]struct {
		older, younger, sharers string
		prune                   inventory.Prune
		disputed                bool
	}{
		"alike":                  {plain, plain, "a b", inventory.PruneAuto, false},
		"the older keeps":        {keeping, plain, "a b", inventory.PruneDisabled, false},
		"the younger keeps":      {plain, keeping, "a b", inventory.PruneDisabled, false},
		"they differ":            {labelled, plain, "a", inventory.PruneAuto, true},
		"the younger is unknown": {plain, broken, "a b", inventory.PruneAuto, false},
	} {
		want := newHub(t, tc.older, tc.younger).want(web(t, ""))
		if want.Set.Name != "a" || !slices.Equal(want.SyncSets, []string{"a", "b"}) || (want.Dispute.Error() != "") != tc.disputed ||
			strings.Join(want.Entry.SyncSets, " ") != tc.sharers || want.Entry.Policy.Prune != tc.prune {
			t.Errorf("%s: got %+v, with %+v", name, want, want.Entry)
		}
	}
}

func TestAYoungerSetDoesNotStandInForAHeldOne(t *testing.T) {
	if want := newHub(t, broken, plain).want(web(t, "")); want.Entry != nil || want.Hold.Error() == "" {
		t.Errorf("got %+v", want)
	}
}

func TestNothingIsWantedUnderAnotherName(t *testing.T) {
	if want := newHub(t, plain).want(object(t, "v1 ConfigMap blog/web", "")); want != nil {
		t.Errorf("got %+v", want)
	}
}

func TestTheOlderOfTwoSourcesWins(t *testing.T) {
	older := web(t, `creationTimestamp: "2025-01-01T00:00:00Z"`)
	younger := object(t, "v1 ConfigMap blog/web", `creationTimestamp: "2026-01-01T00:00:00Z", labels: {a: b}`)
	want := newHub(t, moving).want(younger, older)
	if want.Entry.Source.Namespace != "shop" || len(want.Sources) != 2 || !strings.Contains(want.Dispute.Error(), "ConfigMap blog/web") {
		t.Errorf("got %+v", want)
	}
}

func TestResolveIgnoresOrderAndChangesNoPlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		specs := rapid.SliceOfN(rapid.SampledFrom([]string{plain, keeping, labelled, moving}), 1, 4).Draw(t, "specs")
		sources := []*unstructured.Unstructured{
			web(t, ""), object(t, "v1 ConfigMap blog/web", ""), object(t, "v1 ConfigMap wiki/web", "labels: {a: b}"),
		}
		h := newHub(t, specs...)
		a, b := h.want(sources...), h.want(rapid.Permutation(sources).Draw(t, "order")...)
		if !a.Equal(b.Output) || a.Entry.Source != b.Entry.Source || a.Dispute.Error() != b.Dispute.Error() ||
			!slices.Equal(a.Entry.SyncSets, b.Entry.SyncSets) || !slices.Equal(a.Sources, b.Sources) {
			t.Errorf("got %+v, and then %+v", a, b)
		}
		for _, claim := range a.Plan.Outputs {
			if len(claim.Entry.SyncSets) != 1 || (claim.Entry.Policy.Prune == inventory.PruneAuto) != claim.Set.Prunes() {
				t.Errorf("the plan's own entry became %+v", claim.Entry)
			}
		}
	})
}
