package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("On a hub that validates a status,", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		hub = NewPlainHub(ctx)
		hub.Start(ctx)
		hub.Register(ctx, eu, us)
	})
	BeforeEach(func() { ns = newNamespace() })
	on := func(set *Object, targets ...string) *Object {
		return set.With("spec.placements", []any{Placement("some", targets...)})
	}
	neverRefused := func(source *Object) {
		GinkgoHelper()
		Expect(hub.Events(source)()).NotTo(HaveWarning("StatusRefused"))
	}

	It("a Job that fails on one target and runs on another is Failed", func(ctx SpecContext) {
		job := Job("run", lab.BrokenImage)
		hub.Apply(ctx, SyncSet(Unique("app"), Jobs).With("spec.transforms", YAML(`
			- targetSelector: {matchLabels: {region: us}}
			  set: [{path: /spec/managedBy, value: "'example.com/runner'"}]`)), job)
		Eventually(us.Object(job)).Should(Exist())
		Eventually(hub.Object(job)).Should(HaveHealthOn(eu, "Failed"))

		us.As("runner").Set(ctx, job, "status", YAML(`{active: 1, ready: 1, startTime: "2020-01-01T00:00:00Z"}`))

		Eventually(hub.Object(job)).Should(SatisfyAll(
			HaveHealth("Failed"), HaveHealthOn(us, "Progressing", "Active: 1"), HaveCondition("Failed", "True"), HaveValueAt("status.failed", 1),
		))
		neverRefused(job)
	})

	It("a finished Job and a StatefulSet gain a target", func(ctx SpecContext) {
		statefulSets := Kind{APIVersion: "apps/v1", Kind: "StatefulSet"}
		set, job, db := SyncSet(Unique("app"), Jobs, statefulSets), Job("run", "app:1"), statefulSets.New("db").With("spec", Deployment("db", 1).At("spec"))
		hub.Apply(ctx, on(set, "eu"), job, db)
		Eventually(hub.Object(job)).Should(HaveCondition("Complete", "True"))
		Eventually(hub.Object(db)).Should(HaveHealth("Healthy"))

		hub.Apply(ctx, on(set, "eu", "us"))

		Eventually(hub.Object(job)).Should(SatisfyAll(HaveHealthOn(us, "Healthy"), HaveValueAt("status.succeeded", 2)))
		Eventually(hub.Object(db)).Should(SatisfyAll(HaveHealthOn(us, "Healthy"), HaveValueAt("status.readyReplicas", 2)))
		neverRefused(job)
		neverRefused(db)
	})

	It("the rollout of a Deployment that runs fewer replicas than it states comes to an end", func(ctx SpecContext) {
		web := Deployment("web", 5)

		hub.Apply(ctx, SyncSet(Unique("app"), Deployments).With("spec.transforms", YAML(`[{set: [{path: /spec/replicas, value: "1"}]}]`)), web)

		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
		Expect(hub.Kubectl().Run(ctx, "-n", ns, "rollout", "status", "--watch=false", "deployment/web")).To(ContainSubstring("successfully"))
		neverRefused(web)
	})

	It("a custom resource gets what its schema allows, and its health in any case", func(ctx SpecContext) {
		gadgets := CustomKind("Gadget")
		gadget := gadgets.New("db")
		eu.Define(ctx, gadgets)
		us.Define(ctx, gadgets)
		crd := gadgets.CRD().With("spec.versions[0].schema.openAPIV3Schema.properties.status", YAML(`
			type: object
			x-kubernetes-preserve-unknown-fields: true
			properties: {phase: {type: string}, replicas: {type: integer, maximum: 5}}
			x-kubernetes-validations: [{rule: "!has(self.replicas) || has(self.phase)"}]`))
		hub.Apply(ctx, crd)
		DeferCleanup(func(ctx SpecContext) { hub.Delete(ctx, crd) })
		hub.Apply(ctx, gadget, SyncSet(Unique("app"), gadgets))
		report := func(target *API, replicas int, ready string) {
			Eventually(target.Object(gadget)).Should(Exist())
			target.As("operator").Set(ctx, gadget, "status", map[string]any{
				"phase": "Running", "replicas": replicas, "conditions": YAML(`[{type: Ready, reason: DiskFull, status: "` + ready + `"}]`),
			})
		}

		report(eu, 2, "True")
		report(us, 2, "True")
		Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.replicas", 4), HaveValueAt("status.phase", "Running")))

		report(us, 5, "False")
		Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveHealth("Degraded"), HaveValueAt("status.replicas", 5)))

		report(eu, 9, "True")
		report(us, 9, "True")
		Eventually(hub.Object(gadget)).Should(HaveHealth("Healthy"))
		Eventually(hub.Events(gadget)).Should(HaveWarning("StatusRefused", "status.replicas"))
		hub.Gate.Reset()
		Consistently(hub.Requests(lab.Writes, lab.Resource("gadgets"))).Should(BeEmpty())
	})
})
