package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("What a Kubernetes hub allocates or generates", func() {
	It("stays behind, and what the user wrote travels", func(ctx SpecContext) {
		hub = NewPlainHub(ctx)
		hub.Start(ctx)
		hub.Register(ctx, eu)
		service := Services.New("web").With("spec", YAML(`{type: NodePort, ports: [{port: 80}]}`))
		headless := Services.New("peers").With("spec", YAML(`{clusterIP: None, ports: [{port: 80}]}`))
		job := Job("migrate", "app:1").With("spec.template.metadata.labels.step", "one")
		bound, pinned := Claim("bound"), Claim("pinned").With("spec.volumeName", Unique("chosen"))
		account := ServiceAccounts.New("robot")
		token := Secret("robot").With("type", "kubernetes.io/service-account-token").Annotated("kubernetes.io/service-account.name", "robot")
		hub.Apply(ctx, service, headless, job, bound, pinned, account, token)
		// This hub runs no controllers, so the spec does their part.
		controllers := hub.As("kube-controller-manager")
		controllers.Set(ctx, bound, "spec.volumeName", "hub-volume")
		controllers.Set(ctx, bound, "metadata.annotations[pv.kubernetes.io/bind-completed]", "yes")
		controllers.Set(ctx, token, "data.token", []byte("of the hub"))
		// The target's token controller deletes a token whose account has yet to arrive.
		set := SyncSet("app", Services, Jobs, Claims, ServiceAccounts)
		hub.Apply(ctx, set)
		Eventually(eu.Object(account)).Should(Exist())

		Expect(eu.Get(ctx, service)).To(SatisfyAll(
			Not(HaveValueAt("spec.clusterIP", hub.Get(ctx, service).At("spec.clusterIP"))),
			HaveValueAt("metadata.managedFields", WithTransform(asJSON, Not(ContainSubstring("nodePort")))),
		))
		Expect(eu.Get(ctx, headless)).To(HaveValueAt("spec.clusterIP", "None"))
		Expect(eu.Get(ctx, job)).To(SatisfyAll(
			HaveValueAt("spec.selector.matchLabels", ContainElement(string(eu.Get(ctx, job).GetUID()))),
			HaveValueAt("spec.template.metadata.labels.step", "one"),
		))
		Expect(eu.Get(ctx, bound)).To(SatisfyAll(
			HaveNothingAt("spec.volumeName"),
			HaveNothingAt("metadata.annotations[pv.kubernetes.io/bind-completed]"),
		))
		Expect(eu.Get(ctx, pinned)).To(HaveValueAt("spec.volumeName", Unique("chosen")))

		hub.Set(ctx, set, "spec.resources[4]", Secrets)
		Eventually(eu.Object(token)).Should(SatisfyAll(
			HaveValueAt("data.token", Not(BeEmpty())),
			Not(HaveValueAt("data.token", []byte("of the hub"))),
		))
	})
})
