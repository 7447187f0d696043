package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = applying.Describe("suspend", func() {
	DescribeTable("stops creating, changing, repairing and pruning until it is lifted", func(ctx SpecContext, kind Kind) {
		set := SyncSet(Unique("app"), ConfigMaps)
		changed, drifted, deleted := ConfigMap("changed", "color", "blue"), ConfigMap("drifted", "color", "blue"), ConfigMap("deleted")
		hub.Sync(ctx, set, changed, drifted, deleted)
		suspended := map[Kind]*Object{SyncSets: set, SyncTargets: SyncTarget("eu")}[kind]
		hub.Set(ctx, suspended, "spec.suspend", true)
		DeferCleanup(func(ctx SpecContext) { hub.Set(ctx, suspended, "spec.suspend", false) })
		Eventually(hub.Object(suspended)).Should(HaveValueAt("status.observedGeneration", hub.Get(ctx, suspended).GetGeneration()))
		eu.Gate.Reset()

		hub.Apply(ctx, ConfigMap("created"), changed.With("data.color", "red"))
		hub.Delete(ctx, deleted)
		eu.Set(ctx, drifted, "data.color", "red")

		Eventually(hub.Object(set)).Should(HaveValueAt("status.targets[0].held", 4))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(deleted, "Held", suspended.GetName()+" is suspended"))
		Expect(eu.Requests(lab.Writes, lab.In(ns))()).To(BeEmpty())

		hub.Set(ctx, suspended, "spec.suspend", false)

		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("changed", "created", "drifted"))
		Eventually(eu.Object(changed)).Should(HaveValueAt("data.color", "red"))
		Eventually(eu.Object(drifted)).Should(HaveValueAt("data.color", "blue"))
	},
		Entry("on a SyncSet", SyncSets),
		Entry("on a SyncTarget", SyncTargets),
	)
})
