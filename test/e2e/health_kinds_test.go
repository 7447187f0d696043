package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The built-in judgement", Ordered, ContinueOnFailure, func() {
	staged := func(kinds ...Kind) *Object {
		return SyncSet(Unique("app"), kinds...).
			With("spec.placements", []any{Placement("canary", "eu"), Placement("rest", "us")}).With("spec.placements[1].after", "canary")
	}

	withFleet()

	It("holds the next placement for a custom resource that is broken without saying Ready", func(ctx SpecContext) {
		gates := CustomKind("Gate")
		gate := gates.New("front").With("spec.port", 80)
		for _, api := range []*API{hub.API, eu, us} {
			api.Define(ctx, gates)
		}
		hub.Apply(ctx, staged(gates), gate)
		Eventually(eu.Object(gate)).Should(Exist())

		for _, step := range [][3]string{
			{`{conditions: [{type: Programmed, status: "False", reason: NoResources}]}`, "Degraded", "Programmed is False"},
			{`{phase: Failed, conditions: []}`, "Failed", "status.phase is Failed"},
			{`{phase: Running, observedGeneration: "0"}`, "Progressing", "has not seen"},
			{`{observedGeneration: "1", conditions: [{type: Degraded, status: "True"}]}`, "Degraded", "Degraded is True"},
		} {
			eu.Set(ctx, gate, "status", YAML(step[0]))
			Eventually(hub.Object(gate)).Should(HaveHealthOn(eu, step[1], step[2]))
			Eventually(hub.Object(Inventory("us"))).Should(HaveProblem(gate, "Held", "front is "+step[1]+" on eu"))
		}
		Expect(us.Object(gate)()).NotTo(Exist())

		eu.Set(ctx, gate, "status.conditions", YAML(`[{type: Degraded, status: "False"}]`))
		Eventually(us.Object(gate)).Should(Exist())
	})

	It("says that a Deployment is paused, and waits only if a change does", func(ctx SpecContext) {
		web := Deployment("web", 1)
		hub.Sync(ctx, SyncSet(Unique("app"), Deployments).With("spec.placements", []any{Placement("eu", "eu")}), web)

		hub.Set(ctx, web, "spec.paused", true)
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Healthy", "paused"))

		hub.Set(ctx, web, Image, "app:2")
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Progressing", "paused", "Updated: 0/1"))
	})
})
