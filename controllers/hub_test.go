package controllers

import (
	"testing"

	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/inventory"
)

func TestASourceWaitsForTheRulesAndItsOwnWorkspace(t *testing.T) {
	in := func(workspace, name string) inventory.Source {
		return inventory.Source{Workspace: workspace, ID: inventory.ID{Name: name}}
	}
	source := in("quiet", "web")
	for name, tc := range map[string]struct {
		work    func(*hub)
		settled bool
	}{
		"another tenant's plan": {func(h *hub) { h.loops.source.Add(in("loud", "web")) }, true},
		"a plan of the hub":     {func(h *hub) { h.loops.source.Add(in("", "web")) }, true},
		"its own plan":          {func(h *hub) { h.loops.source.Add(source) }, false},
		"a neighbour's plan":    {func(h *hub) { h.loops.source.Add(in("quiet", "db")) }, false},
		"a SyncSet":             {func(h *hub) { h.loops.syncSet.Add("web") }, false},
		"a SyncTarget":          {func(h *hub) { h.loops.syncTarget.Add("east") }, false},
		"a binding":             {func(h *hub) { h.loops.tenant.Add(tenant.Key{Workspace: "quiet"}) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := &hub{tenants: tenant.NewDirectory(t.Context(), nil)}
			h.makeTables()
			h.wire(t.Context())
			if !h.settled() {
				t.Fatal("a hub without work is not settled")
			}
			tc.work(h)
			if h.settled() || h.settledFor(source) != tc.settled {
				t.Errorf("the hub is settled: %t, and for the source: %t", h.settled(), h.settledFor(source))
			}
		})
	}
}
