package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A rollout", Ordered, ContinueOnFailure, func() {
	var set, staged, web, settings *Object

	withFleet()
	BeforeEach(func() {
		set, web, settings = SyncSet(Unique("app"), ConfigMaps, Deployments), Deployment("web", 1), ConfigMap("settings", "color", "blue")
		staged = set.With("spec.placements", []any{Placement("canary", "eu"), Placement("rest", "us")}).With("spec.placements[1].after", "canary")
	})

	It("to three targets keeps kubectl waiting for one that is unhealthy, behind or dead", func(ctx SpecContext) {
		keepsKubectlWaiting := func() {
			GinkgoHelper()
			Expect(rolloutStatus(ctx, web, "--watch=false")).To(HavePrefix("Waiting for deployment"))
		}
		hub.Apply(ctx, brokenOn(set, ap), web)
		Eventually(viewStates(web)).Should(ConsistOf("ap Active Progressing", "eu Active Healthy", "us Active Healthy"))
		Expect(hub.Object(web)()).To(HaveCondition("syncset.dev/Healthy", "False", "ap"))
		keepsKubectlWaiting()
		hub.Apply(ctx, set)
		Expect(rolloutStatus(ctx, web, "--timeout=1m")).To(ContainSubstring("successfully"))

		By("losing a target")
		ap.Link.Cut()
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealthOn(ap, "Unreachable"), HaveValueAt("status.readyReplicas", 2)))
		hub.Set(ctx, web, "spec.replicas", 2)
		Eventually(hub.Object(web)).Should(HaveValueAt("status.readyReplicas", 4))
		Eventually(viewStates(web)).Should(ConsistOf("ap Active Unreachable", "eu Active Healthy", "us Active Healthy"))

		By("getting it back, with the old generation")
		release := ap.Gate.Block(lab.Writes)
		ap.Link.Restore()
		Eventually(hub.Object(SyncTarget("ap"))).Should(BeReady())
		keepsKubectlWaiting()
		Expect(hub.Object(web)()).To(SatisfyAll(HaveCondition("syncset.dev/Healthy", "False"), HaveValueAt("status.observedGeneration", 1)))

		release()
		Expect(rolloutStatus(ctx, web, "--timeout=1m")).To(ContainSubstring("successfully"))
		Expect(ap.Object(web)()).To(HaveValueAt("status.readyReplicas", 2))
	})

	It("releases nothing while the canary is healthy only on the previous content, or a part of the group is not", func(ctx SpecContext) {
		hub.Sync(ctx, staged, web, settings)
		us.Gate.Reset()
		flags := ConfigMap("flags", "fast", "true")

		release := eu.Gate.Block(lab.Writes)
		hub.Apply(ctx, flags, web.With(Image, "app:"+lab.BrokenImage))
		hub.Delete(ctx, settings)
		Eventually(viewStates(web)).Should(ConsistOf("eu Active Progressing", HavePrefix("us Active")))
		Consistently(us.Requests(lab.Writes, lab.In(ns)), "2.5s").Should(BeEmpty(), "for longer than a healthy canary is watched")

		release()
		Eventually(holders(settings)).Should(ConsistOf("us"))
		held := SatisfyAll(
			HaveProblem(flags, "Held", "waiting for placement canary", "web is Progressing on eu"),
			HaveProblem(web, "Held", "waiting for placement canary"),
			HaveProblem(settings, "Held", "rolled out in turn"),
		)
		Eventually(hub.Object(Inventory("us"))).Should(held)
		hub.Restart(ctx)
		hub.Flush(ctx, eu)
		Eventually(hub.Object(Inventory("us"))).Should(held)
		Expect(us.Requests(lab.Writes, lab.In(ns))()).To(BeEmpty())

		hub.Set(ctx, web, Image, "app:2")
		Eventually(us.Object(web)).Should(HaveValueAt(Image, "app:2"))
		Eventually(holders(flags)).Should(ConsistOf("eu", "us"))
		Eventually(holders(settings)).Should(BeEmpty())
	})

	It("removes nothing that the canary still has, or may have", func(ctx SpecContext) {
		hub.Sync(ctx, staged, settings)

		eu.Gate.Deny(lab.Verb("delete"))
		hub.Delete(ctx, settings)
		Eventually(hub.Object(Inventory("us"))).Should(HaveProblem(settings, "Held", "settings is still on eu"))

		hub.Stop(ctx)
		eu.Link.Cut()
		hub.Start(ctx)
		Eventually(hub.Object(Inventory("us"))).Should(HaveProblem(settings, "Held", "the copies on eu cannot be seen"))
		Expect(holders(settings)()).To(ConsistOf("eu", "us"))

		eu.Gate.Open()
		eu.Link.Restore()
		Eventually(holders(settings)).Should(BeEmpty())
	})

	It("releases nothing without a canary, or that a cordoned canary has not had", func(ctx SpecContext) {
		hub.Apply(ctx, staged.With("spec.placements[0]", Placement("canary", "moon")), settings)
		Eventually(hub.Object(set)).Should(BeUnready("Held", "placement canary has no target"))
		Expect(holders(settings)()).To(BeEmpty())

		hub.Sync(ctx, staged, settings)
		cordon(ctx, eu)
		banner := ConfigMap("banner")
		hub.Apply(ctx, banner)
		Eventually(hub.Object(Inventory("us"))).Should(HaveProblem(banner, "Held", "has no target in placement canary"))
		Expect(holders(banner)()).To(BeEmpty())
	})

	It("holds only the group that is unhealthy", func(ctx SpecContext) {
		hub.Apply(ctx, staged.With("spec.placements[1].groupBy", "Object"), web.With(Image, "app:"+lab.BrokenImage), settings)

		Eventually(holders(settings)).Should(ConsistOf("eu", "us"))
		Eventually(viewStates(web)).Should(ConsistOf("eu Active Progressing", "us Pending Held"))
	})
})
