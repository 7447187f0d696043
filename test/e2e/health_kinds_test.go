package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("The built-in judgement", Ordered, ContinueOnFailure, func() {
	staged := func(kinds ...Kind) *Object {
		return SyncSet(Unique("app"), kinds...).
			With("spec.placements", []any{Placement("canary", "eu"), Placement("rest", "us")}).With("spec.placements[1].after", "canary")
	}

	withFleet()

	It("holds the next placement for a custom resource that is broken without saying Ready", func(ctx SpecContext) {
		gates := CustomKind("Gate")
		gate := gates.New("front").With("spec.port", 80)
		for _, api := range []*API{hub.API, eu, us} {
			api.Define(ctx, gates)
		}
		hub.Apply(ctx, staged(gates), gate)
		Eventually(eu.Object(gate)).Should(Exist())

		for _, step := range [][3]string{
			{`{conditions: [{type: Programmed, status: "False", reason: NoResources}]}`, "Degraded", "Programmed is False"},
			{`{phase: Failed, conditions: []}`, "Failed", "status.phase is Failed"},
			{`{phase: Running, observedGeneration: "0"}`, "Progressing", "has not seen"},
			{`{observedGeneration: "1", conditions: [{type: Degraded, status: "True"}]}`, "Degraded", "Degraded is True"},
		} {
			eu.Set(ctx, gate, "status", YAML(step[0]))
			Eventually(hub.Object(gate)).Should(HaveHealthOn(eu, step[1], step[2]))
			Eventually(hub.Object(Inventory("us"))).Should(HaveProblem(gate, "Held", "front is "+step[1]+" on eu"))
		}
		Expect(us.Object(gate)()).NotTo(Exist())

		eu.Set(ctx, gate, "status.conditions", YAML(`[{type: Degraded, status: "False"}]`))
		Eventually(us.Object(gate)).Should(Exist())
	})

	It("says that a Deployment is paused, and waits only if a change does", func(ctx SpecContext) {
		web := Deployment("web", 1)
		hub.Sync(ctx, SyncSet(Unique("app"), Deployments).With("spec.placements", []any{Placement("eu", "eu")}), web)

		hub.Set(ctx, web, "spec.paused", true)
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Healthy", "paused"))

		hub.Set(ctx, web, Image, "app:2")
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Progressing", "paused", "Updated: 0/1"))
	})

	It("lists workloads that have lost their Pods, also after a restart, but none that is scaling up", func(ctx SpecContext) {
		web, db, slow := Deployment("web", 3), statefulSet("db"), Deployment("slow", 0).With("spec.minReadySeconds", 500)
		set := SyncSet(Unique("app"), Deployments, statefulSets).With("spec.placements", []any{Placement("eu", "eu")})
		hub.Sync(ctx, set, web, db, slow)

		By("scaling up, with Pods that take long to become available")
		hub.Set(ctx, slow, "spec.replicas", 3)
		Eventually(hub.Object(slow)).Should(SatisfyAll(HaveValueAt("status.readyReplicas", 3), HaveHealth("Progressing", "Available: 0/3")))

		By("losing Pods")
		setPodsReady(ctx, eu, "False")
		lost := SatisfyAll(HaveProblem(web, "Degraded", "Available: 0/3"), HaveProblem(db, "Degraded", "Available: 0/1"))
		Eventually(hub.Object(Inventory("eu"))).Should(lost)
		Expect(ExitsWith(3, Launch(hub.CLI(), "status"))).To(SatisfyAll(ContainSubstring(ns+"/web"), ContainSubstring("Available: 0/3")))

		hub.Restart(ctx)
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(lost, HaveProblem(slow, "Degraded")))

		setPodsReady(ctx, eu, "True")
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
		Eventually(hub.Object(db)).Should(HaveHealth("Healthy"))
	})

	Describe("of a claim", func() {
		classes := Kind{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass", ClusterScoped: true}
		claimOfMode := func(ctx context.Context, name, mode string) *Object {
			class := classes.New(Unique(name)).With("provisioner", "kubernetes.io/no-provisioner").With("volumeBindingMode", mode)
			eu.Apply(ctx, class)
			return Claim(name).With("spec.storageClassName", class.GetName())
		}

		It("lets the next placement go on until a Pod wants it", func(ctx SpecContext) {
			claim := claimOfMode(ctx, "data", "WaitForFirstConsumer")
			web := Deployment("web", 0).With("spec.template.spec.volumes", YAML(`[{name: data, persistentVolumeClaim: {claimName: data}}]`))
			hub.Apply(ctx, staged(Claims, Deployments), claim, web)
			Eventually(hub.Object(claim)).Should(HaveHealthOn(eu, "Healthy", "first consumer"))
			Eventually(us.Object(claim)).Should(Exist())

			hub.Set(ctx, web, "spec.replicas", 1)
			Eventually(hub.Object(claim)).Should(HaveHealthOn(eu, "Progressing", "A Pod wants it"))
		})

		It("goes by the selected node where Pods cannot be listed, and waits where the class does not say so or cannot be read", func(ctx SpecContext) {
			lazy, eager := claimOfMode(ctx, "lazy", "WaitForFirstConsumer"), claimOfMode(ctx, "eager", "Immediate")
			hidden := claimOfMode(ctx, "hidden", "WaitForFirstConsumer")
			eu.Gate.Deny(lab.Resource("pods"))
			eu.Gate.Deny(lab.Resource("storageclasses"), lab.Named(Unique("hidden")))
			hub.Apply(ctx, staged(Claims), lazy, eager, hidden)
			Eventually(hub.Object(lazy)).Should(HaveHealthOn(eu, "Healthy", "first consumer"))
			Eventually(hub.Object(eager)).Should(HaveHealthOn(eu, "Progressing", "not Bound"))
			Eventually(hub.Object(hidden)).Should(HaveHealthOn(eu, "Progressing", "grant get on storageclasses"))

			eu.As("kube-scheduler").Set(ctx, lazy, "metadata.annotations[volume.kubernetes.io/selected-node]", "node-1")
			Eventually(hub.Object(lazy)).Should(HaveHealthOn(eu, "Progressing", "not Bound"))
		})
	})
})

// setPodsReady does what a kubelet does when the probes of all Pods in the namespace change.
func setPodsReady(ctx context.Context, api *API, status string) {
	GinkgoHelper()
	for _, pod := range must(api.Objects(Kind{APIVersion: "v1", Kind: "Pod"})()) {
		api.As("kubelet").Set(ctx, pod, "status.conditions", []any{map[string]any{"type": "Ready", "status": status, "lastTransitionTime": pod.GetCreationTimestamp()}})
	}
}
