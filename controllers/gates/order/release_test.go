package order

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/prune"
)

var (
	body  = []member{{kind: "crd"}, {kind: "operator"}, {kind: "service"}, {kind: "gadget"}, {kind: "api"}}
	hooks = []member{{"job", "certs", "pre-install,pre-upgrade", -1}, {"job", "migrate", "pre-upgrade", 0}, {"job", "check", "post-install", 1}}
)

func TestAReleaseArrivesInTurnsAndAHookForUpgradesComesFirstOnlyInOne(t *testing.T) {
	f := setUp(t)
	f.revise(slices.Concat(body, hooks)...)
	f.Expect(f.steps()).To(Equal([][]string{{"certs", "crd"}, {"operator", "service"}, {"api", "gadget"}, {"migrate"}, {"check"}}))

	f.revise(slices.Concat(body, hooks)...)
	f.Expect(f.steps()).To(Equal([][]string{{"certs", "crd"}, {"migrate"}, {"operator", "service"}, {"api", "gadget"}, {"check"}}))
	f.Expect([]int{f.eu.Turns.Len(), len(f.judge.waits)}).To(HaveEach(0), "nothing outlasts the last ticket")
}

func TestAnUnhealthyWorkloadHoldsOnlyWhatCannotHelpIt(t *testing.T) {
	for reason, want := range map[string][]string{
		"":                 {"api", "gadget"},
		"CrashLoopBackOff": {"api", "gadget"},
		"Unschedulable":    {"gadget"},
		"ImagePullBackOff": nil,
	} {
		f := setUp(t)
		f.stuck["operator"], f.pod = v1alpha1.Progressing, reason
		f.revise(body...)
		f.Expect(f.steps()).To(Equal([][]string{{"crd", "operator", "service"}}))
		f.Expect(f.obstacle(f.sources["api"])).To(HaveSuffix("shop/operator is Progressing"))

		f.now = f.now.Add(patience - time.Second)
		f.Expect(f.step()).To(BeEmpty(), reason)
		f.now = f.now.Add(time.Second)
		f.Expect(f.step()).To(Equal(want), reason)
	}
}

func TestAFailedHookHoldsChangesAndWhatTheRevisionDropsButNoRepair(t *testing.T) {
	f := setUp(t)
	f.revise(hooks[0], member{kind: "operator", name: "old"})
	f.steps()
	old := f.sources["old"]
	f.eu.Copies.Objects.Delete(old.ID)
	f.Expect(f.admit()).To(ConsistOf(old), "a repair takes no ticket")
	f.Sync("eu", old)

	f.stuck["certs"] = v1alpha1.Failed
	f.revise(hooks[0], member{kind: "operator", name: "new"})
	f.Expect(f.steps()).To(Equal([][]string{{"certs"}}))
	f.now = f.now.Add(time.Hour)
	f.Expect(f.step()).To(BeEmpty())
	f.Expect(f.removal(old)).To(SatisfyAll(HaveField("Action", prune.Wait), HaveField("Why.Message", HaveSuffix("certs is Failed"))))

	f.Sync("eu", f.sources["certs"])
	f.Expect(f.removal(old).Action).To(Equal(prune.Delete), "it may have the port or the volume that the new one needs")
	f.Expect(f.step()).To(ConsistOf("new"))
}

func TestNoTicketIsAnsweredFromAPartOfAnEditOrOfAMerge(t *testing.T) {
	f := setUp(t)
	f.revise(body...)
	f.Compiling = true
	f.Expect(f.steps()).To(HaveLen(1))

	f.Compiling = false
	f.eu.Git.Updating.Store(true)
	f.Expect(f.step()).To(BeEmpty())

	f.eu.Git.Updating.Store(false)
	f.answer()
	f.Expect(f.eu.Queue.Has(f.sources["api"].ID)).To(BeTrue(), "the answer wakes the copy")
	f.Expect(f.step()).To(ConsistOf("api", "gadget"))
}

func TestTheTurnsOfAnyReleaseEndEvenIfNoWorkloadGetsHealthy(outer *testing.T) {
	events := rapid.SampledFrom([]string{"", "", "", "pre-install", "pre-upgrade", "post-install", "post-upgrade", "pre-upgrade,post-install", "crd-install"})
	rapid.Check(outer, func(t *rapid.T) {
		f := setUp(outer)
		for range 2 {
			members := []member{{kind: "service"}}
			for i := range rapid.IntRange(1, 7).Draw(t, "members") {
				kind := rapid.SampledFrom(slices.Sorted(maps.Keys(kinds))).Draw(t, "kind")
				m := member{kind, fmt.Sprint(kind, i), events.Draw(t, "hook"), rapid.IntRange(-1, 1).Draw(t, "weight")}
				if members = append(members, m); kind != "job" {
					f.stuck[m.name] = v1alpha1.Progressing
				}
			}
			f.revise(members...)
			for range members {
				f.steps()
				f.now = f.now.Add(patience)
			}
			for _, source := range f.Plans.Keys() {
				if c := f.eu.Copy(source.ID); c == nil || c.Digest != state.DigestOf(f.eu.Rendered(source.ID)) {
					t.Fatalf("%s is left %s", source, f.obstacle(source))
				}
			}
		}
	})
}
