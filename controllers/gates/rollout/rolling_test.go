package rollout

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

const (
	soaked  = statetest.ConfigMaps + `placements: [` + canary + `, {name: rest, after: canary, soak: 10m, targetSelector: {matchLabels: {region: us}}}]`
	batched = statetest.ConfigMaps + `placements: [{name: rest, targetSelector: {}, rollout: {maxConcurrent: 1}}]`
)

// rollOutRed has web changed under another spec.
func rollOutRed(t *testing.T, spec string) *fixture {
	f := setUp(t)
	f.SetSyncSet("app", spec)
	f.Plan(flags)
	f.Edit("red", web)
	return f
}

// soaking has a red web that has been healthy on the canary for nine of its ten minutes.
func soaking(t *testing.T) *fixture {
	f := rollOutRed(t, soaked)
	f.Sync("eu", web)
	f.look(toRest, 9*time.Minute)
	return f
}

func (f *fixture) status() v1alpha1.SyncRolloutStatus {
	return f.API.Rollouts.Get(state.GroupName(toRest.Group)).Status
}

func (f *fixture) promote(revision string) {
	statetest.Change(f.API.Rollouts.Objects, state.GroupName(toRest.Group), func(r *v1alpha1.SyncRollout) { r.Spec.Promote = revision })
	f.look(toRest)
}

func (f *fixture) restart() {
	for _, step := range f.Steps.Keys() {
		f.Steps.Delete(step)
	}
	f.Client.Writes = nil
}

func (f *fixture) setHealth(target string, health v1alpha1.Health) {
	statetest.Change(f.On(target).Results.Table, web.ID, func(r *state.Result) { r.Health = health })
}

func TestASoakOutlastsARestart(t *testing.T) {
	g, f := NewWithT(t), soaking(t)
	f.restart()
	f.look(toRest, 59*time.Second)
	g.Expect(f.admit("us")).To(Equal("red, held: Soaking"))
	g.Expect(f.Client.Writes).To(BeEmpty())
	f.look(toRest, 2*time.Second)
	g.Expect(f.admit("us")).To(Equal("red"))
}

func TestASoakBeginsAgain(t *testing.T) {
	for name, interrupt := range map[string]func(*fixture){
		"after a failure":    func(f *fixture) { f.setHealth("eu", v1alpha1.Failed); f.look(toRest); f.Sync("eu", web) },
		"with other content": func(f *fixture) { f.Edit("red", flags); f.Sync("eu", flags) },
		"though it was promoted": func(f *fixture) {
			f.promote(f.status().Revision)
			f.Edit("red", flags)
			f.Sync("eu", flags)
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, f := NewWithT(t), soaking(t)
			interrupt(f)
			f.restart()
			g.Expect(f.look(toRest, 10*time.Minute-time.Millisecond).Open).To(BeFalse())
			g.Expect(f.look(toRest, 2*time.Second).Open).To(BeTrue())
		})
	}
}

func TestAPromotionSkipsOnlyTheSoakOfItsRevision(t *testing.T) {
	g, f := NewWithT(t), soaking(t)
	f.promote("earlier")
	g.Expect(f.admit("us")).To(Equal("red, held: Soaking"))
	g.Expect(f.API.Rollouts.Get(state.GroupName(toRest.Group)).Spec.Promote).To(BeEmpty())

	f.setHealth("eu", v1alpha1.Failed)
	f.look(toRest)
	f.promote(f.status().Revision)
	f.Sync("eu", web)
	f.look(toRest, minSoak)
	g.Expect(f.admit("us")).To(Equal("red, held: Soaking"), "there was no soak to skip")
	g.Expect(f.Events.Reasons).NotTo(ContainElement("RolloutPromoted"))

	f.promote(f.status().Revision)
	g.Expect(f.admit("us")).To(Equal("red"))
	g.Expect(f.Events.Reasons).To(ContainElement("RolloutPromoted"))
}

func TestABatchGoesOnlyOnceItIsRecorded(t *testing.T) {
	g, f := NewWithT(t), rollOutRed(t, batched)
	f.Client.Err = statetest.ErrDown
	g.Expect(f.judge.Reconcile(t.Context(), toRest)).To(MatchError(statetest.ErrDown))
	g.Expect(f.admit("eu")).To(Equal(held))

	f.Client.Err = nil
	f.look(toRest)
	g.Expect([]string{f.admit("eu"), f.admit("us")}).To(HaveExactElements("red", "red, held: AwaitingBatch"))

	f.Sync("eu", web)
	f.look(toRest)
	g.Expect(f.admit("us")).To(Equal("red"))
	f.Sync("us", web)
	g.Expect(f.look(toRest)).To(BeNil())
	g.Expect(f.status().Phase).To(Equal(v1alpha1.RolloutComplete))
}

func TestABatchIsJudgedWhileItsCopiesWaitForThatAfterARestart(t *testing.T) {
	f := rollOutRed(t, batched)
	warm := f.On("us")
	cold := state.NewCluster(f.API.SyncTargets.Get("us"), f.Hub.Hub, f.API, f.Rules, f.Plans)
	cold.Queue = statetest.Queue[inventory.ID](t) // for Open to fill
	cold.Open()
	cold.Queue = warm.Queue
	cold.Link.Store(warm.Link.Load())
	cold.Recorded.Store(true)
	cold.Results.Set(web.ID, &state.Result{Finding: state.Finding{Health: v1alpha1.Progressing}, Pending: true, Awaits: &toRest})
	f.Clusters.Set("us", cold)

	NewWithT(t).Expect(f.look(toRest).Admits("eu")).To(BeTrue())
}

func TestAStoppedRolloutGoesOnWhenItIsPromoted(t *testing.T) {
	g, f := NewWithT(t), rollOutRed(t, batched)
	f.look(toRest)
	f.Sync("eu", web)
	f.setHealth("eu", v1alpha1.Failed)
	f.look(toRest)
	g.Expect(f.admit("us")).To(Equal("red, held: RolloutStopped"))
	g.Expect(f.status().Message).To(ContainSubstring("failed on eu"))

	f.promote(f.status().Revision)
	g.Expect(f.admit("us")).To(Equal("red"))
}

func TestALateRemovalGetsBatchesOfItsOwn(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.SetSyncSet("app", batched)
	f.Delete(web)
	f.Plan(web)
	f.Edit("red", flags)
	for _, target := range []string{"eu", "us"} {
		f.look(toRest)
		f.Sync(target, flags)
	}
	f.look(toRest)
	g.Expect(f.status().Targets).To(HaveEach(HaveField("Admitted", true)))

	removals := func() (actions []prune.Action) {
		for _, target := range []string{"eu", "us"} {
			statetest.Change(f.On(target).Results.Table, web.ID, func(r *state.Result) { r.Unwanted = true })
			action, _ := f.remove(target)
			actions = append(actions, action)
		}
		return actions
	}
	g.Expect(removals()).To(HaveEach(prune.Hold))
	f.look(toRest)
	g.Expect(removals()).To(HaveExactElements(prune.Delete, prune.Hold))

	f.restart()
	g.Expect(removals()).To(HaveExactElements(prune.Delete, prune.Hold), "another try needs no other turn")
}

func TestAPauseHoldsChangesAndRemovalsButNoRepair(t *testing.T) {
	g, f := NewWithT(t), rollOutRed(t, batched+`, paused: true`)
	f.look(toRest)
	g.Expect(f.admit("eu")).To(Equal("red, held: Paused"))
	g.Expect(f.status()).To(And(HaveField("Phase", v1alpha1.RolloutPaused), HaveField("Targets", HaveEach(HaveField("Admitted", false)))))

	f.Edit("blue", web)
	g.Expect(f.admit("eu")).To(Equal("blue"))

	f.Delete(web)
	f.Plan(web)
	action, step := f.remove("eu")
	g.Expect(action).To(Equal(prune.Hold))
	g.Expect(step).To(BeNil())
}

func TestASyncSetWithoutStagesHasNoRecord(t *testing.T) {
	g, f := NewWithT(t), soaking(t)
	f.SetSyncSet("app", statetest.App)
	g.Expect(f.look(toRest)).To(BeNil())
	g.Expect(f.API.Rollouts.Objects.Len()).To(BeZero())
}

func TestARemovalBeginsWithTheFirstTargetWhicheverNoticesFirst(t *testing.T) {
	f := setUp(t)
	f.SetSyncSet("app", batched)
	f.Delete(web)
	f.Plan(web, flags)
	statetest.Change(f.On("us").Results.Table, web.ID, func(r *state.Result) { r.Unwanted = true })
	f.remove("us")

	NewWithT(t).Expect(f.look(toRest).Admitted.UnsortedList()).To(ConsistOf("eu"))
}

func TestWhatIsRecordedOfASecretDependsOnTheHubsKey(t *testing.T) {
	g, f, login := NewWithT(t), setUp(t), web
	login.Kind = "Secret"
	f.Sources.Watched.Set(state.KindAt{GroupVersionKind: statetest.Secret.GroupVersionKind}, true)
	statetest.Watch(f.Sources.States, statetest.Secret)
	f.SetSyncSet("app", strings.Replace(batched, "ConfigMap", "Secret", 1))
	f.Edit("blue", login)
	f.Plan(web, flags)
	f.Sync("eu", login)
	digests := func(key string) []string {
		f.judge.Key = func() ([]byte, error) { return []byte(key), nil }
		f.look(toRest)
		return []string{f.status().Revision, f.status().Targets[0].Has, f.status().Targets[0].Wants}
	}

	f.judge.Key = func() ([]byte, error) { return nil, plan.ErrKeyUnread }
	g.Expect(f.look(toRest)).To(BeNil())
	first := digests("one")
	g.Expect(first).To(HaveEach(first[0]))
	g.Expect(digests("other")).To(HaveEach(Not(Equal(first[0]))))

	f.judge.Key = func() ([]byte, error) { return nil, statetest.ErrDown }
	g.Expect(f.look(toRest).Admits("us")).To(BeTrue(), "a key that cannot be had holds nothing")
}

func TestAPauseHoldsAChangeThatHasPassedAndIsNotWrittenYet(t *testing.T) {
	g, f := NewWithT(t), rollOutRed(t, statetest.App)
	g.Expect(f.admit("eu")).To(Equal("red"))
	f.SetSyncSet("app", statetest.App+`paused: true`)
	f.Plan(web, flags)
	g.Expect(f.admit("eu")).To(Equal("red, held: Paused"))
}

func TestWhatWaitsForAWindowIsHeldIfTheCanaryFailsMeanwhile(t *testing.T) {
	withWindows := func() *fixture {
		f := setUp(t)
		f.SetTarget("us", `windows: [{schedule: "0 2 * * *", duration: 3h}]`)
		return f
	}
	g, f := NewWithT(t), withWindows()
	f.Edit("red", web)
	f.Sync("eu", web)
	f.look(toRest, minSoak)
	g.Expect(f.admit("us")).To(Equal("red"))
	f.setHealth("eu", v1alpha1.Failed)
	f.look(toRest)
	g.Expect(f.admit("us")).To(Equal(held))

	f = withWindows()
	f.Delete(web)
	f.Plan(web)
	f.On("eu").Copies.Objects.Delete(web.ID)
	f.remove("us")
	f.look(toRest, minSoak)
	action, _ := f.remove("us")
	g.Expect(action).To(Equal(prune.Delete))
	statetest.Change(f.On("eu").Results.Table, flags.ID, func(r *state.Result) { r.Health = v1alpha1.Failed })
	f.look(toRest)
	action, _ = f.remove("us")
	g.Expect(action).To(Equal(prune.Hold))
}

func TestARemovalIsBatchedThoughAnotherSyncSetKeepsTheSource(t *testing.T) {
	g, f := NewWithT(t), setUp(t)
	f.SetSyncSet("app", strings.Replace(batched, "kind: ConfigMap", "kind: ConfigMap, selector: {matchLabels: {sync: app}}", 1))
	f.SetSyncSet("other", statetest.ConfigMaps+`placements: [{name: far, targetSelector: {matchLabels: {region: ap}}}]`)
	f.Plan(web, flags)
	g.Expect(f.Plans.Len()).To(Equal(2))
	removals := func() (actions []prune.Action) {
		for _, target := range []string{"eu", "us"} {
			statetest.Change(f.On(target).Results.Table, web.ID, func(r *state.Result) { r.Unwanted = true })
			action, _ := f.remove(target)
			actions = append(actions, action)
		}
		return actions
	}
	g.Expect(removals()).To(HaveEach(prune.Hold))
	f.look(toRest)
	g.Expect(removals()).To(HaveExactElements(prune.Delete, prune.Hold))

	f.setHealth("eu", v1alpha1.Progressing)
	g.Expect(f.look(toRest).Admits("us")).To(BeFalse(), "the first is still being removed")
	f.On("eu").Copies.Objects.Delete(web.ID)
	f.On("eu").Results.Delete(web.ID)
	g.Expect(f.look(toRest).Admits("us")).To(BeTrue())
}
