package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = applying.Describe("events", func() {
	It("are one for a repair, a failure or a prune, and none for a sync", func(ctx SpecContext) {
		set := SyncSet(Unique("app"), ConfigMaps)
		changed, drifted, refused, pruned := ConfigMap("changed"), ConfigMap("drifted", "color", "blue"), ConfigMap("refused"), ConfigMap("pruned")
		hub.Sync(ctx, set, changed, drifted, pruned)
		once := func(reason string) OmegaMatcher {
			return SatisfyAll(HaveValueAt("reason", reason), HaveValueAt("count", 1))
		}

		allow := eu.Gate.Deny(lab.Writes, lab.Named("refused"))
		hub.Apply(ctx, refused, changed.With("data.color", "red"))
		eu.Set(ctx, drifted, "data.color", "red")
		hub.Delete(ctx, pruned)
		Eventually(func() int { return len(eu.Requests(lab.Writes, lab.Named("refused"))()) }).Should(BeNumerically(">=", 3))
		allow()

		Eventually(hub.Object(set)).Should(SatisfyAll(BeReady(), HaveValueAt("status.targets[0].total", 3)))
		Eventually(hub.Events(Inventory("eu"))).Should(HaveEvent("Pruned", pruned.String()))
		Eventually(hub.Objects(Events)).Should(ConsistOf(once("DriftRepaired"), once("Failed")))
		Expect(hub.Events(Inventory("eu"))()).To(ContainElement(SatisfyAll(event("Pruned", []string{pruned.String()}), once("Pruned"))))
	})
})
