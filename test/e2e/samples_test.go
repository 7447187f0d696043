package e2e

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// applySample applies files under samples with kubectl, and with the spec's namespace for theirs.
func applySample(ctx SpecContext, namespace string, files ...string) {
	GinkgoHelper()
	for _, file := range files {
		text := string(must(os.ReadFile(filepath.Join(must(lab.Root()), "samples", file))))
		must(hub.Kubectl().WithStdin(strings.ReplaceAll(text, namespace, ns)).Run(ctx, "apply", "--server-side", "-f", "-"))
	}
}

var _ = Describe("The samples", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		hub = StartHub(ctx)
		hub.Apply(ctx, KubeconfigSecret("eu", eu.Kubeconfig()), KubeconfigSecret("us", us.Kubeconfig()))
	})
	BeforeEach(func() { ns = newNamespace() })

	It("run the shop on two clusters", func(ctx SpecContext) {
		applySample(ctx, "shop", "shop/targets.yaml", "shop/syncset.yaml")
		hub.AwaitKinds(ctx, Deployments, Services)
		applySample(ctx, "shop", "shop/app.yaml")

		web := Deployments.New("web")
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.readyReplicas", 4)))
		Expect(hub.Kubectl().Run(ctx, "rollout", "status", "-n", ns, "deployment/web", "--timeout=1m")).To(ContainSubstring("successfully"))
		Eventually(eu.Object(ConfigMap("settings"))).Should(HaveValueAt("data.currency", "EUR"))
		Eventually(us.Object(ConfigMap("settings"))).Should(HaveValueAt("data", YAML(`{currency: USD, url: "https://us.example.com"}`)))
		Eventually(us.Object(Services.New("web"))).Should(Exist())
		Eventually(us.Object(ConfigMap("banner"))).Should(Exist())
	})

	It("stop a bad image at the canary", func(ctx SpecContext) {
		web := Deployments.New("web")
		applySample(ctx, "storefront", "canary/targets.yaml", "canary/syncset.yaml")
		hub.AwaitKinds(ctx, Deployments)
		applySample(ctx, "storefront", "canary/app.yaml")
		Eventually(us.Object(web)).Should(Exist())

		hub.Set(ctx, web, Image, "nginx:broken")
		Eventually(hub.Object(SyncSets.New(ns))).Should(BeUnready("Held", "waiting for placement canary"))
		Expect(us.Object(web)()).To(HaveValueAt(Image, "nginx:1.27"))

		hub.Set(ctx, web, Image, "nginx:1.28")
		Expect(rolloutStatus(ctx, web, "--timeout=1m")).To(ContainSubstring("successfully"))
		Expect(us.Object(web)()).To(HaveValueAt(Image, "nginx:1.28"))
	})

	It("drain a cluster", func(ctx SpecContext) {
		web := Deployments.New("web")
		applySample(ctx, "billing", "shop/targets.yaml", "drain/syncset.yaml")
		hub.AwaitKinds(ctx, Deployments)
		applySample(ctx, "billing", "drain/app.yaml")
		Eventually(holders(web)).Should(ConsistOf("eu"))

		evict := filepath.Join(must(lab.Root()), "samples", "drain", "evict.yaml")
		must(hub.Kubectl().Run(ctx, "patch", "synctarget", "eu", "--type=merge", "--patch-file="+evict))

		Eventually(holders(web)).Should(ConsistOf("us"))
		Expect(us.Object(web)()).To(HaveValueAt("status.readyReplicas", 1))
	})
})
