package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = mirroring.Describe("a mirror", func() {
	var set, settings *Object

	withRepo()
	BeforeEach(func(ctx SpecContext) {
		set, settings = SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings", "color", "blue", "motd", "Hello,\nworld\n")
		hub.Sync(ctx, set, settings)
	})

	mirror := func(ctx SpecContext, access lab.GitAccess) {
		GinkgoHelper()
		hub.UseGit(ctx, eu, access, `mode: Mirror`)
		Eventually(repo.Files(approved)).Should(ContainElement(FileOf("eu", settings)))
	}

	It("follows additions, changes and removals in readable files, on the branch and path that it is given", func(ctx SpecContext) {
		hub.UseGit(ctx, eu, repo.File, `{mode: Mirror, branch: live, path: clusters/eu}`)
		Eventually(repo.Content("live", FileOf("clusters/eu", settings))).Should(SatisfyAll(
			ContainSubstring("apiVersion: v1\nkind: ConfigMap\nmetadata:\n"),
			ContainSubstring("data:\n  color: blue\n  motd: |\n    Hello,\n    world"),
			Not(MatchRegexp(`(?i)resourceVersion|uid|generation|creationTimestamp|managedFields|digest|kcp\.io|status`)),
		))
		Expect(repo.Content("live", "clusters/eu/"+gitMarker)()).NotTo(BeEmpty())

		banner := ConfigMap("banner")
		hub.Apply(ctx, banner)
		hub.Delete(ctx, settings)
		Eventually(repo.Files("live")).Should(ConsistOf(FileOf("clusters/eu", banner)))
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("banner"))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeGitReady(), HaveValueAt("status.git.approved", must(repo.Tip("live")()))))
		Expect(repo.Branches()()).To(ConsistOf("live"))
	})

	It("gets no commit from a restart, and sends no objects while nothing changes", func(ctx SpecContext) {
		mirror(ctx, repo.SSH)
		hub.Restart(ctx)
		repo.AwaitPolls(ctx)
		before := repo.Counts()

		repo.AwaitPolls(ctx)
		Expect(repo.Counts()).To(SatisfyAll(HaveField("Packs", before.Packs), HaveField("Pushes", 1)))
	})

	It("gets one commit from a burst", func(ctx SpecContext) {
		hub.UseGit(ctx, eu, repo.Token, `{mode: Mirror, interval: 1h}`)
		Eventually(repo.Files(approved)).Should(HaveLen(1))
		burst := make([]*Object, 30)
		for i := range burst {
			burst[i] = ConfigMap(fmt.Sprint("burst-", i))
		}
		hub.Stop(ctx)
		hub.ApplyMany(ctx, burst)
		hub.Start(ctx)
		Eventually(repo.Files(approved)).Should(HaveLen(31))
		Expect(repo.Output("log", "--format=%s", approved)()).To(Equal("eu: add 30\neu: add 1"))

		hub.Set(ctx, set, "spec.transforms", YAML(`[{labels: {tier: web}}]`))
		Eventually(repo.lines("grep", "--files-with-matches", "tier: web", approved)).Should(HaveLen(31))
		Expect(repo.Output("log", "-1", "--format=%s", approved)()).To(Equal("eu: update 31"))
	})

	It("gates nothing while it is down or protected, and catches up", func(ctx SpecContext) {
		mirror(ctx, repo.Password)
		repo.Down()
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), BeGitUnready("RemoteUnreachable")))

		Expect(repo.Protect(approved)).To(Succeed())
		repo.Up()
		Eventually(hub.Object(SyncTarget("eu"))).Should(SatisfyAll(BeReady(), BeGitUnready("PushRefused", approved)))

		Expect(repo.Unprotect()).To(Succeed())
		Eventually(repo.Content(approved, FileOf("eu", settings))).Should(ContainSubstring("color: red"))
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitReady())
	})

	It("loses nothing that others push, even between its fetch and its push, and applies none of it", func(ctx SpecContext) {
		file := FileOf("eu", settings)
		repo.Commit(ctx, approved, repo.Write("README.md", "ours"), repo.Write("eu/OWNERS", "rita"), repo.Write("eu-2/app.yaml", "theirs"))
		mirror(ctx, repo.Password)
		repo.BeforePush(func() {
			defer GinkgoRecover()
			repo.Commit(ctx, approved, repo.Write("LATE.md", "just in time"))
		})

		hub.Set(ctx, settings, "data.color", "red")
		Eventually(repo.Content(approved, file)).Should(ContainSubstring("color: red"))
		Expect(repo.Files(approved)()).To(ConsistOf("README.md", "LATE.md", "eu/OWNERS", "eu-2/app.yaml", file))

		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		before := eu.Get(ctx, settings)
		repo.Commit(ctx, approved, repo.Replace(file, "color: red", "color: black"))
		Eventually(repo.Content(approved, file)).Should(ContainSubstring("color: red"))
		Expect(eu.Object(settings)()).To(BeUntouchedSince(before))
	})
})

var _ = mirroring.Describe("awkward names", func() {
	withRepo()

	It("have a file each, which any file system can hold and which leads back to the object", func(ctx SpecContext) {
		kind := Kind{APIVersion: ClusterRoles.APIVersion, Kind: "Role"}
		var roles []*Object
		for _, name := range []string{"system:view", "Admin", "admin", "con", strings.Repeat("x", 250) + "a", strings.Repeat("x", 250) + "b"} {
			roles = append(roles, kind.New(name))
		}
		syncReviewed(ctx, SyncSet(Unique("app"), kind), roles...)

		folded := map[string]bool{}
		for _, file := range must(repo.Files(approved)()) {
			Expect(file).To(MatchRegexp(`^([^<>:"\\|?*/]{1,255}/){3}[^<>:"\\|?*/]{1,255}$`))
			Expect(file).NotTo(HaveSuffix("/con.yaml"))
			folded[strings.ToLower(file)] = true
		}
		Expect(folded).To(HaveLen(len(roles)))

		hub.Delete(ctx, roles[0], roles[1], roles[4])
		repo.Approve(ctx, proposal, 3)
		Eventually(eu.Names(kind)).Should(ConsistOf("admin", "con", roles[5].GetName()))
	})
})
