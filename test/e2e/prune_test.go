package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Pruning", func() {
	var set, kept, deleted, deselected, credentials *Object

	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		set = SyncSet("app", ConfigMaps, Secrets).With("spec.source.selector.matchLabels.sync", "on")
		kept = ConfigMap("kept").Labelled("sync", "on")
		deleted, deselected = kept.Named("deleted"), kept.Named("deselected")
		credentials = Secret("credentials", "password", "hunter2").Labelled("sync", "on")
		hub.Sync(ctx, set, kept, deleted, deselected, credentials)
	})

	It("removes a copy whose source is deleted, stops matching, or is of a kind that left", func(ctx SpecContext) {
		before := eu.Get(ctx, kept)

		hub.Delete(ctx, deleted)
		Eventually(eu.Object(deleted)).ShouldNot(Exist())
		Eventually(hub.Object(deleted)).ShouldNot(Exist())
		Eventually(hub.Events(Inventory("eu"))).Should(HaveEvent("Pruned", deleted.String()))

		hub.Unset(ctx, deselected, "metadata.labels.sync")
		Eventually(eu.Object(deselected)).ShouldNot(Exist())
		Eventually(hub.Object(deselected)).Should(HaveNothingAt("metadata.finalizers"))

		hub.Unset(ctx, set, "spec.resources[1]")
		Eventually(eu.Object(credentials)).ShouldNot(Exist())
		Eventually(hub.Object(credentials)).Should(HaveNothingAt("metadata.finalizers"))

		Expect(eu.Get(ctx, kept)).To(BeUntouchedSince(before))
	})

	It("does the same for what happened while the controller was down", func(ctx SpecContext) {
		before := eu.Get(ctx, kept)

		hub.Controller.Kill()
		hub.Delete(ctx, deleted)
		hub.Unset(ctx, deselected, "metadata.labels.sync")
		hub.Unset(ctx, set, "spec.resources[1]")
		hub.Start(ctx)

		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("kept"))
		Eventually(eu.Object(credentials)).ShouldNot(Exist())
		Eventually(hub.Object(deleted)).ShouldNot(Exist())
		Expect(eu.Get(ctx, kept)).To(BeUntouchedSince(before))
	})

	It("removes the copy of the last source without a confirmation", func(ctx SpecContext) {
		hub.Delete(ctx, deleted, deselected, credentials)
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("kept"))

		hub.Delete(ctx, kept)

		Eventually(eu.Object(kept)).ShouldNot(Exist())
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveValueAt("status.counts.total", 0), HaveNothingAt("status.holds")))
	})

	It("removes all copies of a deleted SyncSet before it lets the SyncSet go", func(ctx SpecContext) {
		hub.Delete(ctx, set)

		Eventually(hub.Object(set)).ShouldNot(Exist())
		Expect(eu.Names(ConfigMaps)()).To(BeEmpty())
		Expect(eu.Names(Secrets)()).To(BeEmpty())
		Expect(hub.Names(ConfigMaps)()).To(HaveLen(3))
	})

	It("releases the copies of a SyncSet that is deleted with Orphan", func(ctx SpecContext) {
		before := eu.Get(ctx, kept)

		hub.Set(ctx, set, "spec.deletionPolicy", "Orphan")
		hub.Delete(ctx, set)

		Eventually(hub.Object(set)).ShouldNot(Exist())
		Eventually(eu.Object(kept)).Should(SatisfyAll(BeSameAs(before), BeUnmarked()))
		Eventually(hub.Events(Inventory("eu"))).Should(HaveEvent("Released"))
	})
})
