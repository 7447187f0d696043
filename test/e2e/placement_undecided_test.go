package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A choice that adds no target", func() {
	It("ends the wait for it, also after an earlier placement has come short", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		cordon(ctx, eu)
		set := SyncSet("app", ConfigMaps).With("spec.placements", []any{Placement("all", "eu"), Placement("one", "eu")}).With("spec.placements[1].count", 1)

		hub.Apply(ctx, set, ConfigMap("settings"))

		Eventually(hub.Objects(SyncChoices)).Should(HaveLen(1))
		Eventually(hub.Object(set)).Should(beMisplaced("Unschedulable", "placement all: no target can take it"))
	})
})
