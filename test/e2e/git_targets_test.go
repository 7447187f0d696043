package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Two targets in one repository", Ordered, ContinueOnFailure, func() {
	var settings *Object

	BeforeAll(func(ctx SpecContext) { hub = StartHub(ctx, eu, us) })
	withRepo()
	BeforeEach(func() {
		ns = newNamespace()
		settings = ConfigMap("settings", "color", "blue")
	})

	review := func(ctx SpecContext, fields string) {
		GinkgoHelper()
		for _, target := range []*API{eu, us} {
			hub.UseGit(ctx, target, repo.Password, fields)
			Eventually(hub.Object(SyncTarget(target.Name()))).Should(BeGitReady())
		}
	}

	It("are reviewed apart, and share one clone", func(ctx SpecContext) {
		review(ctx, `mode: Review`)
		hub.Apply(ctx, SyncSet(Unique("app"), ConfigMaps), settings)
		Eventually(repo.Changes("syncset/us")).Should(ConsistOf("A " + FileOf("us", settings)))
		Eventually(repo.Changes("syncset/eu")).Should(ConsistOf("A " + FileOf("eu", settings)))
		packs, waiting := repo.Counts().Packs, must(repo.Tip("syncset/us")())

		repo.Approve(ctx, "syncset/eu", 1)
		Eventually(eu.Object(settings)).Should(Exist())
		Expect(us.Object(settings)()).NotTo(Exist())
		repo.AwaitPolls(ctx)
		Expect(repo.Counts().Packs).To(Equal(packs + 1))
		Expect(repo.Tip("syncset/us")()).To(Equal(waiting), "a push would dismiss its approvals")

		repo.Approve(ctx, "syncset/us", 1)
		Eventually(us.Object(settings)).Should(Exist())
	})

	It("are reviewed together on a branch with a fixed name", func(ctx SpecContext) {
		review(ctx, `proposalBranch: release`)
		hub.Apply(ctx, SyncSet(Unique("app"), ConfigMaps), settings)
		repo.Approve(ctx, "release", 2)

		Eventually(eu.Object(settings)).Should(Exist())
		Eventually(us.Object(settings)).Should(Exist())
		Eventually(repo.Branches()).Should(ConsistOf(approved))
	})

	It("are reviewed by SyncSet on branches that name it", func(ctx SpecContext) {
		review(ctx, `proposalBranch: "review/{syncset}"`)
		login := Secret("login", "password", "s3cret")
		hub.Apply(ctx, SyncSet("settings", ConfigMaps), SyncSet("logins", Secrets), settings, login)
		Eventually(repo.Changes("review/settings")).Should(HaveLen(2))
		repo.Approve(ctx, "review/logins", 2)

		Eventually(us.Object(login)).Should(Exist())
		Eventually(repo.Branches()).Should(ConsistOf(approved, "review/settings"))
		Eventually(hub.Object(Inventory("us"))).Should(HaveProblem(settings, "Held", "merge branch review/settings"))
		Expect(us.Object(settings)()).NotTo(Exist())
	})

	It("may not overlap, or leave the repository", func(ctx SpecContext) {
		hub.UseGit(ctx, eu, repo.Password, `{mode: Mirror, path: clusters}`)
		for _, path := range []string{"clusters", "clusters/us", "./Clusters/", "."} {
			hub.UseGit(ctx, us, repo.Password, `{mode: Mirror, path: "`+path+`"}`)
			Eventually(hub.Object(SyncTarget("us"))).Should(BeGitUnready("PathOverlap", "eu"))
		}
		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps), settings)
		Eventually(repo.Files(approved)).Should(ConsistOf(FileOf("clusters", settings)))

		for _, path := range []string{"../us", "/us", "us/../.."} {
			target := SyncTarget("us").With("spec.git", map[string]string{"url": repo.Password.URL, "path": path})
			Expect(hub.TryApply(ctx, target)).To(MatchError(ContainSubstring("leaves the repository")))
		}

		hub.Set(ctx, SyncTarget("us"), "spec.git.path", "clusters-us")
		Eventually(repo.Files(approved)).Should(ConsistOf(FileOf("clusters", settings), FileOf("clusters-us", settings)))
	})

	It("leave without a review, and take the values of their Secrets along", func(ctx SpecContext) {
		review(ctx, `proposalBranch: release`)
		login := Secret("login", "password", "s3cret")
		hub.Apply(ctx, SyncSet(Unique("app"), Secrets), login)
		repo.Approve(ctx, "release", 2)
		Eventually(us.Object(login)).Should(Exist())
		values := ContainElement(HaveLabel("vault.syncset.dev/target", "us"))
		Expect(hub.list(ctx, GitSecret(repo.Password), "")).To(values)

		hub.Set(ctx, SyncTarget("us"), "spec.deletionPolicy", "Delete")
		hub.Delete(ctx, SyncTarget("us"))
		Eventually(hub.Object(SyncTarget("us"))).ShouldNot(Exist())
		Expect(us.Object(login)()).NotTo(Exist())
		Expect(hub.list(ctx, GitSecret(repo.Password), "")).NotTo(values)
		Expect(repo.Files(approved)()).To(HaveLen(2))
		Expect(repo.Output("log", "-1", "--format=%s", "syncset/us")()).To(Equal("us: the target was removed"))
	})
})
