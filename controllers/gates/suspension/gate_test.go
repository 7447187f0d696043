package suspension

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/controllers/state/statetest"
)

func TestWhatItsOwnersCannotSpeakForIsHeld(t *testing.T) {
	for name, tc := range map[string]struct {
		change      func(*statetest.Hub)
		color, want string
	}{
		"a working target":             {func(*statetest.Hub) {}, "red", "red"},
		"a suspended target":           {func(h *statetest.Hub) { h.SetTarget("eu", "suspend: true") }, "red", "red, held: Suspended"},
		"an older set is invalid":      {func(h *statetest.Hub) { h.SetSyncSet("a", statetest.Invalid) }, "red", "red, held: InvalidSpec"},
		"the same, and nothing is new": {func(h *statetest.Hub) { h.SetSyncSet("a", statetest.Invalid) }, "blue", "blue"},
		"a younger set is invalid":     {func(h *statetest.Hub) { h.SetSyncSet("b", statetest.Invalid) }, "red", "red"},
	} {
		t.Run(name, func(t *testing.T) {
			g, h, web := NewWithT(t), statetest.New(t, "eu"), statetest.Web
			h.SetSyncSet("a", statetest.App)
			h.SetSyncSet("b", statetest.App)
			h.Edit("blue", web)
			h.Sync("eu", web)
			tc.change(h)
			h.Edit(tc.color, web)

			item := h.Admit(&Gate{Rules: h.Rules, Plans: h.Plans}, h.Attempt("eu", web), h.On("eu").Rendered(web.ID))

			g.Expect(statetest.Describe(item)).To(Equal(tc.want))
			g.Expect(item.Entry.SyncSets).To(ConsistOf("a", "b"), "an invalid set keeps its share")
		})
	}
}

func TestATargetThatIsNotKnownGetsNothing(t *testing.T) {
	h, web := statetest.New(t, "eu"), statetest.Web
	h.SetSyncSet("app", statetest.App)
	h.Edit("blue", web)
	h.Rules.Targets.Delete("eu")

	item := h.Admit(&Gate{Rules: h.Rules, Plans: h.Plans}, h.Attempt("eu", web), h.On("eu").Rendered(web.ID))

	NewWithT(t).Expect(statetest.Describe(item)).To(Equal("blue, held: Suspended"))
}
