package controllers

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// withTeams returns a hub with a ConfigMap in each of the namespaces team-0, team-1 and so on, and nothing to plan.
func withTeams(t *testing.T, n int) (h *hub, sources []inventory.Source) {
	h = unstarted(t)
	for i := range n {
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(statetest.ConfigMap.GroupVersionKind)
		obj.SetNamespace(fmt.Sprint("team-", i))
		obj.SetName("web")
		obj.SetLabels(map[string]string{"team": obj.GetNamespace()})
		h.sources.Objects.Set(plan.KeyOf(obj), plan.NewObject(obj))
		sources = append(sources, plan.KeyOf(obj).Source)
	}
	h.plan = statetest.Queue[inventory.Source](t)
	return h, sources
}

func TestASyncSetWakesOnlyWhatItMaySelect(t *testing.T) {
	for spec, woken := range map[string][]bool{
		statetest.App: {true, true},
		statetest.App + `source: {namespaces: [team-1]}`:                    {false, true},
		statetest.App + `source: {selector: {matchLabels: {team: team-0}}}`: {true, false},
		statetest.Invalid + `source: {namespaces: [team-1]}`:                {true, true},
	} {
		h, sources := withTeams(t, 2)
		h.rules.Sets.Set("app", statetest.New(t).SetSyncSet("app", spec))
		NewWithT(t).Expect([]bool{h.plan.Has(sources[0]), h.plan.Has(sources[1])}).To(Equal(woken), spec)
	}
}

func TestASyncSetAllocatesNothingForTheSourcesOfOthers(t *testing.T) {
	set := statetest.New(t).SetSyncSet("app", statetest.App+`source: {namespaces: [team-0]}`)
	allocations := func(teams int) float64 {
		h, _ := withTeams(t, teams)
		return testing.AllocsPerRun(20, func() {
			h.rules.Sets.Set("app", set)
			h.rules.Sets.Delete("app")
		})
	}
	NewWithT(t).Expect(allocations(1000) / allocations(100)).To(BeNumerically("<", 2))
}
