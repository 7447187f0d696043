package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = workloads.Describe("an ignored field", func() {
	var web *Object

	BeforeEach(func(ctx SpecContext) {
		web = Deployment("web", 1)
		hub.Sync(ctx, SyncSet(Unique("app"), Deployments).With("spec.resources[0].ignore", []string{"/spec/replicas"}), web)
	})

	scale := func(ctx SpecContext, replicas string) {
		GinkgoHelper()
		must(eu.Kubectl().Run(ctx, "scale", "-n", ns, "deployment/web", "--replicas="+replicas))
	}

	It("never dips while a new image arrives, even if it is scaled during the write", func(ctx SpecContext) {
		eu.Gate.Reset()
		release := eu.Gate.Block(lab.Writes, lab.In(ns))
		hub.Set(ctx, web, Image, "app:2")
		Eventually(eu.Requests(lab.Writes, lab.In(ns))).ShouldNot(BeEmpty())
		scale(ctx, "2")
		release()
		Eventually(eu.Object(web)).Should(HaveValueAt(Image, "app:2"))

		hub.Set(ctx, web, Image, "app:3")

		Eventually(eu.Object(web)).Should(SatisfyAll(HaveValueAt(Image, "app:3"), HaveValueAt("spec.replicas", 2)))
		Expect(hub.Events(web)()).To(BeEmpty())
	})

	It("does not follow the source once the copy exists", func(ctx SpecContext) {
		hub.Apply(ctx, web.With("spec.replicas", 3).Labelled("tier", "web"))

		Eventually(eu.Object(web)).Should(SatisfyAll(HaveLabel("tier", "web"), HaveValueAt("spec.replicas", 1)))
	})
})
