package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = keeping.Describe("two SyncSets", func() {
	var older, younger, settings *Object

	BeforeEach(func() {
		older, younger, settings = SyncSet(Unique("a"), ConfigMaps), SyncSet(Unique("b"), ConfigMaps), ConfigMap("settings")
	})

	It("that render an object differently both say so, and the older wins, even while it is invalid", func(ctx SpecContext) {
		hub.Sync(ctx, older, settings)
		before := eu.Get(ctx, settings)

		hub.Apply(ctx, younger.With("spec.transforms", YAML(`[{labels: {by: younger}}]`)))
		Eventually(hub.Object(older)).Should(BeUnready("Conflict", older.GetName(), younger.GetName()))
		Eventually(hub.Object(younger)).Should(BeUnready("Conflict", older.GetName(), younger.GetName()))

		hub.Set(ctx, older, "spec.resources[0].filter", "((")
		Eventually(hub.Object(younger)).Should(BeUnready("Held", "is invalid"))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(before))

		hub.Delete(ctx, older)
		Eventually(eu.Object(settings)).Should(HaveLabel("by", "younger"))
	})

	It("hold the copy of a source that leaves one while the other is invalid", func(ctx SpecContext) {
		hub.Sync(ctx, older.With("spec.resources[0].filter", `!has(object.metadata.labels)`), settings, ConfigMap("other"))
		hub.Apply(ctx, younger.With("spec.resources[0].filter", "(("))
		Eventually(hub.Object(younger)).Should(BeUnready("InvalidSpec"))
		before := eu.Get(ctx, settings)

		hub.Apply(ctx, settings.Labelled("moved", "yes"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", younger.GetName(), "is invalid"))

		hub.Apply(ctx, younger)
		Eventually(eu.Object(settings)).Should(SatisfyAll(BeSameAs(before), HaveLabel("moved", "yes")))
	})

	It("of which one names a version that does not exist leave the other pruning", func(ctx SpecContext) {
		hub.Sync(ctx, older, settings, ConfigMap("other"))
		hub.Apply(ctx, younger.With("spec.resources[0].apiVersion", "v9"))
		Eventually(hub.Object(younger)).Should(BeUnready("KindUnavailable"))

		hub.Delete(ctx, settings)

		Eventually(eu.Object(settings)).ShouldNot(Exist())
		hub.Delete(ctx, younger)
	})
})

var _ = keeping.Describe("an Inventory that someone deletes", func() {
	It("leaks no copy of a SyncSet that is deleted with it", func(ctx SpecContext) {
		set, lease := SyncSet(Unique("app"), Leases), Leases.New("lock")
		hub.Sync(ctx, set, lease)
		eu.Link.Cut()
		hub.Delete(ctx, set)
		Eventually(hub.Object(set)).Should(BeUnready("Deleting"))

		hub.Delete(ctx, Inventory("eu"))
		hub.Get(ctx, Inventory("eu"))
		eu.Link.Restore()

		Eventually(eu.Object(lease)).ShouldNot(Exist())
	})
})
