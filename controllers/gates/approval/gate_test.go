package approval

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

const (
	underReview = `git: {url: "https://git.example.com/fleet", mode: Review}`
	mirrored    = `git: {url: "https://git.example.com/fleet", mode: Mirror}`
)

var web = statetest.Web

// fixture has a blue web on eu and on its branch, which has been read.
type fixture struct {
	*statetest.Hub
	gate *Gate
	git  *review.GitState
}

func setUp(t *testing.T, target string) fixture {
	h := statetest.New(t, "eu")
	h.SetTarget("eu", target)
	h.SetSyncSet("app", statetest.App)
	h.Edit("blue", web)
	h.Sync("eu", web)
	f := fixture{h, &Gate{API: h.API, Rules: h.Rules, Plans: h.Plans, Events: h.Events}, h.On("eu").Git}
	f.merge()
	f.git.State.Set(struct{}{}, &review.State{Ready: true, Read: true, Whole: true})
	return f
}

func (f fixture) merge() {
	f.git.Files.Set(web.ID, review.File{Entry: f.On("eu").Rendered(web.ID).Entry})
}

func (f fixture) admit() (*state.Attempt, string) {
	a := f.Attempt("eu", web)
	return a, statetest.Describe(f.Admit(f.gate, a, a.Rendered(web.ID)))
}

func (f fixture) proposed() string {
	switch change, ok := f.git.Proposed.Get(web.ID); {
	case !ok:
		return "nothing"
	case change.Entry == nil:
		return "removal"
	default:
		return statetest.Color(change.Entry)
	}
}

func TestOnlyTheApprovedFileIsReleasedUnderReview(t *testing.T) {
	for name, tc := range map[string]struct {
		target         string
		change         func(fixture)
		want, proposed string
	}{
		"without git":       {"", func(fixture) {}, "red", "nothing"},
		"under Mirror":      {mirrored, func(fixture) {}, "red", "red"},
		"before the merge":  {underReview, func(fixture) {}, "blue", "red"},
		"after the merge":   {underReview, fixture.merge, "red", "red"},
		"without a file":    {underReview, func(f fixture) { f.git.Files.Delete(web.ID) }, "red, held: " + v1alpha1.ReasonAwaitingReview, "red"},
		"a deleted source":  {underReview, func(f fixture) { f.Delete(web); f.Plan(web) }, "blue", "nothing"},
		"a suspended set":   {underReview, func(f fixture) { f.SetSyncSet("app", statetest.App+"suspend: true"); f.Plan(web) }, "blue, held: Suspended", "nothing"},
		"an unread branch":  {underReview, func(f fixture) { f.merge(); f.git.State.Delete(struct{}{}) }, "red, held: Unread", "red"},
		"a file that's bad": {underReview, func(f fixture) { f.git.Files.Set(web.ID, review.File{Problem: problem.New("Bad", "no YAML")}) }, "red, held: Bad", "red"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, tc.target)
			f.Edit("red", web)
			tc.change(f)

			_, released := f.admit()

			NewWithT(t).Expect([]string{released, f.proposed()}).To(HaveExactElements(tc.want, tc.proposed))
		})
	}
}

func TestAChangeIsHeldWhileItMayNeedAReview(t *testing.T) {
	for name, doubt := range map[string]func(fixture){
		"the SyncTargets are not watched": func(f fixture) { statetest.SetWatches(f.API.SyncTargets.States, watch.State{Err: statetest.ErrDown}) },
		"they are being listed":           func(f fixture) { statetest.SetWatches(f.API.SyncTargets.States, watch.State{}) },
		"the target has just gone":        func(f fixture) { f.API.SyncTargets.Objects.Delete("eu") },
		"it has just been put under Review": func(f fixture) {
			statetest.Change(f.API.SyncTargets.Objects, "eu", func(obj *v1alpha1.SyncTarget) { f.Decode(underReview, &obj.Spec) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, "")
			f.Edit("red", web)
			doubt(f)
			_, released := f.admit()
			NewWithT(t).Expect(released).To(Equal("red, held: CannotWatch"))
		})
	}
}

func TestARepairGoesOnWhileTheSyncTargetsAreNotWatched(t *testing.T) {
	f := setUp(t, "")
	a, _ := f.admit()
	a.Memories.Set(web.ID, a.Memory)
	statetest.SetWatches(f.API.SyncTargets.States, watch.State{Err: statetest.ErrDown})

	_, released := f.admit()

	NewWithT(t).Expect(released).To(Equal("blue"))
}

func TestNoStatusTravelsUnderReview(t *testing.T) {
	g, f := NewWithT(t), setUp(t, underReview)
	item := f.On("eu").Rendered(web.ID)
	item.Status = `{"phase": "Ready"}`

	g.Expect(f.Admit(f.gate, f.Attempt("eu", web), item).Status).To(BeEmpty())
	g.Expect(f.Events.Reasons).To(HaveExactElements("StatusNotReviewed"))
}

func TestAHealthyCopyOfAnOlderFileIsReportedAsAwaitingReview(t *testing.T) {
	g, f := NewWithT(t), setUp(t, underReview)
	f.Edit("red", web)
	a, _ := f.admit()
	a.Result.Health, a.Result.Current = v1alpha1.Healthy, true

	g.Expect(f.gate.Finish(t.Context(), a)).To(Succeed())

	g.Expect(a.Result).To(And(HaveField("Health", v1alpha1.Held), HaveField("Current", false), HaveField("Problem.Reason", v1alpha1.ReasonAwaitingReview)))
}

func TestARemovalIsProposedOnlyOnEvidence(t *testing.T) {
	for name, tc := range map[string]struct {
		action    prune.Action
		compiling bool
		want      string
	}{
		"it may be deleted":      {prune.Delete, false, "removal"},
		"it may be released":     {prune.Release, false, "removal"},
		"planning is behind":     {prune.Delete, true, "nothing"},
		"the hub cannot be read": {prune.Retry, false, "nothing"},
		"it needs confirmation":  {prune.NeedsConfirmation, false, "nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			g, f := NewWithT(t), setUp(t, underReview)
			f.gate.Decide = func(context.Context, *state.Attempt, *apply.Copy) prune.Decision {
				return prune.Decision{Action: tc.action}
			}
			f.Delete(web)
			f.Plan(web)
			f.Compiling = tc.compiling
			a, _ := f.admit()
			a.Result.Health = v1alpha1.Healthy

			err := f.gate.Finish(t.Context(), a)

			g.Expect(errors.Is(err, loop.ErrRetry)).To(Equal(tc.action == prune.Retry))
			g.Expect(f.proposed()).To(Equal(tc.want))
		})
	}
}

func TestAMissingFileAloneDeletesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		branch review.State
		want   prune.Action
	}{
		"no commit has removed it": {review.State{Read: true, Whole: true}, prune.NeedsConfirmation},
		"the last fetch failed":    {review.State{Read: true, Problem: problem.New("Down", "no answer")}, prune.Hold},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, underReview)
			f.Delete(web)
			f.Plan(web)
			f.git.Files.Delete(web.ID)
			f.git.State.Set(struct{}{}, &tc.branch)
			a, _ := f.admit()
			allowed := prune.Case{Marked: true, Prune: inventory.PruneAuto, Ask: func() (prune.Answer, error) { return prune.Answer{Gone: true}, nil }}

			NewWithT(t).Expect(prune.Decide(f.gate.Weigh(a, &a.Result.Copy.Copy, allowed)).Action).To(Equal(tc.want))
		})
	}
}
