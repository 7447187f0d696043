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

var _ = Describe("The samples", func() {
	It("run the shop on two clusters", func(ctx SpecContext) {
		hub = StartHub(ctx)
		hub.Apply(ctx, KubeconfigSecret("eu", eu.Kubeconfig()), KubeconfigSecret("us", us.Kubeconfig()))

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
})
