package e2e

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = workloads.Describe("a workload that leaves its replicas out", func() {
	It("is listed as on a cluster, and still leaves them to the target", func(ctx SpecContext) {
		statefulSets := Kind{APIVersion: "apps/v1", Kind: "StatefulSet"}
		web := Deployment("web", 1).Without("spec.replicas")
		db := statefulSets.New("db").With("spec", Deployment("db", 1).Without("spec.replicas").At("spec"))
		hub.Apply(ctx, SyncSet(Unique("app"), Deployments, statefulSets), web, db)
		file := filepath.Join(tempDir(), "created.json")
		Expect(os.WriteFile(file, must(Deployment("created", 1).Without("spec.replicas").MarshalJSON()), 0o600)).To(Succeed())
		must(hub.Kubectl().Run(ctx, "create", "--validate=false", "-f", file))

		for _, source := range []*Object{web, db, Deployments.New("created")} {
			Eventually(hub.Object(source)).Should(HaveHealth("Healthy"))
			eu.As("kube-controller-manager").Set(ctx, source, "spec.replicas", 2)
			Eventually(hub.Object(source)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.readyReplicas", 2)))
			Expect(hub.Kubectl().Run(ctx, "-n", ns, "get", source.GetKind(), source.GetName())).To(ContainSubstring("2/1"))
			Expect(eu.Get(ctx, source)).To(HaveValueAt("spec.replicas", 2))
		}
	})
})
