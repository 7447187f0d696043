package gc

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// requested is a witness to whom every removal was asked for, and closed a gate that lets none pass.
type (
	requested struct{}
	closed    struct{}
)

func (requested) Weigh(_ *state.Attempt, _ *apply.Copy, e prune.Case) prune.Case {
	e.Explain = func(prune.Answer) (prune.Removal, error) { return prune.Removal{Cause: prune.Requested}, nil }
	return e
}

func (closed) AdmitRemoval(*state.Attempt, *apply.Copy, prune.Case, prune.Decision) prune.Decision {
	return decision(prune.Hold, "Closed", "closed")
}

var web = statetest.Web

// fixture has a copy of web on eu, whose source has left the cache.
type fixture struct {
	*statetest.Hub
	gc     *Collector
	writer *statetest.Writer
	source *plan.Object
}

func setUp(t *testing.T) *fixture {
	h := statetest.New(t, "eu")
	h.SetSyncSet("app", statetest.App)
	f := &fixture{Hub: h, writer: &statetest.Writer{}, source: h.Put(web, "blue"), gc: &Collector{
		Sources: h.Sources, Rules: h.Rules, Plans: h.Plans, Steps: h.Steps, Live: h.Live, Events: h.Events,
		Witnesses: []state.Witness{requested{}}, Replan: h.Progress.Planning.Add,
	}}
	h.Plan(web)
	h.Sync("eu", web)
	h.Delete(web)
	h.Plan(web)
	return f
}

func TestACopyIsDeletedOnlyOnLiveEvidence(t *testing.T) {
	reads := func(f *fixture, obj *plan.Object, err error) {
		f.Live.Read = func(plan.Key) (*plan.Object, error) { return obj, err }
	}
	for name, tc := range map[string]struct {
		change         func(*fixture)
		writes, reason string
	}{
		"its source is gone":        {func(*fixture) {}, "delete web", "Removing"},
		"the hub still has it":      {func(f *fixture) { reads(f, f.source, nil) }, "", "Behind"},
		"the hub cannot be read":    {func(f *fixture) { reads(f, nil, statetest.ErrDown) }, "", "InDoubt"},
		"the rules are out of date": {func(f *fixture) { f.Live.Unconfirmed = prune.ErrBehind }, "", "Behind"},
		"an older plan is due":      {func(f *fixture) { f.Progress.Planning.AddBulk(statetest.Source("other")) }, "", ""},
		"a costly plan is due": {func(f *fixture) {
			f.Plans.Deferred.Set(statetest.Source("other"), state.Deferral{Sets: []string{"app"}})
		}, "", ""},
		"the Inventory is unread":  {func(f *fixture) { f.On("eu").Recorded.Store(false) }, "", ""},
		"a kind is being listed":   {func(f *fixture) { f.On("eu").Copies.States.Set(watch.Query{}, watch.State{}) }, "", ""},
		"the target is suspended":  {func(f *fixture) { f.SetTarget("eu", "suspend: true") }, "", "Suspended"},
		"its SyncSet is suspended": {func(f *fixture) { f.SetSyncSet("app", statetest.App+"suspend: true") }, "", "Suspended"},
		"its SyncSet is invalid":   {func(f *fixture) { f.SetSyncSet("app", statetest.Invalid) }, "", state.ReasonInvalidSpec},
		"its SyncSet is missing":   {func(f *fixture) { f.Rules.Sets.Delete("app") }, "", string(v1alpha1.HoldSyncSetMissing)},
		"a gate is closed":         {func(f *fixture) { f.gc.Gates = []state.RemovalGate{closed{}} }, "", "Closed"},
		"it was to be kept":        {func(f *fixture) { f.Sources.SeenDeleted.Set(web, state.SeenDeleted{Keep: true}) }, "release web", "Removing"},
		"its marks were changed": {func(f *fixture) {
			statetest.Change(f.On("eu").Copies.Objects, web.ID, func(c *state.Copy) { c.Marked = false })
		}, "release web", "Removing"},
		"a webhook's move has yet to be judged": {func(f *fixture) {
			kind := schema.GroupVersionKind{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"}
			on, hook := f.On("eu"), inventory.ID{Group: kind.Group, Kind: kind.Kind, Name: "hook"}
			on.Kinds.Set(kind.GroupKind(), kind)
			on.Copies.Objects.Set(hook, on.Copy(web.ID))
			on.Results.Set(hook, &state.Result{Finding: state.Finding{Health: v1alpha1.Progressing}, Unwanted: true, Pending: true, Awaits: &state.RolloutStep{Leaving: "eu"}})
		}, "", ""},
		"a copy on earlier content needs it": {func(f *fixture) {
			user := statetest.Source("user")
			f.Edit("blue", user)
			f.Sync("eu", user)
			statetest.Change(f.On("eu").Copies.Objects, user.ID, func(c *state.Copy) { c.Needs = []inventory.ID{web.ID} })
			f.Edit("red", user)
		}, "", "InDoubt"},
	} {
		t.Run(name, func(t *testing.T) {
			g, f := NewWithT(t), setUp(t)
			tc.change(f)
			a := f.Attempt("eu", web)

			err := f.gc.Collect(t.Context(), a, f.writer)

			g.Expect(strings.Join(f.writer.Writes, ", ")).To(Equal(tc.writes))
			g.Expect(a.Result.Problem.Reason).To(Equal(tc.reason))
			g.Expect(err != nil).To(Equal(tc.reason == "Behind" || tc.reason == "InDoubt"), "what was not known is asked again")
		})
	}
}

func TestADeletionIsRepeatedOnlyIfItFailed(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	a := f.Attempt("eu", web)
	f.writer.Err = statetest.ErrDown
	g.Expect(f.gc.Collect(t.Context(), a, f.writer)).To(MatchError(loop.ErrRetry))
	g.Expect(a.Result.Health).To(Equal(v1alpha1.Failed))

	f.writer.Err = nil
	for range 2 {
		g.Expect(f.gc.Collect(t.Context(), a, f.writer)).To(Succeed())
	}
	g.Expect(f.writer.Writes).To(HaveLen(2))
	g.Expect(f.Events.Reasons).To(HaveExactElements("Pruned"))
}

func TestAReleaseIsNotCalledARemoval(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.Sources.SeenDeleted.Set(web, state.SeenDeleted{Keep: true})
	a := f.Attempt("eu", web)
	for range 2 { // the second look comes before the watch has seen it
		g.Expect(f.gc.Collect(t.Context(), a, f.writer)).To(Succeed())
		g.Expect(a.Result.Problem.Message).To(Equal("it is being released"))
	}
}

func TestANamespaceIsDeletedOnlyIfItIsOursAndEmpty(t *testing.T) {
	for name, tc := range map[string]struct {
		namespace string
		created   bool
		writer    statetest.Writer
		want      string
	}{
		"ours and empty":            {"blog", true, statetest.Writer{}, "delete blog"},
		"someone else's":            {"blog", false, statetest.Writer{}, "release blog"},
		"with someone's object":     {"blog", true, statetest.Writer{Holds: &apply.Occupant{}}, "release blog"},
		"with what a copy has left": {"blog", true, statetest.Writer{Holds: &apply.Occupant{Lingering: true}}, ""},
		"with a copy that is going": {"shop", true, statetest.Writer{}, ""},
		"that cannot be listed":     {"blog", true, statetest.Writer{Err: statetest.ErrDown}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, f, namespace := NewWithT(t), setUp(t), inventory.Source{ID: apply.NamespaceID(tc.namespace)}
			marks := apply.Marks{Prune: inventory.PruneAuto, Created: tc.created}
			f.On("eu").Copies.Objects.Set(namespace.ID, &state.Copy{Copy: apply.Copy{Marks: marks, ResourceVersion: "1", Managed: true, Marked: true}})

			err := f.gc.Collect(t.Context(), f.Attempt("eu", namespace), &tc.writer)

			g.Expect(strings.Join(tc.writer.Writes, ", ")).To(Equal(tc.want))
			g.Expect(err != nil).To(Equal(tc.want == ""), "it is tried again")
			g.Expect(f.On("eu").Vacating.Len()).To(BeZero())
		})
	}
}
