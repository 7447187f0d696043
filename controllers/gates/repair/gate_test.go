package repair

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

const batched = statetest.ConfigMaps + `placements: [{name: all, targetSelector: {}, rollout: {maxConcurrent: 1}}]`

var (
	web    = statetest.Web
	notYet = problem.New("NotYet", "not yet")
)

// fixture has a blue web on eu, which the gate has seen.
type fixture struct {
	*statetest.Hub
	t       *testing.T
	secrets *secrets
	gate    *Gate
	// result is that of the last look.
	result state.Result
}

func setUp(t *testing.T, spec string) *fixture {
	f := &fixture{Hub: statetest.New(t, "eu"), t: t, secrets: &secrets{byName: map[string]corev1.Secret{}}}
	f.gate = &Gate{Hub: f.ID, API: f.API, Plans: f.Plans, Store: f.secrets.open(t)}
	f.SetSyncSet("app", spec)
	f.Edit("blue", web)
	f.Sync("eu", web)
	f.look(f.On("eu").Rendered(web.ID), func(*state.Attempt) {})
	return f
}

// look returns what the gate makes of an item. work stands in for the syncer and gc.
func (f *fixture) look(item *plan.Item, work func(*state.Attempt)) string {
	a := f.Attempt("eu", web)
	item = f.Admit(f.gate, a, item)
	if a.Desire(item); item == nil {
		a.Result.Unwanted = a.Result.Copy != nil
	} else {
		a.Say(v1alpha1.Healthy, problem.Problem{})
	}
	if work(a); item != nil && !item.Hold.IsZero() {
		a.SayHeld(item)
	}
	NewWithT(f.t).Expect(f.gate.Finish(f.t.Context(), a)).To(Succeed())
	if f.result = a.Result; a.Result.Health == "" {
		a.Forget()
	} else {
		a.Record()
	}
	return statetest.Describe(item)
}

func (f *fixture) delayRed() string {
	f.Edit("red", web)
	return f.look(state.Delayed(f.On("eu").Rendered(web.ID), notYet), func(*state.Attempt) {})
}

// holdRemoval has gc hold the copy, for a gate or for some doubt. A repair is refused.
func (f *fixture) holdRemoval(waiting bool) string {
	return f.look(nil, func(a *state.Attempt) {
		if a.Kept != nil {
			a.Say(v1alpha1.Failed, problem.New("Refused", "refused"))
		} else if a.Result.Unwanted {
			a.Say(v1alpha1.Held, notYet)
			a.Result.Waiting = waiting
		}
	})
}

func (f *fixture) stored() []string { return f.secrets.flush(f.t, f.gate.Store) }

func (f *fixture) restart() {
	f.stored()
	f.On("eu").Memories.Delete(web.ID)
	f.gate.Store = f.secrets.open(f.t)
}

func (f *fixture) deleteCopy() { f.On("eu").Copies.Objects.Delete(web.ID) }

func TestAChangeThatWaitsIsReplacedByWhatTheCopyWasGiven(t *testing.T) {
	for name, tc := range map[string]struct {
		spec   string
		before func(*fixture)
		want   string
	}{
		"from memory":                 {statetest.App, (*fixture).deleteCopy, "blue"},
		"stored ahead":                {batched, func(f *fixture) { f.restart(); f.deleteCopy() }, "blue"},
		"stored when the wait began":  {statetest.App, func(f *fixture) { f.delayRed(); f.restart(); f.deleteCopy() }, "blue"},
		"not if it is stored nowhere": {statetest.App, (*fixture).restart, "red, held: NotYet"},
		"not if it is no longer ours": {batched, func(f *fixture) {
			statetest.Change(f.On("eu").Copies.Objects, web.ID, func(c *state.Copy) { c.Marked = false })
		}, "red, held: NotYet"},
		"not once it has been pruned": {batched, func(f *fixture) {
			f.look(nil, func(a *state.Attempt) {
				a.Say(v1alpha1.Progressing, problem.Problem{})
				a.Memory.Removed = a.Result.Copy.ResourceVersion
			})
			f.deleteCopy()
		}, "red, held: NotYet"},
	} {
		t.Run(name, func(t *testing.T) {
			g, f := NewWithT(t), setUp(t, tc.spec)
			tc.before(f)
			g.Expect(f.delayRed()).To(Equal(tc.want))
			g.Expect(f.result.Finding).To(Equal(state.Finding{Health: v1alpha1.Held, Problem: notYet}))
		})
	}
}

func TestAHoldThatIsNoWaitAllowsNoRepair(t *testing.T) {
	f := setUp(t, batched)
	f.Edit("red", web)
	item := state.Delayed(state.Held(f.On("eu").Rendered(web.ID), problem.New("Suspended", "suspended")), notYet)
	NewWithT(t).Expect(f.look(item, func(*state.Attempt) {})).To(Equal("red, held: Suspended"))
}

func TestACopyThatCannotBeRepairedIsDegraded(t *testing.T) {
	g, f := NewWithT(t), setUp(t, statetest.App)
	f.restart()
	f.delayRed()
	f.deleteCopy()
	g.Expect(f.delayRed()).To(Equal("red, held: NotYet"))
	g.Expect(f.result).To(And(HaveField("Health", v1alpha1.Degraded), HaveField("Problem.Message", ContainSubstring("it is missing"))))
}

func TestContentIsStoredOnlyWhileAGateCanHoldIt(t *testing.T) {
	g, f := NewWithT(t), setUp(t, statetest.App)
	g.Expect(f.stored()).To(BeEmpty())
	f.delayRed()
	g.Expect(f.stored()).To(ConsistOf("eu"))

	f.Edit("blue", web)
	f.look(state.Held(f.On("eu").Rendered(web.ID), problem.New("Unread", "git has not been read")), func(*state.Attempt) {})
	g.Expect(f.stored()).To(ConsistOf("eu"))
	f.look(f.On("eu").Rendered(web.ID), func(*state.Attempt) {})
	g.Expect(f.stored()).To(BeEmpty())
}

func TestAnUnwantedCopyIsPutBackOnlyWhileItsRemovalWaitsAtAGate(t *testing.T) {
	referredTo := func(f *fixture) {
		app := statetest.Source("app")
		f.Edit("blue", app)
		f.Sync("eu", app)
		statetest.Change(f.On("eu").Copies.Objects, app.ID, func(c *state.Copy) { c.Needs = []inventory.ID{web.ID} })
		statetest.Change(f.On("eu").Results.Table, app.ID, func(r *state.Result) { r.Waiting = true })
		f.holdRemoval(false)
	}
	for name, tc := range map[string]struct {
		before func(*fixture)
		want   string
	}{
		"it waits":            {func(f *fixture) { f.holdRemoval(true) }, "blue"},
		"what needs it waits": {referredTo, "blue"},
		"it is in doubt":      {func(f *fixture) { f.holdRemoval(false) }, "nothing"},
		"it has stopped waiting": {func(f *fixture) {
			f.holdRemoval(true)
			statetest.Change(f.On("eu").Copies.Objects, web.ID, terminate)
			f.holdRemoval(false)
		}, "nothing"},
		"its target is suspended": {func(f *fixture) { f.holdRemoval(true); f.SetTarget("eu", `suspend: true`) }, "nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			g, f := NewWithT(t), setUp(t, statetest.App)
			tc.before(f)
			f.deleteCopy()
			g.Expect(f.holdRemoval(true)).To(Equal(tc.want))
			f.holdRemoval(true)
			g.Expect(f.stored()).To(BeEmpty(), "once it is gone for good")
		})
	}
}

func terminate(c *state.Copy) { c.Terminating = true }

func TestARefusedRepairOfAnUnwantedCopyIsReportedAndTriedAgain(t *testing.T) {
	g, f := NewWithT(t), setUp(t, statetest.App) // its copy has none of the entry's fields
	g.Expect([]string{f.holdRemoval(true), f.holdRemoval(true), f.holdRemoval(true)}).To(HaveExactElements("nothing", "blue", "nothing"))
	g.Expect(f.result).To(And(HaveField("Health", v1alpha1.Failed), HaveField("Unwanted", true)))
	g.Expect(f.holdRemoval(true)).To(Equal("blue"))
}
