package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Transforms", func() {
	BeforeEach(func(ctx SpecContext) { hub = StartHub(ctx, eu, us) })

	It("change images, fields and labels for the targets and objects that they match", func(ctx SpecContext) {
		set := SyncSet("app", ConfigMaps, Deployments).With("spec.transforms", YAML(`
			- targetSelector: {matchLabels: {region: eu}}
			  match: {kind: Deployment}
			  images: [{name: app, newName: eu.example.com/app, newTag: "2"}]
			  labels: {region: eu}
			  patches:
			  - patch: |
			      apiVersion: apps/v1
			      kind: Deployment
			      metadata: {name: web}
			      spec: {template: {spec: {containers: [{name: app, env: [{name: REGION, value: eu}]}]}}}
			- patches:
			  - target: {kind: ConfigMap}
			    patch: '[{"op": "replace", "path": "/data/color", "value": "red"}]'
			- targetSelector: {matchLabels: {region: us}}
			  patches:
			  - target: {kind: ConfigMap}
			    patch: '[{"op": "copy", "from": "/data/color", "path": "/data/border"}]'`))
		web, settings := Deployment("web", 1), ConfigMap("settings", "color", "blue")

		hub.Apply(ctx, set, web, settings)

		Eventually(eu.Object(web)).Should(SatisfyAll(
			HaveValueAt(Image, "eu.example.com/app:2"),
			HaveValueAt("spec.template.spec.containers[0].env", YAML(`[{name: REGION, value: eu}]`)),
			HaveLabel("region", "eu"),
			HaveValueAt("spec.selector.matchLabels", YAML(`{app: web}`)),
		))
		Eventually(us.Object(web)).Should(SatisfyAll(HaveValueAt(Image, "app:1"), HaveNothingAt("metadata.labels.region")))
		Eventually(eu.Object(settings)).Should(SatisfyAll(HaveValueAt("data", YAML(`{color: red}`)), HaveNothingAt("metadata.labels.region")))
		Eventually(us.Object(settings)).Should(HaveValueAt("data", YAML(`{color: red, border: red}`)))
		Expect(hub.Get(ctx, web)).To(HaveValueAt(Image, "app:1"))

		hub.Unset(ctx, set, "spec.transforms")

		Eventually(eu.Object(web)).Should(SatisfyAll(HaveValueAt(Image, "app:1"), HaveNothingAt("spec.template.spec.containers[0].env")))
		Eventually(us.Object(settings)).Should(HaveValueAt("data", YAML(`{color: blue}`)))
	})

	It("move objects and a binding's subjects to another namespace, and prune what they leave", func(ctx SpecContext) {
		set, settings := SyncSet("app", ConfigMaps, RoleBindings), ConfigMap("settings")
		binding := RoleBindings.New("robot").
			With("roleRef", YAML(`{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}`)).
			With("subjects", YAML(`[{kind: ServiceAccount, name: robot, namespace: $ns}]`))
		hub.Sync(ctx, set, settings, binding)
		before := us.Get(ctx, settings)

		hub.Set(ctx, set, "spec.transforms", YAML(`[{targetSelector: {matchLabels: {region: eu}}, namespace: $ns-eu}]`))

		Eventually(eu.Object(settings.In(ns + "-eu"))).Should(Exist())
		Eventually(eu.Object(binding.In(ns + "-eu"))).Should(HaveValueAt("subjects[0].namespace", ns+"-eu"))
		Eventually(eu.Object(settings)).ShouldNot(Exist())
		Expect(us.Get(ctx, settings)).To(BeUntouchedSince(before))
	})
})
