package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A name that is taken", func() {
	var set, settings *Object

	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		set, settings = SyncSet("app", ConfigMaps), ConfigMap("settings", "owner", "us")
	})

	It("is a conflict that leaves the object alone, and ends once the name is free", func(ctx SpecContext) {
		eu.Apply(ctx, ConfigMap("settings", "team", "theirs")) // no field clashes, so the server alone would merge the two
		theirs := eu.Get(ctx, settings)

		hub.Apply(ctx, set, settings)

		Eventually(hub.Object(set)).Should(BeUnready("Conflict"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Conflict"))
		Eventually(hub.Events(settings)).Should(HaveWarning("Conflict"))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(theirs))

		eu.Delete(ctx, settings)

		Eventually(eu.Object(settings)).Should(HaveValueAt("data.owner", "us"))
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("is a conflict when another hub has it, until that hub lets go", func(ctx SpecContext) {
		other := StartHub(ctx, eu)
		other.Sync(ctx, set, ConfigMap("settings", "owner", "them"))
		theirs := eu.Get(ctx, settings)

		hub.Apply(ctx, set, settings)

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Conflict", other.ID))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(theirs))

		other.Delete(ctx, settings)

		Eventually(eu.Object(settings)).Should(SatisfyAll(BeCopyOf(hub), HaveValueAt("data.owner", "us")))
	})

	It("keeps its object when the source that wanted it is deleted", func(ctx SpecContext) {
		eu.Apply(ctx, ConfigMap("settings", "owner", "them"))
		theirs := eu.Get(ctx, settings)
		hub.Apply(ctx, set, settings)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Conflict"))

		hub.Delete(ctx, settings, set)

		Eventually(hub.Object(set)).ShouldNot(Exist())
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(theirs))
	})
})
