package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = mirroring.Describe("git gets no value from outside a Secret's data:", func() {
	const inForms = "(?i)hunter|aHVudGVy"
	var set, db *Object

	withRepo()
	BeforeEach(func() { set, db = SyncSet(Unique("app"), Secrets), Secret("db", "password", "hunter2") })

	copying := func(path string) any {
		return YAML(`[{labels: {tier: web}, patches: [{patch: '[{"op": "copy", "from": "/data/password", "path": "` + path + `"}]'}]}]`)
	}
	expectNoValue := func(ctx SpecContext) {
		GinkgoHelper()
		repo.AwaitPolls(ctx)
		told := must(repo.Output("cat-file", "--batch-all-objects", "--batch")()) + hub.Get(ctx, Inventory("eu")).GomegaString()
		Expect(told).NotTo(MatchRegexp(inForms))
	}

	DescribeTable("a Secret that is sent as another kind is held once git is turned on, and its copy stays", func(ctx SpecContext, mode string) {
		copied := ConfigMap("db")
		hub.Apply(ctx, db, set.With("spec.resources[0].as", ConfigMaps).With("spec.transforms", YAML(`[{set: [{path: /type, value: "null"}]}]`)))
		Eventually(eu.Object(copied)).Should(Exist())
		before := eu.Get(ctx, copied)

		hub.UseGit(ctx, eu, repo.Password, "mode: "+mode)

		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeGitReady(), HaveProblem(copied, "Held", "plain text", "remove as")))
		expectNoValue(ctx)
		Expect(eu.Object(copied)()).To(BeUntouchedSince(before))
	}, Entry("under Mirror", "Mirror"), Entry("under Review", "Review"))

	It("a mirror's file that has one already is neither changed nor removed", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.transforms", YAML(`[{set: [{path: /metadata/annotations/note, value: "'aHVudGVyMg=='"}]}]`)), db)
		hub.UseGit(ctx, eu, repo.Password, "mode: Mirror")
		Eventually(repo.Files(approved)).Should(ContainElement(FileOf("eu", db)))
		before, tip := eu.Get(ctx, db), must(repo.Tip(approved)())

		hub.Stop(ctx)
		hub.Set(ctx, set, "spec.transforms", copying("/metadata/annotations/note"))
		hub.Start(ctx)

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(db, "Held", "plain text"))
		repo.AwaitPolls(ctx)
		Expect(repo.Tip(approved)()).To(Equal(tip))
		Expect(eu.Object(db)()).To(BeUntouchedSince(before))
	})

	It("a transform may copy one within data, and is held while it copies one out", func(ctx SpecContext) {
		syncReviewed(ctx, set.With("spec.transforms", copying("/data/again")), db)
		before, tip := eu.Get(ctx, db), must(repo.Tip(approved)())
		Expect(before).To(HaveValueAt("data.again", []byte("hunter2")))

		hub.Set(ctx, set, "spec.transforms", copying("/metadata/annotations/note"))

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(db, "Held", "plain text", "/metadata/annotations/note"))
		expectNoValue(ctx)
		Expect(repo.Branches()()).To(ConsistOf(approved))
		Expect(repo.Tip(approved)()).To(Equal(tip))
		Expect(eu.Object(db)()).To(BeUntouchedSince(before))
		Expect(runDiff(ctx, hub.CLI(), []*Object{db})).To(exitWith(2, "plain text", "/metadata/annotations/note"))

		hub.Set(ctx, set, "spec.transforms", copying("/data/again"))
		Eventually(hub.Object(Inventory("eu"))).Should(BeReady())
	})
})
