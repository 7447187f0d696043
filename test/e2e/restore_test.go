package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A restored hub", Ordered, func() {
	var (
		set, credentials *Object
		sources          []*Object
	)

	BeforeAll(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		set, credentials, sources = SyncSet("app", ConfigMaps, Secrets), Secret("credentials"), numbered(20)
	})

	BeforeEach(func(ctx SpecContext) {
		hub.ApplyMany(ctx, sources)
		hub.Apply(ctx, credentials, set)
		Eventually(hub.Object(set)).Should(SatisfyAll(BeReady(), HaveValueAt("status.targets[0].healthy", 21)))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveNothingAt("status.holds"))
		eu.Gate.Reset()
	})

	deletes := func() []lab.Request { return eu.Requests(lab.Verb("delete"))() }

	It("that lacks most sources holds their copies while they come back, until the rest is confirmed", func(ctx SpecContext) {
		hub.Stop(ctx)
		hub.Delete(ctx, sources[:15]...)
		hub.Start(ctx)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SourcesVanished", sources[:15]...))

		hub.ApplyMany(ctx, sources[3:15])
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SourcesVanished", sources[:3]...))
		hub.Restart(ctx)
		hub.Apply(ctx, sources[2])
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SourcesVanished", sources[:2]...))
		Expect(deletes()).To(BeEmpty())

		Expect(hub.Prune(ctx, "eu", "--confirm")).To(ContainSubstring("Confirmed: 2"))
		Eventually(eu.Names(ConfigMaps)).Should(HaveLen(18))
	})

	It("prunes nothing while one kind is back and the others may have vanished too", func(ctx SpecContext) {
		// A cut link would not do: after a short outage the watches resume, and see the deletions.
		blind := func(resource string) (allow func()) {
			allow = hub.Gate.Deny(lab.Verb("list", "watch"), lab.Resource(resource), lab.In(""))
			hub.Gate.Reset()
			hub.Gate.EndWatches(lab.Resource(resource), lab.In(""))
			Eventually(hub.Requests(lab.Verb("list"), lab.Resource(resource), lab.In(""))).ShouldNot(BeEmpty())
			return allow
		}
		allow, allowSecrets := blind("configmaps"), blind("secrets")
		hub.Delete(ctx, credentials)
		hub.Delete(ctx, sources...)
		allowSecrets()
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(credentials, "Held", "not pruned", "other sources"))

		allow()
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SourcesVanished", append(sources, credentials)...))
		Expect(deletes()).To(BeEmpty())
	})

	It("prunes nothing until the target has listed the copies of every kind", func(ctx SpecContext) {
		hub.Stop(ctx)
		hub.Delete(ctx, append(sources, credentials)...)
		release := eu.Gate.Block(lab.Verb("list"), lab.Resource("configmaps"))
		hub.Start(ctx)
		Eventually(func() []lab.Request { return eu.Gate.Requests(lab.Watches, lab.Resource("secrets")) }).ShouldNot(BeEmpty())
		Consistently(deletes).Should(BeEmpty())

		release()
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SourcesVanished", append(sources, credentials)...))
	})

	It("that lacks a SyncSet holds its copies until it is back", func(ctx SpecContext) {
		hub.Stop(ctx)
		hub.Unset(ctx, set, "metadata.finalizers")
		hub.Delete(ctx, set)
		hub.Start(ctx)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SyncSetMissing", append(sources, credentials)...))

		hub.Sync(ctx, set, credentials)
		Expect(deletes()).To(BeEmpty())
	})

	It("is not what it looks like when most sources are deleted while we watch", func(ctx SpecContext) {
		hub.Delete(ctx, sources...)

		Eventually(eu.Names(ConfigMaps)).Should(BeEmpty())
	})
})
