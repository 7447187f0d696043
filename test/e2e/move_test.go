package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A placed group", Ordered, ContinueOnFailure, func() {
	var set, web, settings *Object

	withFleet()
	BeforeEach(func() {
		set, web, settings = SyncSet(Unique("app"), ConfigMaps, Deployments), Deployment("web", 1), ConfigMap("settings", "color", "blue")
	})

	startOnEU := func(ctx SpecContext, placed *Object) {
		GinkgoHelper()
		hub.Apply(ctx, placed, web, settings)
		Eventually(viewStates(web)).Should(ConsistOf("eu Active Healthy"))
		Eventually(holders(settings)).Should(ConsistOf("eu"))
	}

	It("stays on a cordoned target, which gets updates and nothing new, also after a restart", func(ctx SpecContext) {
		banner, pinned := ConfigMap("banner"), Secret("pinned")
		hub.Apply(ctx, placedOn(SyncSet(Unique("pinned"), Secrets), `{count: 1, groupBy: Object}`, "eu", "us"), pinned)
		hub.Sync(ctx, placedOn(set, `{}`, "eu", "us"), settings)
		before := eu.Get(ctx, pinned)

		cordon(ctx, eu)
		hub.Apply(ctx, banner, pinned.Named("second"), pinned.Named("third"))
		Eventually(chosen).Should(ConsistOf("eu", "us", "us"))
		hub.Restart(ctx)
		hub.Set(ctx, settings, "data.color", "red")

		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(holders(banner)).Should(ConsistOf("us"))
		Expect(eu.Object(pinned)()).To(BeUntouchedSince(before))
		Expect(deletes()).To(BeEmpty())
	})

	It("leaves a drained target only once all of it is healthy elsewhere, and its views follow", func(ctx SpecContext) {
		placed := placedOn(set, `count: 1`, "eu", "us")
		startOnEU(ctx, brokenOn(placed, us))

		release := us.Gate.Block(lab.Writes, lab.Resource("deployments"))
		drain(ctx, eu, time.Now().Add(2*time.Second))
		Eventually(viewStates(web)).Should(ConsistOf("eu Leaving Healthy", "us Pending Progressing"))
		release()
		Eventually(viewStates(web)).Should(ConsistOf("eu Leaving Healthy", "us Active Progressing"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "healthy elsewhere", "web is Progressing on us"))
		Eventually(hub.Object(web)).Should(HaveValueAt("status.readyReplicas", 1))

		hub.Restart(ctx)
		Consistently(viewStates(web)).Should(ConsistOf("eu Leaving Healthy", "us Active Progressing"))
		hub.Flush(ctx, us)
		Expect(deletes()).To(BeEmpty())

		hub.Apply(ctx, placed)
		Eventually(viewStates(web)).Should(ConsistOf("us Active Healthy"))
		Eventually(holders(settings)).Should(ConsistOf("us"))
		Eventually(hub.Object(set)).Should(BeReady())
	})

	DescribeTable("stays on a drained target that nothing can replace, and says so",
		func(ctx SpecContext, fields string) {
			cordon(ctx, us)
			drain(ctx, eu, time.Now().Add(time.Hour))
			hub.Apply(ctx, placedOn(set, fields, "eu", "us"), settings)
			Eventually(holders(settings)).Should(ConsistOf("eu"))

			drain(ctx, eu, time.Now())
			Eventually(hub.Object(set)).Should(beMisplaced("NotMoved", "it stays on eu, which is being drained"))
			hub.Set(ctx, settings, "data.color", "red")
			Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))

			hub.Unset(ctx, SyncTarget("us"), "spec.unschedulable")
			Eventually(holders(settings)).Should(ConsistOf("us"))
			Eventually(hub.Object(set)).Should(HaveCondition("Placed", "True"))
		},
		Entry("with a count", `count: 1`),
		Entry("without a count", `{}`),
	)

	It("leaves for several placements at once, however slowly the hub answers", func(ctx SpecContext) {
		split := func(second string) *Object {
			return set.With("spec.placements", []any{Placement("first", "eu"), Placement("second", second)})
		}
		hub.Sync(ctx, split("us"), settings)
		hub.Link.Delay(100 * time.Millisecond)
		DeferCleanup(hub.Link.Restore)

		hub.Apply(ctx, split("su"))
		Eventually(hub.Object(set)).Should(BeUnready("Held", "placement second has no target"))

		hub.Apply(ctx, split("ap"))
		Eventually(holders(settings)).Should(ConsistOf("ap", "eu"))
	})

	It("under move: Manual waits for `syncset move`", func(ctx SpecContext) {
		move := func(args ...string) (string, error) {
			return hub.CLI().Run(ctx, append([]string{"move", set.GetName()}, args...)...)
		}
		hub.Apply(ctx, placedOn(set, `{count: 1, move: Manual}`, "eu", "us"), settings)
		Eventually(holders(settings)).Should(ConsistOf("eu"))

		drain(ctx, eu, time.Now())
		Eventually(hub.Object(set)).Should(beMisplaced("NotMoved", "eu is being drained", "syncset move"))
		Expect(move("--from=us")).Error().To(MatchError(ContainSubstring("no such group on us")))
		Expect(move("--from=eu", "--to=ap")).Error().To(MatchError(ContainSubstring("ap does not match targetSelector")))
		Expect(holders(settings)()).To(ConsistOf("eu"))

		Expect(move("--from=eu")).To(ContainSubstring("moves from eu, and is now placed on us"))
		Eventually(holders(settings)).Should(ConsistOf("us"))
	})

	It("is moved with all others that `syncset move` named, though that timed out", func(ctx SpecContext) {
		hub.Apply(ctx, placedOn(set, `{count: 1, groupBy: Object}`, "eu"), settings, settings.Named("second"))
		Eventually(chosen).Should(ConsistOf("eu", "eu"))
		hub.Stop(ctx)
		hub.Set(ctx, SyncTarget("us"), "metadata.labels.region", "eu")

		Expect(hub.CLI().Run(ctx, "move", set.GetName(), "--from=eu", "--timeout=200ms")).Error().To(MatchError(ContainSubstring("has not answered")))

		hub.Start(ctx)
		Eventually(chosen).Should(ConsistOf("us", "us"))
	})

	It("is not leaving while its SyncSet is invalid, and is not moved while that is suspended", func(ctx SpecContext) {
		placed := placedOn(set, `count: 1`, "eu", "us")
		startOnEU(ctx, placed)

		hub.Apply(ctx, placed.With("spec.placements[0].filter", "target."))
		Eventually(viewStates(web)).Should(ConsistOf("eu Active Held"))

		hub.Apply(ctx, placed.With("spec.suspend", true))
		Eventually(hub.Object(set)).Should(BeUnready("Suspended"))
		drain(ctx, eu, time.Now())
		Consistently(chosen).Should(ConsistOf("eu"))

		hub.Apply(ctx, placed)
		Eventually(viewStates(web)).Should(ConsistOf("us Active Healthy"))
	})

	It("stays on a silent target, even without its record, until failoverAfter, and is pruned there on its return", func(ctx SpecContext) {
		placed := placedOn(set, `count: 1`, "eu", "us")
		startOnEU(ctx, placed)

		hub.Stop(ctx)
		eu.Link.Cut()
		hub.Delete(ctx, must(hub.Objects(SyncChoices)())...)
		hub.Start(ctx)
		Eventually(chosen).Should(ConsistOf("eu"))
		Eventually(viewStates(web)).Should(ConsistOf("eu Active Unreachable"))
		Expect(us.Requests(lab.Writes, lab.In(ns))()).To(BeEmpty())

		placed = placed.With("spec.placements[0].failoverAfter", "1s")
		hub.Apply(ctx, brokenOn(placed, us))
		Eventually(viewStates(web)).Should(ConsistOf("eu Leaving Unreachable", "us Active Progressing"))

		eu.Link.Restore()
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(web, "Held", "healthy elsewhere"))
		Expect(deletes()).To(BeEmpty())

		hub.Apply(ctx, placed)
		Eventually(viewStates(web)).Should(ConsistOf("us Active Healthy"))
		Eventually(holders(settings)).Should(ConsistOf("us"))
	})

	It("stays on a silent target without its record, though none of its kinds has a view", func(ctx SpecContext) {
		hub.Apply(ctx, placedOn(set, `count: 1`, "eu", "us"), settings)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveValueAt("status.syncSets", ContainElement(HaveKeyWithValue("name", set.GetName()))))

		hub.Stop(ctx)
		eu.Link.Cut()
		hub.Delete(ctx, must(hub.Objects(SyncChoices)())...)
		hub.Start(ctx)

		Eventually(chosen).Should(ConsistOf("eu"))
		Expect(us.Requests(lab.Writes, lab.In(ns))()).To(BeEmpty())
	})

	It("is placed anew when its SyncTarget is deleted", func(ctx SpecContext) {
		hub.Apply(ctx, placedOn(set, `count: 1`, "ap", "us"), settings)
		Eventually(holders(settings)).Should(ConsistOf("ap"))

		hub.Delete(ctx, SyncTarget("ap"))
		Eventually(hub.Object(SyncTarget("ap"))).ShouldNot(Exist())
		hub.Register(ctx, ap)

		Eventually(us.Object(settings)).Should(BeCopyOf(hub))
		Expect(chosen()).To(ConsistOf("us"))
		Expect(ap.Object(settings)()).To(BeUnmarked())
	})

	It("under Review moves by one merge for each target, in turn", func(ctx SpecContext) {
		repo := NewRepo(ctx)
		hub.UseGit(ctx, eu, repo.Password, `mode: Review`)
		hub.UseGit(ctx, us, repo.Password, `mode: Review`)
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitReady())
		Eventually(hub.Object(SyncTarget("us"))).Should(BeGitReady())
		hub.Apply(ctx, placedOn(set, `count: 1`, "eu", "us").With("spec.drift", "Report"), settings)
		repo.Approve(ctx, proposal, 1)
		Eventually(holders(settings)).Should(ConsistOf("eu"))

		drain(ctx, eu, time.Now())
		Eventually(repo.Changes("syncset/us")).Should(ConsistOf("A " + FileOf("us", settings)))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "settings is Held on us"))
		Eventually(repo.Branches()).Should(ConsistOf(approved, "syncset/us"))

		By("going on though the old copy has a worse problem than the wait")
		eu.As("alice").Set(ctx, settings, "data.color", "red")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Degraded"))

		repo.Approve(ctx, "syncset/us", 1)
		Eventually(repo.Changes(proposal)).Should(ConsistOf("D " + FileOf("eu", settings)))
		Expect(holders(settings)()).To(ConsistOf("eu", "us"))

		repo.Approve(ctx, proposal, 1)
		Eventually(holders(settings)).Should(ConsistOf("us"))
	})
})
