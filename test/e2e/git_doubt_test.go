package e2e

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = doubting.Describe("nothing is pruned:", func() {
	var settings, banner, before *Object

	withRepo()
	BeforeEach(func(ctx SpecContext) {
		settings, banner = ConfigMap("settings", "color", "blue"), ConfigMap("banner", "text", "sale")
		syncReviewed(ctx, SyncSet(Unique("app"), ConfigMaps), settings, banner)
		before = eu.Get(ctx, settings)
	})

	reports := func(reason string, words ...string) {
		GinkgoHelper()
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitUnready(reason, words...))
		Eventually(hub.Object(Inventory("eu"))).Should(BeGitUnready(reason, words...))
	}
	// recovers ends a spec with proof that reviews work again, and that no copy was lost.
	recovers := func(ctx SpecContext) {
		GinkgoHelper()
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitReady())
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(repo.Content(proposal, FileOf("eu", settings))).Should(ContainSubstring("red"))
		repo.Approve(ctx, proposal, 1)
		Eventually(eu.Object(settings)).Should(SatisfyAll(HaveValueAt("data.color", "red"), BeSameAs(before)))
		Expect(deletes()).To(BeEmpty())
	}

	It("the remote is down, also at a restart", func(ctx SpecContext) {
		repo.Down()
		reports("RemoteUnreachable")
		eu.As("alice").Set(ctx, settings, "data.color", "pink")
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))

		hub.Stop(ctx)
		hub.Set(ctx, settings, "data.color", "red")
		hub.Delete(ctx, banner)
		eu.Gate.Reset()
		hub.Start(ctx)
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveProblem(settings, "Held", "git"), HaveProblem(banner, "Held", "git")))
		Expect(eu.Requests(lab.Writes, lab.Stored, lab.In(ns))()).To(BeEmpty())

		hub.Apply(ctx, banner)
		repo.Up()
		recovers(ctx)
	})

	It("the branch or the directory is missing", func(ctx SpecContext) {
		must(repo.Git(ctx, "branch", "--move", approved, "renamed"))
		reports("BranchMissing", approved)
		must(repo.Git(ctx, "branch", "--move", "renamed", approved))
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitReady())

		repo.Commit(ctx, approved, repo.Remove("eu"))
		reports("DirectoryMissing", "eu")
		Eventually(repo.Changes(proposal)).Should(HaveLen(2))
		hub.Restart(ctx)
		repo.AwaitPolls(ctx)
		reports("DirectoryMissing", "eu")
		repo.Run(ctx, "revert HEAD", "push origin main")
		recovers(ctx)
	})

	It("a file cannot be read, which holds its object and every removal, and nothing else", func(ctx SpecContext) {
		file := FileOf("eu", settings)
		good := must(repo.Content(approved, file)()) + "\n"
		link := func() { Expect(os.Symlink("banner.yaml", repo.path(file))).To(Succeed()) }
		for _, bad := range []struct {
			cause string
			edit  func()
		}{
			{"YAML", repo.Write(file, "data: [unclosed")},
			{"larger", repo.Write(file, good+strings.Repeat("# padding\n", 1<<20))},
			{"link", link},
			{"other", repo.Write(file, strings.ReplaceAll(good, "name: settings", "name: other"))},
		} {
			repo.Commit(ctx, approved, repo.Remove(file), bad.edit)
			Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitUnready("InvalidFile", file, bad.cause))
		}
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", file))

		repo.Commit(ctx, approved, repo.Replace(FileOf("eu", banner), "sale", "closed"))
		Eventually(eu.Object(banner)).Should(HaveValueAt("data.text", "closed"))
		repo.Commit(ctx, approved, repo.Remove(FileOf("eu", banner)))
		repo.AwaitPolls(ctx)
		Expect(eu.Names(ConfigMaps)()).To(ConsistOf("settings", "banner"))
		Expect(eu.Object(settings)()).To(BeUntouchedSince(before))

		By("merging the proposal, which mends the file")
		repo.Approve(ctx, proposal, 2)
		recovers(ctx)
	})

	It("the approved branch is force-pushed, until a commit on top accepts that", func(ctx SpecContext) {
		repo.Replace(FileOf("eu", settings), "blue", "black")()
		repo.Remove(FileOf("eu", banner))()
		repo.Run(ctx, "commit --all --amend --message=Rewritten", "push --force origin main")
		reports("ForcePushed", approved)

		hub.Restart(ctx)
		repo.AwaitPolls(ctx)
		reports("ForcePushed", approved)
		Expect(eu.Requests(lab.Writes, lab.Stored, lab.In(ns))()).To(BeEmpty())

		repo.Commit(ctx, approved)
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "black"))
		repo.Approve(ctx, proposal, 2)
		Eventually(repo.Branches()).Should(ConsistOf(approved))
		recovers(ctx)
	})

	It("the proposal branch is protected", func(ctx SpecContext) {
		Expect(repo.Protect("syncset/*")).To(Succeed())
		hub.Set(ctx, settings, "data.color", "red")
		reports("PushRefused", proposal)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "awaiting review", proposal))

		Expect(repo.Unprotect()).To(Succeed())
		recovers(ctx)
	})

	It("somebody has committed to the proposal branch, which is left alone until it is merged", func(ctx SpecContext) {
		hub.Set(ctx, banner, "data.text", "closed")
		Eventually(repo.Changes(proposal)).Should(HaveLen(1))
		repo.BeforePush(func() {
			defer GinkgoRecover()
			repo.Commit(ctx, proposal, repo.Write("NOTES.md", "looks good"))
		})

		hub.Set(ctx, banner, "data.text", "moved")
		reports("ForeignCommits", proposal)
		Expect(repo.Content(proposal, "NOTES.md")()).To(Equal("looks good"))

		Expect(repo.Reviewer.Checkout(ctx, approved)).To(Succeed())
		repo.Run(ctx, "merge --squash origin/"+proposal, "commit --message=Squash", "push origin main")
		Eventually(eu.Object(banner)).Should(HaveValueAt("data.text", "closed"))
		Eventually(repo.Content(proposal, FileOf("eu", banner))).Should(ContainSubstring("moved"))
		repo.Approve(ctx, proposal, 1)
		recovers(ctx)
	})

	It("the credentials or the server are not the right ones, and no credential is told", func(ctx SpecContext) {
		const wrong = "wr0ng-credential"
		stranger := must(lab.NewSSHKey())
		for _, bad := range []struct {
			access        lab.GitAccess
			reason, cause string
		}{
			{repo.Password.With("password", []byte(wrong)), "AuthenticationFailed", ""},
			{repo.Password.With("ca.crt", nil), "UntrustedHost", "ca.crt"},
			{repo.Token.With("bearerToken", []byte(wrong)), "AuthenticationFailed", ""},
			{repo.SSH.With("known_hosts", nil), "InvalidSettings", "known_hosts"},
			{repo.SSH.With("known_hosts", stranger.KnownHosts(repo.GitRemote)), "UntrustedHost", "known_hosts"},
			{repo.SSH.With("identity", stranger.Identity), "AuthenticationFailed", ""},
		} {
			hub.UseGit(ctx, eu, bad.access, `mode: Review`)
			Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitUnready(bad.reason, bad.cause))
			Expect(hub.Get(ctx, SyncTarget("eu")).GomegaString() + hub.Controller.Log()).NotTo(SatisfyAny(
				ContainSubstring(wrong), ContainSubstring(string(repo.Password.Secret["password"])), ContainSubstring("PRIVATE KEY"),
			))
		}
		hub.Delete(ctx, GitSecret(repo.SSH))
		reports("SecretMissing", "syncset-system/git")

		hub.Apply(ctx, GitSecret(repo.SSH))
		recovers(ctx)
	})
})
