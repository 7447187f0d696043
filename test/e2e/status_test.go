package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("Status", func() {
	It("is promoted from one target, summed over two, and cleared with none", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		set, web := SyncSet("app", ConfigMaps, Deployments), Deployment("web", 2).Labelled("sync", "on")
		hub.Apply(ctx, set.With("spec.resources[1].selector.matchLabels.sync", "on"), web, ConfigMap("settings"))

		Eventually(hub.Object(web)).Should(SatisfyAll(
			HaveHealth("Healthy"),
			HaveHealthOn(eu, "Healthy"),
			HaveCondition("Available", "True"),
			HaveValueAt("status.readyReplicas", 2),
			HaveValueAt("status.observedGeneration", 1),
		))

		hub.Register(ctx, us)
		Eventually(hub.Object(web)).Should(SatisfyAll(
			HaveHealthOn(eu, "Healthy"),
			HaveHealthOn(us, "Healthy"),
			HaveValueAt("status.replicas", 4),
			HaveValueAt("status.readyReplicas", 4),
			HaveValueAt("status.availableReplicas", 4),
		))
		Eventually(hub.Objects(SyncViews)).Should(ContainElement(SatisfyAll(
			HaveValueAt("spec.source.name", "web"),
			HaveValueAt("status.targets[0].status.readyReplicas", 2),
			HaveValueAt("status.targets[1].status.readyReplicas", 2),
		)))

		hub.Unset(ctx, web, "metadata.labels.sync")
		Eventually(hub.Object(web)).Should(SatisfyAll(
			HaveNothingAt("status.readyReplicas"),
			LackCondition("target.syncset.dev/eu"),
			LackCondition("target.syncset.dev/us"),
		))
	})

	It("names the target that is unhealthy", func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us)
		set, web := SyncSet("app", Deployments), Deployment("web", 1)

		hub.Apply(ctx, set.With("spec.transforms", YAML(`
			- targetSelector: {matchLabels: {region: us}}
			  images: [{name: app, newTag: `+lab.BrokenImage+`}]`)), web)

		Eventually(hub.Object(web)).Should(SatisfyAll(
			HaveHealthOn(eu, "Healthy"),
			HaveHealthOn(us, "Progressing"),
			HaveCondition("syncset.dev/Healthy", "False", "us"),
			HaveValueAt("status.replicas", 2),
			HaveValueAt("status.readyReplicas", 1),
		))
		Eventually(hub.Object(set)).Should(BeUnready("Progressing"))

		hub.Apply(ctx, set)
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
	})

	It("advances observedGeneration only when every copy is current", func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us)
		web := Deployment("web", 1)
		hub.Apply(ctx, SyncSet("app", Deployments), web)
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.readyReplicas", 2)))

		release := us.Gate.Block(lab.Writes)
		hub.Set(ctx, web, "spec.replicas", 2)
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveValueAt("status.readyReplicas", 3), HaveHealthOn(us, "Progressing")))
		Expect(hub.Get(ctx, web)).To(HaveValueAt("status.observedGeneration", 1))

		release()
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.observedGeneration", 2)))
	})

	It("tells a Job that has succeeded from one that has failed", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		good, bad := Job("good", "app:1"), Job("bad", lab.BrokenImage)

		hub.Apply(ctx, SyncSet("app", Jobs), good, bad)

		Eventually(hub.Object(good)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.succeeded", 1)))
		Eventually(hub.Object(bad)).Should(SatisfyAll(HaveHealth("Failed"), HaveValueAt("status.failed", 1)))
	})

	It("waits for a custom resource's controller, and keeps the conditions of other writers", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		claims := CustomKind("Claim")
		claim := claims.New("db").With("spec.size", "small")
		eu.Define(ctx, claims)
		hub.Apply(ctx, SyncSet("app", claims), claim)
		Eventually(eu.Object(claim)).Should(Exist())
		Eventually(hub.Object(claim)).Should(HaveHealth("Progressing"))

		hub.As("auditor").Set(ctx, claim, "status.conditions[2]", YAML(`{type: Audited, status: "True"}`))
		eu.As("operator").Set(ctx, claim, "status", YAML(`
			endpoint: db.example.com
			conditions: [{type: Ready, status: "True"}]`))

		Eventually(hub.Object(claim)).Should(SatisfyAll(
			HaveHealth("Healthy"),
			HaveValueAt("status.endpoint", "db.example.com"),
			HaveCondition("Ready", "True"),
			HaveCondition("Audited", "True"),
		))
	})
})
