package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("Sources that go while the controller is down", func() {
	It("are held for each SyncSet that loses more than half of five", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		all := numbered(44)
		sources := map[string][]*Object{"small": all[:5], "tiny": all[5:9], "half": all[9:15], "large": all[15:]}
		for name, own := range sources {
			hub.Sync(ctx, SyncSet(name, ConfigMaps).With("spec.source.selector.matchLabels.set", name), labelled(own, "set", name)...)
		}

		hub.Stop(ctx)
		hub.Delete(ctx, slices.Concat(sources["small"][:3], sources["tiny"], sources["half"][:3], sources["large"][:15])...)
		Expect(runDiff(ctx, hub.CLI(), []*Object{SyncTarget("eu")})).To(exitWith(1,
			"eu: hold "+all[0].String(), "eu: prune "+all[5].String(), "eu: prune "+all[9].String(), "eu: hold "+all[15].String(),
		))
		hub.Start(ctx)

		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveHold("SourcesVanished", sources["small"][:3]...), HaveHold("SourcesVanished", sources["large"][:15]...)))
		Eventually(eu.Names(ConfigMaps)).Should(HaveLen(len(all) - 4 - 3))

		By("giving each hold a command that covers no other")
		command := "syncset prune eu --syncset small --reason SourcesVanished --confirm"
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(all[0], "Held", "`"+command+"` to delete them"))
		Expect(hub.CLI().Run(ctx, strings.Fields(command)[1:]...)).To(ContainSubstring("Confirmed: 3"))
		Eventually(eu.Object(all[0])).ShouldNot(Exist())
		Expect(eu.Object(all[15])()).To(Exist())
	})
})

var _ = Describe("A tenant of two exports that unbinds one", func() {
	It("has not deleted what went unseen in the other", func(ctx SpecContext) {
		s := startService(ctx)
		configs := TenantSet("configs", Unique("configs"), ConfigMaps)
		export, _ := configs.At("spec.source.apiExport").(string)
		hub.Apply(ctx, s.set, configs)
		alice := NewTenants(ctx, "alice")[0]
		alice.Bind(ctx, hub.API, s.export, "secrets", "events")
		alice.Bind(ctx, hub.API, export, "configmaps", "events")
		db := s.serve(ctx, alice, s.database("orders"))
		var copies []*Object
		for _, source := range numbered(5) {
			alice.Apply(ctx, source)
			copies = append(copies, eu.Get(ctx, alice.CopyOf(source)))
		}
		Eventually(hub.Object(configs)).Should(HaveValueAt("status.targets[0].healthy", 5))
		hub.Stop(ctx)
		alice.Delete(ctx, numbered(5)...)
		hub.Start(ctx)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SourcesVanished", copies...))

		alice.Delete(ctx, APIBindings.New(s.export))

		Eventually(eu.Object(db)).ShouldNot(Exist())
		Eventually(alice.Object(APIBindings.New(s.export))).ShouldNot(Exist())
		configure(ctx, configs.With("spec.drift", "Report")) // has every copy looked at again
		Consistently(eu.Requests(lab.Verb("delete"), lab.Resource("configmaps"))).Should(BeEmpty())
	})
})
