package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = applying.Describe("a controller that undoes each repair", func() {
	DescribeTable("is named with the ignore that ends the fight, and we back off", func(ctx SpecContext, keys ...string) {
		set, settings := SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings", "color", "blue", "shade", "blue")
		hub.Sync(ctx, set, settings)
		eu.Gate.Reset()

		rewrites := 0
		Eventually(func() (*Object, error) {
			if eu.Get(ctx, settings).At("data.color") == "blue" && eu.Get(ctx, settings).At("data.shade") == "blue" {
				eu.As("rival").Set(ctx, settings, "data."+keys[rewrites%len(keys)], "red")
				rewrites++
			}
			return hub.Object(set)()
		}).WithPolling(0).Should(BeUnready("Conflict", "rival", "ignore: [/data/"))
		Expect(len(eu.Requests(lab.Writes, lab.In(ns))())).To(BeNumerically("<", 15))

		hub.Set(ctx, set, "spec.resources[0].ignore", []string{"/data/color", "/data/shade"})
		Eventually(hub.Object(set)).Should(BeReady())
		eu.As("rival").Set(ctx, settings, "data.color", "green")
		hub.Set(ctx, settings, "data.size", "large")
		Eventually(eu.Object(settings)).Should(SatisfyAll(HaveValueAt("data.size", "large"), HaveValueAt("data.color", "green")))
	},
		Entry("when it rewrites one field", "color"),
		Entry("when it takes turns with two", "color", "shade"),
	)
})
