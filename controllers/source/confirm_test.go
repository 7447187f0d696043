package source

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
)

func TestRulesAreConfirmedOnlyIfTheHubHasTheSame(t *testing.T) {
	behind := MatchError(prune.ErrBehind)
	for name, tc := range map[string]struct {
		change func(*statetest.Hub)
		want   OmegaMatcher
	}{
		"nothing has changed":     {func(*statetest.Hub) {}, Succeed()},
		"a SyncSet was edited":    {func(h *statetest.Hub) { h.SetSyncSet("app", statetest.App) }, behind},
		"one was added":           {func(h *statetest.Hub) { h.SetSyncSet("other", statetest.App) }, behind},
		"one is gone":             {func(h *statetest.Hub) { h.API.SyncSets.Objects.Delete("app") }, behind},
		"the target was edited":   {func(h *statetest.Hub) { h.SetTarget("eu", "suspend: true") }, behind},
		"the hub does not answer": {func(h *statetest.Hub) { h.Client.Err = statetest.ErrDown }, MatchError(ContainSubstring("cannot be read"))},
	} {
		t.Run(name, func(t *testing.T) {
			h, live := setUp(t)
			world := live.World(t.Context())
			tc.change(h)
			NewWithT(t).Expect(live.Confirm(t.Context(), world, "eu", nil)).To(tc.want)
		})
	}
}

func TestOnlyTheEndOfAnotherSetsDeletionIsOverlooked(t *testing.T) {
	g := NewWithT(t)
	h, live := setUp(t)
	statetest.Change(h.API.SyncSets.Objects, "app", func(set *v1alpha1.SyncSet) { set.DeletionTimestamp = new(metav1.Now()) })
	h.Rules.Sets.Set("app", plan.Compile(h.API.SyncSets.Get("app")))
	world := live.World(t.Context())

	h.API.SyncSets.Objects.Delete("app")
	g.Expect(live.Confirm(t.Context(), world, "eu", []string{"other"})).To(Succeed())
	g.Expect(live.Confirm(t.Context(), world, "eu", []string{"app"})).To(MatchError(prune.ErrBehind), "its own copy")

	h.SetSyncSet("app", statetest.App)
	g.Expect(live.Confirm(t.Context(), world, "eu", []string{"other"})).To(MatchError(prune.ErrBehind), "a new one of its name")
}
