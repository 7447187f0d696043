package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("Placement", func() {
	var set, settings *Object

	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us, ap)
		set, settings = SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue")
	})

	It("gives each target of overlapping placements one copy", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.placements", []any{Placement("europe", "eu"), Placement("west", "eu", "us")}), settings)

		Eventually(hub.Object(set)).Should(HaveValueAt("status.targets", ConsistOf(
			HaveKeyWithValue("name", "eu"),
			HaveKeyWithValue("name", "us"),
		)))
		Eventually(us.Names(ConfigMaps)).Should(ConsistOf("settings"))
		Expect(eu.Names(ConfigMaps)()).To(ConsistOf("settings"))
		Expect(eu.Requests(lab.Writes, lab.Resource("configmaps"))()).To(HaveLen(1))
		Expect(ap.Requests(lab.Writes)()).To(BeEmpty())
		before := eu.Get(ctx, settings)

		hub.Unset(ctx, set, "spec.placements[1]")

		Eventually(us.Object(settings)).ShouldNot(Exist())
		Expect(eu.Get(ctx, settings)).To(BeSameAs(before))
	})

	It("follows the targets' labels", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.placements", []any{Placement("west", "eu", "us")}), settings)
		Eventually(us.Object(settings)).Should(Exist())

		hub.Set(ctx, SyncTarget("ap"), "metadata.labels.region", "eu")
		hub.Set(ctx, SyncTarget("us"), "metadata.labels.region", "retired")

		Eventually(ap.Object(settings)).Should(Exist())
		Eventually(us.Object(settings)).ShouldNot(Exist())
	})
})
