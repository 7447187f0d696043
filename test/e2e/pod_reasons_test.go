package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("The message of an unhealthy workload", Ordered, ContinueOnFailure, func() {
	pods, statefulSets := Kind{APIVersion: "v1", Kind: "Pod"}, Kind{APIVersion: "apps/v1", Kind: "StatefulSet"}
	var web *Object
	BeforeAll(func(ctx SpecContext) { hub = StartHub(ctx, eu) })
	BeforeEach(func() {
		ns = newNamespace()
		web = Deployment("web", 1).With(Image, lab.BrokenImage)
	})
	lists := func() ([]lab.Request, error) { return eu.Requests(lab.Resource("pods"), lab.In(ns))(), nil }

	It("follows its worst Pod, though its own status stays, and costs nothing once it is healthy", func(ctx SpecContext) {
		hub.Apply(ctx, SyncSet(Unique("app"), Deployments), web)
		Eventually(hub.Object(web)).Should(HaveHealth("Progressing", "Pod web-", "ImagePullBackOff"))
		pod, copied := must(eu.Objects(pods)())[0], eu.Get(ctx, web)
		wait := func(reason, message string) {
			eu.As("kubelet").Set(ctx, pod, "status.containerStatuses[0].state.waiting", map[string]string{"reason": reason, "message": message})
		}

		By("not changing with each attempt, or with a restart")
		before := hub.Get(ctx, web)
		wait("ErrImagePull", "not found")
		hub.Restart(ctx)
		eu.Gate.Reset()
		Eventually(lists).Should(HaveLen(2))
		Expect(hub.Get(ctx, web)).To(BeUntouchedSince(before))

		wait("CreateContainerConfigError", `secret "login" not found`)
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Progressing", "CreateContainerConfigError", `secret "login" not found`))
		Expect(eu.Get(ctx, web)).To(BeUntouchedSince(copied))

		hub.Set(ctx, web, Image, "app:1")
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
		eu.Gate.Reset()
		Consistently(lists, "3s").Should(BeEmpty())
		Expect(eu.Gate.Watching(lab.Resource("pods"))).To(BeEmpty())
	})

	It("has the reason for a StatefulSet, a Job and a Pod", func(ctx SpecContext) {
		db := statefulSets.New("db").With("spec", web.At("spec"))
		job, bare := Job("run", lab.BrokenImage), pods.New("bare").With("spec", web.At("spec.template.spec"))
		eu.Apply(ctx, ServiceAccounts.New("default"))

		hub.Apply(ctx, SyncSet(Unique("app"), statefulSets, Jobs, pods), db, job, bare)

		Eventually(hub.Object(db)).Should(HaveHealth("Progressing", "Pod db-0: ImagePullBackOff"))
		Eventually(hub.Object(job)).Should(HaveHealth("Failed", "container app exited with 1"))
		Eventually(hub.Object(bare)).Should(HaveCondition("syncset.dev/Healthy", "False", "ImagePullBackOff"))
	})

	It("does without where Pods may not be listed", func(ctx SpecContext) {
		DeferCleanup(eu.Gate.Deny(lab.Resource("pods"), lab.In(ns)))

		hub.Apply(ctx, SyncSet(Unique("app"), Deployments), web)

		Eventually(lists).Should(HaveLen(1))
		Consistently(lists, "3s").Should(HaveLen(1))
		Expect(hub.Get(ctx, web)).To(SatisfyAll(HaveHealth("Progressing"), Not(mention("pods"))))
		hub.Set(ctx, web, Image, "app:1")
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
	})

	It("gives a tenant the reason alone", func(ctx SpecContext) {
		alice, export := NewTenants(ctx, "alice")[0], Unique("workloads")
		hub.Apply(ctx, TenantSet(Unique("app"), export, Deployments).With("spec.resources[0].dependencies", false))
		alice.Bind(ctx, hub.API, export, "events")
		alice.Apply(ctx, web)
		Eventually(alice.Object(web)).Should(HaveHealth("Progressing", "ImagePullBackOff"))
		pod := must(eu.list(ctx, alice.CopyOf(pods.New("")), ""))[0]

		eu.As("scheduler").Set(ctx, pod, "status", pod.With("status.containerStatuses", nil).With("status.conditions",
			YAML(`[{type: PodScheduled, status: "False", reason: Unschedulable, message: node rack-7 is full}]`)).At("status"))

		Eventually(alice.Object(web)).Should(SatisfyAll(HaveHealth("Progressing", "Unschedulable"), Not(mention("rack-7"))))
		Eventually(hub.Objects(SyncViews)).Should(mention("rack-7"))
	})
})
