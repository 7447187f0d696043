package rollout

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

const (
	canary = `{name: canary, targetSelector: {matchLabels: {region: eu}}}`
	staged = statetest.ConfigMaps + `placements: [` + canary + `, {name: rest, after: canary, targetSelector: {matchLabels: {region: us}}}]`
	held   = "red, held: AwaitingPlacement"
)

var (
	web, flags = statetest.Web, statetest.Source("flags")
	toRest     = state.RolloutStep{Group: plan.Group{Set: "app", Placement: "rest"}}
)

// fixture has a blue web and flags on eu, and on us, which comes after it.
type fixture struct {
	*statetest.Hub
	gate  *Gate
	judge *Judge
	now   time.Time
}

func setUp(t *testing.T) *fixture {
	h := statetest.New(t, "eu", "us")
	h.SetSyncSet("app", staged)
	h.Edit("blue", web, flags)
	h.Sync("eu", web, flags)
	h.Sync("us", web, flags)
	f := &fixture{
		Hub: h, now: time.Now(),
		judge: &Judge{API: h.API, Events: h.Events, Rules: h.Rules, Plans: h.Plans, Clusters: h.Clusters, Steps: h.Steps, Progress: h.Progress, Queue: statetest.Queue[state.RolloutStep](t)},
	}
	f.gate = &Gate{Rules: h.Rules, Plans: h.Plans, Judge: f.judge}
	f.judge.Now = func() time.Time { return f.now }
	return f
}

// record keeps what the syncer would of an attempt.
func record(a *state.Attempt) {
	a.Memories.Set(a.ID, a.Memory)
	statetest.Change(a.Results.Table, a.ID, func(r *state.Result) { r.Awaits, r.StepState = a.Result.Awaits, a.Result.StepState })
}

func (f *fixture) admit(target string) string {
	a := f.Attempt(target, web)
	defer record(a)
	return statetest.Describe(f.Admit(f.gate, a, a.Rendered(web.ID)))
}

// remove returns what becomes of a deletion of web that the evidence allows, and the step that it waits for.
func (f *fixture) remove(target string) (prune.Action, *state.RolloutStep) {
	a := f.Attempt(target, web)
	r := &a.Result
	d := f.gate.AdmitRemoval(a, &r.Copy.Copy, prune.Case{}, prune.Decision{Action: prune.Delete})
	r.Health, r.Unwanted, r.Sources, r.SyncSets = v1alpha1.Held, true, []inventory.Source{web}, r.Copy.SyncSets
	a.Record()
	return d.Action, a.Result.Awaits
}

// look judges a step now, and again after each of the pauses.
func (f *fixture) look(step state.RolloutStep, pauses ...time.Duration) (s *state.StepState) {
	for _, pause := range append([]time.Duration{0}, pauses...) {
		f.now = f.now.Add(pause)
		if err := f.judge.Reconcile(context.Background(), step); err != nil {
			panic(err)
		}
		s, _ = f.Steps.Get(step)
	}
	return s
}

func TestAChangeGoesOnOnceTheCanaryHasSoaked(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	g.Expect(f.admit("us")).To(Equal("blue"), "a repair is no change")
	f.Edit("red", web)
	g.Expect(f.admit("eu")).To(Equal("red"))
	g.Expect(f.admit("us")).To(Equal(held), "before the step is judged")

	f.Sync("eu", web)
	f.look(toRest, minSoak-time.Millisecond)
	g.Expect(f.admit("us")).To(Equal(held))
	f.look(toRest, time.Millisecond)
	g.Expect(f.admit("us")).To(Equal("red"))

	f.Steps.Delete(toRest)
	g.Expect(f.admit("us")).To(Equal("red"), "it stays released while it is being written")
}

func TestAnOpenStepIsClosedToALaterChange(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.Edit("red", flags)
	f.Sync("eu", flags)
	g.Expect(f.look(toRest, minSoak).Open).To(BeTrue())
	f.Edit("red", web)
	g.Expect(f.admit("us")).To(Equal(held))
}

func TestTheSoakBeginsAgainWithAnyChangeInTheGroup(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.look(toRest, minSoak-time.Millisecond)
	f.Edit("red", flags)
	f.Sync("eu", flags)
	g.Expect(f.look(toRest, minSoak-time.Millisecond).Open).To(BeFalse())
	g.Expect(f.look(toRest, time.Millisecond).Open).To(BeTrue())
}

func TestAStepStaysClosedUnlessTheWholeGroupIsKnownToBeHealthy(t *testing.T) {
	result := func(edit func(*state.Result)) func(*fixture) {
		return func(f *fixture) { statetest.Change(f.On("eu").Results.Table, flags.ID, edit) }
	}
	for name, tc := range map[string]struct {
		change   func(*fixture)
		obstacle string
	}{
		"a failed copy":             {result(func(r *state.Result) { r.Health = v1alpha1.Failed }), "flags is Failed on eu"},
		"one that is not seen yet":  {result(func(r *state.Result) { r.Current = false }), "flags is Progressing on eu"},
		"one without a result":      {func(f *fixture) { f.On("eu").Results.Delete(flags.ID) }, "flags is Progressing on eu"},
		"health on earlier content": {func(f *fixture) { f.Edit("red", flags) }, "flags is Progressing on eu"},
		"no canary":                 {func(f *fixture) { f.Rules.Targets.Delete("eu"); f.Plan(web, flags) }, "has no target"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.Edit("red", web)
			f.Sync("eu", web)
			tc.change(f)
			NewWithT(t).Expect(f.look(toRest, time.Hour)).To(And(HaveField("Open", false), HaveField("Obstacle", ContainSubstring(tc.obstacle))))
		})
	}
}

func TestARemovalIsRolledOutInTurn(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.Delete(web)
	f.Plan(web)
	first, _ := f.remove("eu")
	second, step := f.remove("us")
	g.Expect([]prune.Action{first, second}).To(HaveExactElements(prune.Delete, prune.Hold))
	g.Expect(f.look(*step, minSoak).Obstacle).To(ContainSubstring("web is still on eu"))

	f.On("eu").Copies.Objects.Delete(web.ID)
	f.look(*step, minSoak)
	second, _ = f.remove("us")
	g.Expect(second).To(Equal(prune.Delete))
}

func TestACopyLeavesOnceItsReplacementIsHealthy(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.SetSyncSet("app", statetest.ConfigMaps+`placements: [`+canary+`]`)
	f.Edit("red", web, flags)
	_, step := f.remove("us")
	f.look(*step, time.Hour)
	action, _ := f.remove("us")
	g.Expect(action).To(Equal(prune.Hold))

	f.Sync("eu", web, flags)
	f.look(*step)
	action, _ = f.remove("us")
	g.Expect(action).To(Equal(prune.Delete), "and without a soak")
}

// leaving has web leave us for eu, where it is healthy, and for a second placement that selects a region. It has had one look.
func leaving(t *testing.T, region string) *fixture {
	f := setUp(t)
	f.SetSyncSet("app", statetest.ConfigMaps+`placements: [`+canary+`, {name: rest, targetSelector: {matchLabels: {region: `+region+`}}}]`)
	f.Plan(web, flags)
	f.Sync("eu", web, flags)
	action, _ := f.remove("us")
	NewWithT(t).Expect(action).To(Equal(prune.Hold), "its result must first say that it leaves")
	return f
}

// poll judges every step that has a state.
func (f *fixture) poll() {
	for _, step := range f.Steps.Keys() {
		f.look(step)
	}
}

func TestACopyPassesAllOpenStepsOfAMoveInOneLook(t *testing.T) {
	g, f := NewWithT(t), leaving(t, "eu")

	action, _ := f.remove("us")

	g.Expect(action).To(Equal(prune.Delete))
	g.Expect(f.Steps.Len()).To(Equal(2))
	f.poll()
	g.Expect(f.Steps.Len()).To(BeZero(), "no verdict outlasts a poll unless a copy waits for it")
}

func TestACopyGoesOnWaitingForTheStepThatHoldsIt(t *testing.T) {
	g, f := NewWithT(t), leaving(t, "su")
	for range 3 {
		action, step := f.remove("us")
		g.Expect(action).To(Equal(prune.Hold))
		g.Expect(step).To(HaveField("Placement", "rest"))
		f.poll()
		f.Progress.Planning.Add(statetest.Source("unrelated"))
	}
}

func TestNoCopyPassesAnOpenMoveWhileItsResultSaysThatItStays(t *testing.T) {
	g, f := NewWithT(t), leaving(t, "eu")
	f.remove("us")
	a := f.Attempt("us", flags)

	d := f.gate.AdmitRemoval(a, &a.Result.Copy.Copy, prune.Case{}, prune.Decision{Action: prune.Delete})

	g.Expect(f.Steps.Values()).To(HaveEach(HaveField("Open", true)))
	g.Expect(d.Action).To(Equal(prune.Hold))
}

// flood is a planner that is never idle.
type flood struct {
	loop.Loop[inventory.Source]
	done loop.Revision
}

func (q *flood) Done(r loop.Revision) bool { return r < q.done }
func (q *flood) IdleFor(string) bool       { return false }

func TestAMoveIsJudgedOnTheSpotOnceEarlierWorkIsPlanned(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(*fixture)
		want      prune.Action
	}{
		"only later work is waiting": {func(*fixture) {}, prune.Delete},
		"a repair keeps its result": {func(f *fixture) {
			a := f.Attempt("us", web)
			last, _ := a.Results.Get(a.ID)
			a.Result = *last
			a.Record()
		}, prune.Delete},
		"it is unhealthy": {func(f *fixture) {
			a := f.Attempt("us", web)
			last, _ := a.Results.Get(a.ID)
			a.Result, a.Unsure = *last, true
			a.Result.Health, a.Result.Pending = v1alpha1.Degraded, false
			a.Record()
		}, prune.Delete},
		"an edit is being planned": {func(f *fixture) { f.Progress.Edit()() }, prune.Hold},
		"it has been held": {func(f *fixture) {
			a := f.Attempt("us", web)
			a.Result.Health, a.Result.Unwanted = v1alpha1.Held, true
			a.Record()
		}, prune.Hold},
		"a plan is deferred": {func(f *fixture) { f.Plans.Deferred.Set(flags, state.Deferral{Sets: []string{"app"}}) }, prune.Hold},
	} {
		t.Run(name, func(t *testing.T) {
			g, f, planner := NewWithT(t), leaving(t, "eu"), &flood{}
			f.Progress.Planning = planner
			for range 2 { // a plan can ask for another
				action, _ := f.remove("us")
				g.Expect(action).To(Equal(prune.Hold))
				planner.done = loop.Now()
			}
			tc.meanwhile(f)
			action, _ := f.remove("us")
			g.Expect(action).To(Equal(tc.want))
		})
	}
}

func TestADeferralBeginsTheWaitForThePlannerAgain(t *testing.T) {
	g, f := NewWithT(t), leaving(t, "eu")
	f.Plans.Deferred.Set(flags, state.Deferral{Sets: []string{"app"}})
	_, step := f.remove("us")
	f.look(*step)

	f.Progress.Planning.Add(flags)
	f.Plans.Deferred.Delete(flags)

	g.Expect(f.look(*step)).To(BeNil())
	action, _ := f.remove("us")
	g.Expect(action).To(Equal(prune.Hold))
}

func TestACopyStaysThatIsWantedBackSinceTheEvidence(t *testing.T) {
	f := leaving(t, "eu")
	f.SetSyncSet("app", staged)
	f.Plan(web, flags)
	action, _ := f.remove("us")
	NewWithT(t).Expect(action).To(Equal(prune.Wait))
}

func TestAStepIsJudgedOncePlannedAndGoesWithItsLastCopy(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	steps := func() int {
		g.Expect(f.judge.Reconcile(t.Context(), toRest)).To(Succeed())
		return f.Steps.Len()
	}
	f.Edit("red", web)
	f.admit("us")
	f.Compiling = true
	g.Expect(steps()).To(BeZero())

	f.Compiling = false
	f.Plans.Deferred.Set(flags, state.Deferral{Sets: []string{"app"}})
	g.Expect(steps()).To(BeZero(), "a part of the group may have the plan of an earlier edit")

	f.Plans.Deferred.Delete(flags)
	g.Expect(steps()).To(Equal(2), "for changes and for removals")
	g.Expect(f.On("us").Queue.Idle()).To(BeFalse(), "the copy that waits is woken")

	f.Sync("eu", web)
	f.Sync("us", web)
	f.now = f.now.Add(time.Second)
	g.Expect(steps()).To(BeZero())
}

func TestOnlyAStuckOrLargeStepIsPolledSeldom(t *testing.T) {
	now := time.Now()
	for name, tc := range map[string]struct {
		step    state.StepState
		members int
		want    time.Duration
	}{
		"just obstructed":    {state.StepState{Obstacle: "web", Since: now}, 0, minPoll},
		"stuck for a minute": {state.StepState{Obstacle: "web", Since: now.Add(-time.Minute)}, 0, 3 * time.Second},
		"stuck for a day":    {state.StepState{Obstacle: "web", Since: now.Add(-24 * time.Hour)}, 0, maxPoll},
		"open for long":      {state.StepState{Open: true, Since: now.Add(-time.Hour)}, 0, minPoll},
		"large":              {state.StepState{Since: now}, 10_000, minPoll + time.Second},
	} {
		if got := poll(tc.step.Obstacle != "", now.Sub(tc.step.Since), tc.members); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}
