package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = applying.Describe("drift: Report", func() {
	var set, settings *Object

	BeforeEach(func(ctx SpecContext) {
		set = SyncSet(Unique("app"), ConfigMaps).With("spec.drift", "Report")
		settings = ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, set, settings, ConfigMap("other"))
		eu.Gate.Reset()
	})

	DescribeTable("names what happened, and leaves it until the policy is Repair",
		func(ctx SpecContext, meddle func(SpecContext), words string) {
			meddle(ctx)

			Eventually(hub.Object(set)).Should(BeUnready("Degraded", words))
			Eventually(hub.Events(settings)).Should(HaveWarning("Degraded", words))
			Expect(eu.Requests(lab.Writes, lab.In(ns))()).To(BeEmpty())

			hub.Set(ctx, set, "spec.drift", "Repair")
			Eventually(eu.Object(settings)).Should(SatisfyAll(BeCopyOf(hub), HaveValueAt("data.color", "blue")))
		},
		Entry("for an edit", func(ctx SpecContext) { eu.As("alice").Set(ctx, settings, "data.color", "red") }, "alice changed data.color"),
		Entry("for lost labels", func(ctx SpecContext) { eu.Unset(ctx, settings, "metadata.labels") }, "removed metadata.labels"),
		Entry("for a deletion", func(ctx SpecContext) { eu.Delete(ctx, settings) }, "deleted the copy"),
	)

	It("ends when the edit is undone by hand, and notices the next", func(ctx SpecContext) {
		eu.As("alice").Set(ctx, settings, "data.color", "red")
		Eventually(hub.Object(set)).Should(BeUnready("Degraded"))

		eu.As("alice").Set(ctx, settings, "data.color", "blue")
		Eventually(hub.Object(set)).Should(BeReady())

		eu.As("alice").Set(ctx, settings, "data.color", "green")
		Eventually(hub.Object(set)).Should(BeUnready("Degraded"))
		Expect(eu.Get(ctx, settings)).To(HaveValueAt("data.color", "green"))
	})

	It("still delivers a change of the source", func(ctx SpecContext) {
		eu.As("alice").Set(ctx, settings, "data.color", "red")
		Eventually(hub.Object(set)).Should(BeUnready("Degraded"))

		hub.Set(ctx, settings, "data.color", "green")

		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "green"))
		Eventually(hub.Object(set)).Should(BeReady())
	})
})
