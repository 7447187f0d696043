package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Drift", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		hub.Apply(ctx, SyncSet("app", ConfigMaps, Deployments))
	})

	It("undoes scaling, and says who scaled", func(ctx SpecContext) {
		web := Deployment("web", 2)
		hub.Apply(ctx, web)
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))

		must(eu.Kubectl().Run(ctx, "scale", "-n", ns, "deployment/web", "--replicas=3"))

		Eventually(eu.Object(web)).Should(HaveValueAt("spec.replicas", 2))
		Eventually(hub.Events(web)).Should(HaveEvent("DriftRepaired", "kubectl", "spec.replicas"))
	})

	It("undoes an edit, and says who changed what", func(ctx SpecContext) {
		edited := ConfigMap("edited", "color", "blue")
		hub.Apply(ctx, edited)
		Eventually(eu.Object(edited)).Should(Exist())

		eu.As("alice").Set(ctx, edited, "data.color", "red")

		Eventually(eu.Object(edited)).Should(HaveValueAt("data.color", "blue"))
		Eventually(hub.Events(edited)).Should(HaveEvent("DriftRepaired", "alice", "data.color"))
	})

	It("restores a key that was removed", func(ctx SpecContext) {
		trimmed := ConfigMap("trimmed", "color", "blue", "size", "large")
		hub.Apply(ctx, trimmed)
		Eventually(eu.Object(trimmed)).Should(Exist())

		eu.Unset(ctx, trimmed, "data.size")

		Eventually(eu.Object(trimmed)).Should(HaveValueAt("data.size", "large"))
		Eventually(hub.Events(trimmed)).Should(HaveEvent("DriftRepaired", "data.size"))
	})

	It("labels a copy again that was unlabelled", func(ctx SpecContext) {
		unlabelled := ConfigMap("unlabelled", "color", "blue")
		hub.Apply(ctx, unlabelled)
		before := eu.Get(ctx, unlabelled)

		eu.Unset(ctx, unlabelled, "metadata.labels")

		Eventually(eu.Object(unlabelled)).Should(SatisfyAll(BeCopyOf(hub), BeSameAs(before)))
		Eventually(hub.Events(unlabelled)).Should(HaveEvent("DriftRepaired"))
	})

	It("brings back a copy that was deleted", func(ctx SpecContext) {
		deleted := ConfigMap("deleted", "color", "blue")
		hub.Apply(ctx, deleted)
		before := eu.Get(ctx, deleted)

		eu.Delete(ctx, deleted)

		Eventually(eu.Object(deleted)).Should(SatisfyAll(HaveValueAt("data.color", "blue"), Not(BeSameAs(before))))
		Eventually(hub.Events(deleted)).Should(HaveEvent("DriftRepaired"))
	})

	It("undoes an edit that was made while the controller was down", func(ctx SpecContext) {
		unwatched := ConfigMap("unwatched", "color", "blue")
		hub.Apply(ctx, unwatched)
		Eventually(eu.Object(unwatched)).Should(Exist())

		hub.Stop(ctx)
		eu.As("alice").Set(ctx, unwatched, "data.color", "red")
		hub.Start(ctx)

		Eventually(eu.Object(unwatched)).Should(HaveValueAt("data.color", "blue"))
	})
})
