package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A plain Kubernetes hub", func() {
	BeforeEach(func(ctx SpecContext) { hub = NewPlainHub(ctx) })

	It("syncs, reports and prunes", func(ctx SpecContext) {
		hub.Start(ctx)
		hub.Register(ctx, eu)
		web := Deployment("web", 2)
		service := Services.New("web").With("spec", YAML(`{selector: {app: web}, ports: [{port: 80}]}`))

		hub.Sync(ctx, SyncSet("app", Deployments, Services), web, service)

		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.readyReplicas", 2)))
		Expect(eu.Get(ctx, service)).To(SatisfyAll(
			BeCopyOf(hub),
			Not(HaveValueAt("spec.clusterIP", hub.Get(ctx, service).At("spec.clusterIP"))),
		))

		hub.Delete(ctx, web)
		Eventually(eu.Object(web)).ShouldNot(Exist())
	})

	It("is known by the UID of kube-system unless --hub-id says otherwise", func(ctx SpecContext) {
		hub.Controller.Args = nil
		hub.ID = string(hub.Get(ctx, Namespaces.New("kube-system")).GetUID())
		hub.Start(ctx)
		hub.Register(ctx, eu)
		settings := ConfigMap("settings")

		hub.Apply(ctx, SyncSet("app", ConfigMaps), settings)

		Eventually(eu.Object(settings)).Should(BeCopyOf(hub))
	})
})
