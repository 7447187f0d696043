package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = workloads.Describe("a status that a controller on the hub writes", func() {
	var gadget *Object
	define := func(ctx SpecContext) *Object {
		gadgets := CustomKind("Gadget")
		eu.Define(ctx, gadgets)
		hub.Define(ctx, gadgets)
		gadget = gadgets.New("db").With("spec.size", 1)
		return SyncSet(Unique("app"), gadgets)
	}
	report := func(ctx SpecContext, status string) {
		GinkgoHelper()
		Eventually(eu.Object(gadget)).Should(Exist())
		eu.As("operator").Set(ctx, gadget, "status", YAML(status))
	}

	It("gains only our conditions, whatever that controller is called", func(ctx SpecContext) {
		web := Deployment("web", 2)
		hub.Sync(ctx, SyncSet(Unique("app"), Deployments), web)
		Eventually(hub.Object(web)).Should(HaveValueAt("status.readyReplicas", 2))

		hub.As("k3s").Set(ctx, web, "status.readyReplicas", 1)
		hub.Set(ctx, web, Image, lab.BrokenImage)

		Eventually(hub.Object(web)).Should(HaveHealth("Progressing"))
		Consistently(hub.Object(web)).Should(SatisfyAll(HaveValueAt("status.readyReplicas", 1), HaveValueAt("status.replicas", 2)))
	})

	It("keeps its condition in a list that has one manager for all, also after a restart", func(ctx SpecContext) {
		set := define(ctx)
		hub.Apply(ctx, gadget)
		hub.As("operator").Set(ctx, gadget, "status", YAML(`conditions: [{type: Ready, status: "Unknown", reason: OnTheHub}]`))
		hub.Apply(ctx, set)

		report(ctx, `conditions: [{type: Ready, status: "True"}]`)
		Eventually(hub.Object(gadget)).Should(HaveHealth("Healthy"))
		hub.Restart(ctx)
		report(ctx, `conditions: [{type: Ready, status: "False", reason: DiskFull}]`)

		Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveHealth("Degraded"), HaveCondition("Ready", "Unknown")))
	})

	It("is left alone once that controller keeps removing our conditions", func(ctx SpecContext) {
		hub.Apply(ctx, define(ctx), gadget)
		report(ctx, `conditions: [{type: Ready, status: "True"}]`)

		for range 3 {
			Eventually(hub.Object(gadget)).Should(HaveHealth("Healthy"))
			hub.As("operator").Set(ctx, gadget, "status", YAML(`note: mine`))
		}

		Eventually(hub.Events(gadget)).Should(HaveWarning("StatusContested"))
		Consistently(hub.Object(gadget)).Should(HaveValueAt("status", YAML(`note: mine`)))
	})
})
