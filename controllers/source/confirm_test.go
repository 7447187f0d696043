package source

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/watch"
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

// laggingHub is at resourceVersion 5, and counts its whole lists. Its watch moves from one version to another in 100 ms.
type laggingHub struct {
	client.Client
	watch.Watches
	from, to string
	began    time.Time
	lists    int
}

func (h *laggingHub) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if list.SetResourceVersion("5"); len(options) > 0 {
		return nil
	}
	h.lists++
	return h.Client.List(ctx, list)
}

func (h *laggingHub) Reached(schema.GroupVersionKind) string {
	if time.Since(h.began) < 100*time.Millisecond {
		return h.from
	}
	return h.to
}

func TestAWatchStandsInForAListOfManySetsOnlyOnceItHasPassedTheHub(t *testing.T) {
	for name, tc := range map[string]struct {
		sets      int
		from, to  string
		sinceList time.Duration
		listed    bool
	}{
		"it brings a later change":   {manySets, "4", "6", 0, false},
		"it stays behind":            {manySets, "3", "4", 0, true},
		"it only draws level":        {manySets, "4", "5", 0, true},
		"it is broken":               {manySets, "", "", 0, true},
		"the hub has gone backwards": {manySets, "6", "7", 0, true},
		"the last list is old":       {manySets, "4", "6", relistAfter, true},
		"the sets are few":           {manySets - 1, "4", "6", 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				h, live := setUp(t)
				for i := range tc.sets - 1 {
					h.SetSyncSet(fmt.Sprint("idle-", i), statetest.App)
				}
				hub := &laggingHub{Client: h.Client, Watches: h.API.SyncSets.Watches, from: tc.from, to: tc.to}
				h.Endpoint.Client, h.API.SyncSets.Watches = hub, hub
				g.Expect(live.Confirm(t.Context(), h.World(), "eu", nil)).To(Succeed())
				g.Expect(hub.lists).To(Equal(1))
				time.Sleep(tc.sinceList + time.Millisecond)

				world := h.World()
				h.SetSyncSet("app", statetest.App)
				hub.began = time.Now()

				g.Expect(live.Confirm(t.Context(), world, "eu", nil)).To(MatchError(prune.ErrBehind))
				g.Expect(hub.lists > 1).To(Equal(tc.listed))
			})
		})
	}
}
