package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = reviewing.Describe("restartOnChange", func() {
	const digest = "spec.template.metadata.annotations[syncset.dev/config-digest]"
	var set, settings, db, web *Object

	withRepo()
	BeforeEach(func() {
		set = SyncSet(Unique("app"), Deployments).With("spec.resources[0].restartOnChange", true)
		settings, db = ConfigMap("settings", "color", "blue"), Secret("db", "password", "hunter2")
		web = Deployment("web", 1).With("spec.template.spec.containers[0].envFrom", YAML(`[{configMapRef: {name: settings, optional: true}}, {secretRef: {name: db}}]`))
	})

	It("rolls Pods once their new configuration is there, and for nothing else", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings, db, web)
		first := eu.Get(ctx, web)
		Expect(first).To(HaveValueAt(digest, HavePrefix("hmac-sha256:")))

		hub.Restart(ctx)
		hub.Apply(ctx, settings.Labelled("team", "shop"))
		Eventually(eu.Object(settings)).Should(HaveLabel("team", "shop"))
		Expect(runDiff(ctx, hub.CLI(), []*Object{set, db, web})).To(Equal(previewed{}))
		Expect(runDiff(ctx, hub.CLI(), []*Object{Secret("db", "password", "hunter3")}).Output).To(SatisfyAll(
			ContainSubstring("change Deployment"), ContainSubstring("syncset.dev/config-digest"), Not(MatchRegexp("hunter|aHVudGVy")),
		))
		allow := hub.Gate.Deny(lab.Verb("get"), lab.Named("syncset-restart-key"))
		Expect(runDiff(ctx, must(lab.NewSyncSet(tempDir(), hub.Link.Endpoint)), []*Object{web}).Output).To(SatisfyAll(
			ContainSubstring("cannot be told without Secret syncset-system/syncset-restart-key"), Not(ContainSubstring("config-digest")),
		))
		allow()
		Expect(hub.CLI().Run(ctx, "tree", "deployment/web", "-n", ns)).To(ContainSubstring("Secret " + ns + "/db"))
		Expect(eu.Get(ctx, web)).To(HaveValueAt("metadata.generation", first.GetGeneration()))

		release := eu.Gate.Block(lab.Writes, lab.Resource("secrets"))
		DeferCleanup(release)
		hub.Apply(ctx, Secret("db", "password", "hunter3"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(web, "Progressing", "what its Pods read: Secret "+ns+"/db"))
		Expect(eu.Get(ctx, web)).To(HaveValueAt(digest, first.At(digest)))
		release()
		Eventually(eu.Object(web)).ShouldNot(HaveValueAt(digest, first.At(digest)))

		second := eu.Get(ctx, web)
		hub.Delete(ctx, settings)
		Eventually(eu.Object(web)).ShouldNot(HaveValueAt(digest, second.At(digest)))
		Expect(eu.Object(settings)()).NotTo(Exist())
	})

	It("has the digest reviewed with the Secret", func(ctx SpecContext) {
		syncReviewed(ctx, set, settings, db, web)
		first := eu.Get(ctx, web)

		hub.Apply(ctx, Secret("db", "password", "hunter3"))
		Eventually(repo.Changes(proposal)).Should(ConsistOf("M "+FileOf("eu", db), "M "+FileOf("eu", web)))
		Expect(eu.Get(ctx, web)).To(HaveValueAt(digest, first.At(digest)))
		repo.Approve(ctx, proposal, 2)

		Eventually(eu.Object(web)).ShouldNot(HaveValueAt(digest, first.At(digest)))
		Expect(eu.Get(ctx, db)).To(HaveValueAt("data.password", []byte("hunter3")))

		second := eu.Get(ctx, web)
		hub.Delete(ctx, settings)
		Eventually(repo.Changes(proposal)).Should(ConsistOf("M " + FileOf("eu", web)))
		repo.Approve(ctx, proposal, 1)
		Eventually(repo.Changes(proposal)).Should(ConsistOf("D " + FileOf("eu", settings)))
		Expect(eu.Get(ctx, web)).To(HaveValueAt(digest, second.At(digest)))
		repo.Approve(ctx, proposal, 1)
		Eventually(eu.Object(web)).ShouldNot(HaveValueAt(digest, second.At(digest)))
		Expect(repo.Output("cat-file", "--batch-all-objects", "--batch")()).NotTo(MatchRegexp("hunter|aHVudGVy"))
	})
})
