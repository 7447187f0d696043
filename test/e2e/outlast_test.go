package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = workloads.Describe("a copy that is no longer wanted", func() {
	It("stays while the Pods of an unfinished rollout mount it, also after a restart", func(ctx SpecContext) {
		const mounted = "spec.template.spec.containers[0].envFrom"
		first, second, web := ConfigMap("v1"), ConfigMap("v2"), Deployment("web", 1).With(mounted, YAML(`[{configMapRef: {name: v1}}]`))
		hub.Apply(ctx, SyncSet(Unique("app"), Deployments), first, second, web)
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))

		web = web.With(mounted, YAML(`[{configMapRef: {name: v2}}]`))
		hub.Apply(ctx, web.With(Image, lab.BrokenImage))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(first, "Held", "web", "rollout"))
		hub.Restart(ctx)
		Eventually(eu.Requests(lab.Verb("list"), lab.Resource("replicasets"))).ShouldNot(BeEmpty())
		Consistently(eu.Object(first)).Should(Exist())

		hub.Apply(ctx, web)
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("v2"))
	})

	It("outlasts the custom resources of its SyncSet, if it may be their operator", func(ctx SpecContext) {
		gadgets := CustomKind("Gadget")
		eu.Define(ctx, gadgets)
		hub.Define(ctx, gadgets)
		gadget, operator, account := gadgets.New("first"), Deployment("operator", 1), ServiceAccounts.New("operator")
		set := SyncSet(Unique("app"), gadgets, Deployments, ServiceAccounts, ConfigMaps)
		hub.Apply(ctx, set)
		hub.Apply(ctx, gadget, operator, account, ConfigMap("notes"))
		for _, source := range []*Object{gadget, operator, account, ConfigMap("notes")} {
			eu.Get(ctx, source)
		}
		eu.As("operator").Set(ctx, gadget, "metadata.finalizers", []string{"example.com/cleanup"})

		hub.Delete(ctx, set)

		Eventually(eu.Names(ConfigMaps)).Should(BeEmpty())
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
			HaveProblem(operator, "Progressing", "first goes first"), HaveProblem(account, "Progressing", "first goes first"),
		))
		Expect(eu.Object(operator)()).To(Exist())

		eu.Unset(ctx, gadget, "metadata.finalizers")
		Eventually(hub.Object(set)).ShouldNot(Exist())
		Expect(eu.Object(operator)()).NotTo(Exist())
	})

	It("finishes first if it is a Job whose source finished on the hub, but not if that was deleted as it ran", func(ctx SpecContext) {
		expired := Job("expired", "app:1").With("spec.parallelism", 0).With("spec.ttlSecondsAfterFinished", 600)
		cancelled := expired.Named("cancelled")
		hub.Apply(ctx, SyncSet(Unique("app"), Jobs))
		hub.Apply(ctx, expired, cancelled)
		Eventually(eu.Names(Jobs)).Should(HaveLen(2))
		Eventually(hub.Object(expired)).Should(HaveHealth("Progressing"))
		hub.Stop(ctx) // no write of the status is under way when the hub's own Job controller has its say
		allow := hub.Gate.Deny(lab.Writes, lab.Resource("jobs"))
		hub.Start(ctx)
		hub.Set(ctx, expired, "status.conditions", YAML(`[{type: Complete, status: "True"}]`))
		hub.Set(ctx, cancelled, "metadata.labels.watched", "yes")
		Eventually(eu.Object(cancelled)).Should(HaveLabel("watched", "yes"))

		hub.Delete(ctx, expired, cancelled)
		allow()

		Eventually(eu.Names(Jobs)).Should(ConsistOf("expired"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(expired, "Progressing", "once it has finished"))
		hub.Restart(ctx)
		Consistently(eu.Object(expired)).Should(Exist())

		eu.Set(ctx, expired, "spec.parallelism", 1)
		Eventually(eu.Names(Jobs)).Should(BeEmpty())
	})
})

var _ = Describe("Removing a dead target under Review", func() {
	It("deletes its Secrets' values from the hub", func(ctx SpecContext) {
		hub, repo = StartHub(ctx, eu), NewRepo(ctx)
		stored := func() (string, error) {
			return hub.Kubectl().Run(ctx, "get", "secrets", "--namespace", systemNamespace, "--selector=vault.syncset.dev/target=eu", "--output=name")
		}
		syncReviewed(ctx, SyncSet("app", Secrets), Secret("login", "password", "hunter2"))
		Expect(stored()).To(ContainSubstring("secret/"))
		eu.Link.Cut()
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeUnready("Unreachable"))

		hub.Delete(ctx, SyncTarget("eu"))

		Eventually(hub.Object(SyncTarget("eu"))).ShouldNot(Exist())
		Expect(stored()).NotTo(ContainSubstring("secret/"))
	})
})

var _ = pruning.Describe("the word syncset", func() {
	It("means SyncSets alone to kubectl, and syncset-all every kind", func(ctx SpecContext) {
		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings"))

		Expect(hub.Kubectl().Run(ctx, "get", "syncset", Unique("app"), "--output=name")).To(Equal("syncset.syncset.dev/" + Unique("app") + "\n"))
		Expect(hub.Kubectl().Run(ctx, "delete", "syncset", "--all", "--dry-run=client")).NotTo(Or(ContainSubstring("synctarget"), ContainSubstring("inventory")))
		Expect(hub.Kubectl().Run(ctx, "get", "syncset-all", "--output=name")).To(And(ContainSubstring("synctarget"), ContainSubstring("inventory")))
	})
})
