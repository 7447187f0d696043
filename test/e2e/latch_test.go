package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = keeping.Describe("an edit that leaves a SyncSet selecting nothing", func() {
	var set, first, second *Object

	BeforeEach(func(ctx SpecContext) {
		set, first, second = SyncSet(Unique("app"), ConfigMaps), ConfigMap("first"), ConfigMap("second")
		hub.Sync(ctx, set, first, second)
		hub.Set(ctx, set, "spec.source.selector.matchLabels.mistyped", "label")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("NothingSelected", first, second))
	})

	It("is listed by `syncset prune`, and --confirm removes that and no later hold", func(ctx SpecContext) {
		secrets, credentials := SyncSet(Unique("secrets"), Secrets), Secret("credentials")
		hub.Sync(ctx, secrets, credentials)
		Expect(hub.Prune(ctx)).To(SatisfyAll(
			ContainSubstring(first.String()), ContainSubstring(second.String()), ContainSubstring("NothingSelected"), ContainSubstring("Held: 2"),
		))
		Expect(hub.Prune(ctx, "--syncset", secrets.GetName(), "--confirm")).To(ContainSubstring("No removal"))
		Expect(eu.Requests(lab.Verb("delete"), lab.In(ns))()).To(BeEmpty())

		hub.Stop(ctx)
		Expect(hub.Prune(ctx, "--confirm")).To(ContainSubstring("Confirmed: 2"))
		hub.Set(ctx, secrets, "spec.source.selector.matchLabels.mistyped", "label")
		hub.Start(ctx)

		Eventually(eu.Names(ConfigMaps)).Should(BeEmpty())
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveHold("NothingSelected", credentials), HaveNothingAt("spec.confirmed")))
		Expect(eu.Object(credentials)()).To(Exist())

		hub.Unset(ctx, secrets, "spec.source.selector")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveNothingAt("status.holds"))
	})

	It("stays latched when some source comes to match, also across a restart", func(ctx SpecContext) {
		hub.Apply(ctx, first.Labelled("mistyped", "label"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("NothingSelected", second))
		Eventually(hub.Object(set)).Should(HaveValueAt("status.selectedGeneration", 2))

		hub.Restart(ctx)
		hub.Set(ctx, first, "data.color", "red")
		Eventually(eu.Object(first)).Should(HaveValueAt("data.color", "red"))
		Consistently(eu.Object(second)).Should(Exist())

		hub.Unset(ctx, set, "spec.source.selector")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveNothingAt("status.holds"))
	})
})

var _ = keeping.Describe("a SyncSet that is invalid", func() {
	It("holds the copy of a deleted source until it is mended", func(ctx SpecContext) {
		set, settings := SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings")
		hub.Sync(ctx, set, settings, ConfigMap("other"))
		hub.Set(ctx, set, "spec.resources[0].filter", "((")
		Eventually(hub.Object(set)).Should(BeUnready("InvalidSpec"))

		hub.Delete(ctx, settings)

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "is invalid: "))
		Consistently(eu.Names(ConfigMaps)).Should(HaveLen(2))
		hub.Unset(ctx, set, "spec.resources[0].filter")
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("other"))
	})
})
