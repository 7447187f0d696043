package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("Deleting", Ordered, func() {
	var set, settings, before *Object

	BeforeAll(func(ctx SpecContext) {
		hub = StartHub(ctx)
		set, settings = SyncSet("app", ConfigMaps), ConfigMap("settings")
	})

	// Each spec leaves the copy there, or released, so the next finds the same object.
	BeforeEach(func(ctx SpecContext) {
		hub.Register(ctx, eu)
		hub.Sync(ctx, set, settings)
		// For a second, the SyncSet's status may be about the last SyncTarget of this name.
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), HaveValueAt("status.counts.healthy", BeEquivalentTo(1))))
		if before == nil {
			before = eu.Get(ctx, settings)
		}
		Expect(eu.Get(ctx, settings)).To(SatisfyAll(BeCopyOf(hub), BeSameAs(before)))
		eu.Gate.Reset()
	})

	cutOff := func() {
		GinkgoHelper()
		eu.Link.Cut()
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeUnready("Unreachable"))
	}

	It("a SyncSet waits for a dead target until Orphan frees it, and the copies survive its return", func(ctx SpecContext) {
		cutOff()
		hub.Delete(ctx, set)
		Eventually(hub.Object(set)).Should(BeUnready("Deleting", "SyncTarget eu", "Orphan"))

		hub.Set(ctx, set, "spec.deletionPolicy", "Orphan")
		Eventually(hub.Object(set)).ShouldNot(Exist())

		hub.Restart(ctx)
		eu.Link.Restore()
		Eventually(eu.Object(settings)).Should(BeReleased(before))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveNothingAt("status.orphaned"), HaveNothingAt("status.holds")))
	})

	It("a dead SyncTarget waits until Orphan frees it, and the copies survive its return", func(ctx SpecContext) {
		target := SyncTarget("eu")
		hub.Set(ctx, target, "spec.deletionPolicy", "Delete")
		cutOff()
		hub.Delete(ctx, target)
		Eventually(hub.Object(target)).Should(BeUnready("Unreachable", "its deletion waits", "Orphan"))

		hub.Set(ctx, target, "spec.deletionPolicy", "Orphan")
		Eventually(hub.Object(target)).ShouldNot(Exist())

		// The copy is no longer wanted, and would be pruned had it not been orphaned.
		hub.Delete(ctx, settings)
		eu.Link.Restore()
		hub.Register(ctx, eu)
		Eventually(eu.Object(settings)).Should(BeReleased(before))
	})

	It("a SyncTarget with Orphan lets its cluster be registered under another name", func(ctx SpecContext) {
		hub.Delete(ctx, SyncTarget("eu"))
		Eventually(hub.Object(SyncTarget("eu"))).ShouldNot(Exist())
		Expect(eu.Get(ctx, settings)).To(BeReleased(before))

		renamed := SyncTarget("eu").Named("europe")
		hub.Apply(ctx, renamed)
		Eventually(eu.Object(settings)).Should(SatisfyAll(BeCopyOf(hub), BeSameAs(before)))
		Eventually(hub.Names(Inventories)).Should(ConsistOf("europe"))
		Expect(eu.Names(ConfigMaps)()).To(ConsistOf("settings"))

		hub.Delete(ctx, renamed)
		Eventually(hub.Object(renamed)).ShouldNot(Exist())
	})

	It("the second SyncTarget of one cluster harms nothing", func(ctx SpecContext) {
		twin := SyncTarget("eu").Named("twin").With("spec.deletionPolicy", "Delete")
		hub.Apply(ctx, twin)
		Eventually(hub.Object(twin)).Should(BeUnready("DuplicateCluster"))

		hub.Delete(ctx, twin)

		Eventually(hub.Object(twin)).ShouldNot(Exist())
		Eventually(hub.Object(set)).Should(BeReady())
		Expect(eu.Requests(lab.Writes)()).To(BeEmpty())
	})

	It("a SyncTarget with Delete touches no cluster but the pinned one, and removes its copies there", func(ctx SpecContext) {
		target := SyncTarget("eu")
		hub.Set(ctx, target, "spec.deletionPolicy", "Delete")
		hub.Stop(ctx)
		hub.Apply(ctx, KubeconfigSecret("eu", us.Kubeconfig()))
		hub.Delete(ctx, target)
		hub.Start(ctx)
		Eventually(hub.Object(target)).Should(BeUnready("ClusterChanged", "its deletion waits"))

		hub.Apply(ctx, KubeconfigSecret("eu", eu.Kubeconfig()))

		Eventually(hub.Object(target)).ShouldNot(Exist())
		Expect(eu.Object(settings)()).NotTo(Exist())
		Expect(us.Requests()()).To(BeEmpty())
		Expect(hub.Names(Inventories)()).To(BeEmpty())
	})
})

var _ = Describe("Deleting a SyncTarget by force", func() {
	It("leaves no health to the next one of its name", func(ctx SpecContext) {
		hub = StartHub(ctx)
		hub.Register(ctx, eu)
		target, set, web := SyncTarget("eu"), SyncSet("app", Deployments), Deployment("web", 1)
		hub.Sync(ctx, set, web)
		Eventually(hub.Objects(SyncViews)).Should(ConsistOf(HaveValueAt("status.health", "Healthy")))
		hub.Stop(ctx)
		hub.Unset(ctx, target, "metadata.finalizers")
		hub.Delete(ctx, target)
		hub.Apply(ctx, target)
		release := eu.Gate.Block(lab.Resource("deployments"))

		hub.Start(ctx)

		Eventually(hub.Object(set)).Should(BeUnready("Progressing", "0 of 1 healthy"))
		Eventually(hub.Object(web)).Should(HaveHealth("Progressing"))
		release()
		Eventually(hub.Object(set)).Should(BeReady())
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
	})
})
