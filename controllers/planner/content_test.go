package planner

import (
	"encoding/json"
	"testing"
	"unique"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

const allSecrets = statetest.Everywhere + `resources: [{apiVersion: v1, kind: Secret}], `

// putBare puts the Secret login on the hub, and its metadata in the cache.
func (f *fixture) putBare(color string) *plan.Object {
	obj := f.Put(login, color)
	text, _ := json.Marshal(obj.Unstructured())
	f.Servers["hub"].Objects["secrets/login"] = string(text)
	f.Sources.Objects.Set(obj.Key, obj.WithoutContent())
	return obj
}

func TestNothingIsPlannedFromABareObjectUntilItsContentIsRead(t *testing.T) {
	for name, tc := range map[string]struct {
		spec   string
		source inventory.Source
	}{"a source": {allSecrets, login}, "a related object": {bringsLogin, web}} {
		for fault, spoil := range map[string]func(*statetest.Server){
			"the hub is down": func(hub *statetest.Server) { hub.Down = true },
			"it is gone":      func(hub *statetest.Server) { clear(hub.Objects) },
			"it has changed": func(hub *statetest.Server) {
				hub.Objects["secrets/login"] = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login", "uid": "login", "resourceVersion": "999"}}`
			},
		} {
			t.Run(name+", "+fault, func(t *testing.T) {
				g, f := NewWithT(t), plain(t, "eu")
				f.SetSyncSet("app", tc.spec)
				f.SetSyncSet("other", allSecrets+`source: {namespaces: [blog]}`)
				f.Put(web, "red")
				f.putBare("red")
				f.planAll(tc.source)
				g.Expect(statetest.Describe(f.On("eu").Rendered(login.ID))).To(Equal("red"))
				g.Expect(f.planner.inputs[unique.Make(tc.source)]).NotTo(ContainElement(Satisfy((*plan.Object).Bare)), "an edit is undone with them")

				f.putBare("blue")
				spoil(f.Servers["hub"])
				f.planAll(tc.source)
				g.Expect(f.planner.ReconcileCostly(t.Context(), tc.source)).NotTo(Succeed())
				g.Expect(statetest.Describe(f.On("eu").Rendered(login.ID))).To(Equal("red"))
				g.Expect([]bool{f.Plans.Defers("app"), f.Plans.Defers("other")}).To(HaveExactElements(true, false))
				g.Expect(f.Plans.Stalled("app").IsZero()).To(Equal(fault != "the hub is down"), "a watch is about to tell of a change")

				f.Servers["hub"].Down = false
				f.putBare("blue")
				g.Expect(f.planner.ReconcileCostly(t.Context(), tc.source)).To(Succeed())
				g.Expect(statetest.Describe(f.On("eu").Rendered(login.ID))).To(Equal("blue"))
				g.Expect(f.Plans.Defers("app")).To(BeFalse())
			})
		}
	}
}

func TestContentIsNeededOnlyWhereASyncSetCanUseIt(t *testing.T) {
	for spec, needed := range map[string]bool{
		allSecrets:    true,
		bringsLogin:   true,
		statetest.App: false,
		allSecrets + `source: {namespaces: [blog]}`:                           false,
		allSecrets + `source: {selector: {matchLabels: {ship: it}}}`:          false,
		allSecrets + `source: {namespaceSelector: {matchLabels: {ship: it}}}`: true, // its Namespace is not known yet
	} {
		f := plain(t, "eu")
		f.SetSyncSet("app", spec)
		f.Put(web, "red")
		obj := f.Put(login, "red")
		f.planAll(web)
		NewWithT(t).Expect(f.planner.Needed(obj)).To(Equal(needed), spec)
	}
}
