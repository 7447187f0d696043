package e2e

import (
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A value that the CRD accepts and Go does not", Ordered, func() {
	const (
		badTime = "2001-01-01t00:00:00z"
		// timeToFailOver covers the second to which a transition is rounded.
		timeToFailOver = 2 * time.Second
	)
	var set, settings, banner *Object

	BeforeAll(func(ctx SpecContext) { hub = StartHub(ctx, eu, us) })
	BeforeEach(func(ctx SpecContext) {
		ns = newNamespace()
		set, settings, banner = SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings", "color", "blue"), ConfigMap("banner")
		hub.Sync(ctx, set, settings, banner)
		eu.Gate.Reset()
	})
	// diff previews an edit of the settings.
	diff := func(ctx SpecContext) string {
		GinkgoHelper()
		file := filepath.Join(tempDir(), "settings.json")
		Expect(os.WriteFile(file, must(settings.With("data.color", "green").MarshalJSON()), 0o600)).To(Succeed())
		return ExitsWith(1, Launch(hub.CLI(), "diff", "-f", file))
	}

	It("holds its SyncTarget alone, also across a restart, until it is corrected", func(ctx SpecContext) {
		pinned := hub.Get(ctx, SyncTarget("eu")).At("status.clusterID")
		hub.Set(ctx, SyncTarget("eu"), "spec.evictAfter", badTime)
		invalid := SatisfyAll(BeUnready("InvalidSpec", "spec.evictAfter", badTime), HaveValueAt("status.clusterID", pinned))
		Eventually(hub.Object(SyncTarget("eu"))).Should(invalid)
		hub.Restart(ctx)

		hub.Set(ctx, settings, "data.color", "red")
		hub.Delete(ctx, banner)

		Eventually(us.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(us.Object(banner)).ShouldNot(Exist())
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveProblem(settings, "Held", "spec.evictAfter"), HaveProblem(banner, "Held")))
		Expect(eu.Requests(lab.Writes)()).To(BeEmpty())
		Expect(hub.Object(SyncTarget("eu"))()).To(invalid)
		Expect(ExitsWith(3, Launch(hub.CLI(), "status"))).To(ContainSubstring("spec.evictAfter"))
		Expect(diff(ctx)).To(ContainSubstring("green"))
		hub.Prune(ctx)

		must(hub.CLI().Run(ctx, "target", "uncordon", "eu"))

		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(hub.Object(SyncTarget("eu"))).Should(SatisfyAll(BeReady(), HaveNothingAt("spec.evictAfter")))
		Expect(hub.Object(SyncTarget("us"))()).To(BeReady())
	})

	It("starts no failover", func(ctx SpecContext) {
		vault := Secret("vault")
		counted := SyncSet(Unique("counted"), Secrets).With("spec.placements[0].count", 1).With("spec.placements[0].failoverAfter", "1ms")
		hub.Apply(ctx, counted, vault)
		eu.Get(ctx, vault)

		hub.Set(ctx, SyncTarget("eu"), "spec.evictAfter", badTime)
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeUnready("InvalidSpec"))

		Consistently(us.Object(vault)).WithTimeout(timeToFailOver).ShouldNot(Exist())
		hub.Unset(ctx, SyncTarget("eu"), "spec.evictAfter")
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeReady())
		hub.Delete(ctx, counted)
	})

	It("holds its SyncSet alone, if that was stored under a laxer CRD", func(ctx SpecContext) {
		const rules = "spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.placements.items.properties.failoverAfter.x-kubernetes-validations"
		hub.Unset(ctx, ourCRD("syncsets"), rules)
		Eventually(ctx, hub.TryApply).WithArguments(set.With("spec.placements[0].failoverAfter", "1d")).Should(Succeed())

		Eventually(hub.Object(set)).Should(BeUnready("InvalidSpec", "spec.placements[0].failoverAfter", "1d"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held"))
		hub.Sync(ctx, SyncSet(Unique("other"), Secrets), Secret("login"))
		Expect(eu.Requests(lab.Writes, lab.Resource("configmaps"))()).To(BeEmpty())
		Expect(ExitsWith(3, Launch(hub.CLI(), "status"))).To(ContainSubstring("failoverAfter"))

		hub.Sync(ctx, set, settings, banner)
	})

	It("is written over in a status", func(ctx SpecContext) {
		const transition = "status.conditions[0].lastTransitionTime"
		hub.Stop(ctx)
		hub.Set(ctx, set, transition, badTime)
		hub.Set(ctx, SyncTarget("eu"), transition, badTime)
		Expect(hub.merge(ctx, hub.Get(ctx, Inventory("eu")).With(transition, badTime))).To(Succeed())
		hub.Prune(ctx)
		must(hub.CLI().Run(ctx, "target", "uncordon", "eu"))

		hub.Start(ctx)

		for _, obj := range []*Object{set, SyncTarget("eu"), Inventory("eu")} {
			Eventually(hub.Object(obj)).Should(SatisfyAll(BeReady(), Not(mention(badTime))))
		}
		Expect(eu.Requests(lab.Writes)()).To(BeEmpty())
	})
})
