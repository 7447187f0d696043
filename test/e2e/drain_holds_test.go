package e2e

import (
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A command that takes data off a target", func() {
	const hint = "`syncset prune eu --syncset db --reason Deselected --confirm` to delete"
	var orders *Object

	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		databases := CustomKind("Database")
		orders = databases.New("orders")
		for _, api := range []*API{hub.API, eu, us} {
			api.Define(ctx, databases)
		}
		hub.Sync(ctx, SyncSet("db", databases).With("spec.placements[0].count", 1).With("spec.resources[0].health.current", "true"), orders)
		hub.Register(ctx, us)
	})

	It("as drain, stops waiting at the held copy and names the command that deletes it", func(ctx SpecContext) {
		before := eu.Get(ctx, orders)

		said := ExitsWith(1, Launch(hub.CLI(), "target", "drain", "eu"))
		Expect(said).To(ContainSubstring(hint))
		Expect(eu.Object(orders)()).To(BeSameAs(before))

		hub.Prune(ctx, strings.Fields(regexp.MustCompile("`syncset prune (.*?)` to delete").FindStringSubmatch(said)[1])...)
		Expect(ExitsWith(0, Launch(hub.CLI(), "target", "drain", "eu"))).To(ContainSubstring("target eu is drained"))
		Expect(eu.Object(orders)()).NotTo(Exist())
	})

	It("as move, says that the old copy will be held, which remove then releases", func(ctx SpecContext) {
		before := eu.Get(ctx, orders)

		Expect(hub.CLI().Run(ctx, "move", "db", "--from=eu")).To(ContainSubstring(hint))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("Deselected", orders))

		ExitsWith(0, Launch(hub.CLI(), "target", "remove", "eu"))
		Expect(eu.Object(orders)()).To(BeReleased(before))
	})
})
