package e2e

import (
	"encoding/base64"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = reviewing.Describe("a change", func() {
	var set, settings, banner *Object

	withRepo()
	BeforeEach(func(ctx SpecContext) {
		set, settings, banner = SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings", "color", "blue"), ConfigMap("banner", "text", "sale")
		syncReviewed(ctx, set, settings, banner)
	})

	It("reaches the target only after a merge, a squash or a rebase", func(ctx SpecContext) {
		current := "blue"
		for _, way := range []struct {
			color    string
			commands []string
		}{
			{"red", []string{"merge --no-ff origin/" + proposal}},
			{"green", []string{"merge --squash origin/" + proposal, "commit --message=Squash"}},
			{"black", []string{"commit --allow-empty --message=Other", "checkout --detach origin/" + proposal, "rebase main", "checkout -B main"}},
		} {
			By(fmt.Sprint(way.commands))
			hub.Set(ctx, settings, "data.color", way.color)
			Eventually(repo.Changes(proposal)).Should(ConsistOf("M " + FileOf("eu", settings)))
			commit := must(repo.Tip(proposal)())
			Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
				HaveProblem(settings, "Held", "awaiting review: merge branch "+proposal, commit[:7]),
				HaveValueAt("status.git.approved", must(repo.Tip(approved)())),
				HaveValueAt("status.git.proposals", ConsistOf(SatisfyAll(
					HaveKeyWithValue("branch", proposal), HaveKeyWithValue("commit", commit), HaveKeyWithValue("changes", BeEquivalentTo(1)),
					HaveKeyWithValue("check", HaveKeyWithValue("result", "Passed")),
				))),
			))
			Expect(eu.Object(settings)()).To(HaveValueAt("data.color", current))

			Expect(repo.Reviewer.Checkout(ctx, approved)).To(Succeed())
			repo.Run(ctx, append(way.commands, "push origin main")...)

			Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", way.color))
			Eventually(repo.Branches()).Should(ConsistOf(approved))
			current = way.color
		}
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), BeGitReady(), HaveNothingAt("status.git.proposals")))
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("can be merged in part, and the rest is proposed on the new tip", func(ctx SpecContext) {
		hub.Set(ctx, settings, "data.color", "red")
		hub.Set(ctx, banner, "data.text", "closed")
		Eventually(repo.Changes(proposal)).Should(HaveLen(2))

		repo.Commit(ctx, approved, func() { repo.Run(ctx, "checkout origin/"+proposal+" -- "+FileOf("eu", settings)) })

		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(repo.Tip(proposal + "^")).Should(Equal(must(repo.Tip(approved)())))
		Expect(repo.Changes(proposal)()).To(ConsistOf("M " + FileOf("eu", banner)))
		Expect(eu.Object(banner)()).To(HaveValueAt("data.text", "sale"))

		By("taking the rest back on the hub")
		hub.Set(ctx, banner, "data.text", "sale")
		Eventually(repo.Branches()).Should(ConsistOf(approved))
	})

	It("that is pending does not come in by way of drift repair, also after a restart", func(ctx SpecContext) {
		hub.Set(ctx, settings, "data.color", "red")
		hub.Delete(ctx, banner)
		Eventually(repo.Changes(proposal)).Should(HaveLen(2))
		commit, pushes := must(repo.Tip(proposal)()), repo.Counts().Pushes

		eu.As("alice").Set(ctx, settings, "data.color", "pink")
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))

		hub.Stop(ctx)
		eu.Delete(ctx, settings, banner)
		hub.Start(ctx)
		Expect(eu.Get(ctx, settings)).To(HaveValueAt("data.color", "blue"))
		Expect(eu.Get(ctx, banner)).To(HaveValueAt("data.text", "sale"))

		By("leaving the proposal as it was")
		repo.AwaitPolls(ctx)
		Expect(repo.Tip(proposal)()).To(Equal(commit))
		Expect(repo.Counts().Pushes).To(Equal(pushes))
	})

	It("is rolled back by a revert, and declined until it is asked for again", func(ctx SpecContext) {
		extra := ConfigMap("extra")
		hub.Set(ctx, settings, "data.color", "red")
		hub.Apply(ctx, extra)
		hub.Delete(ctx, banner)
		changes := ConsistOf("M "+FileOf("eu", settings), "A "+FileOf("eu", extra), "D "+FileOf("eu", banner))
		Eventually(repo.Changes(proposal)).Should(changes)
		Expect(repo.Output("log", "--format=%B", approved+".."+proposal)()).To(SatisfyAll(
			HavePrefix("eu: update 1, add 1, remove 1\n\n"),
			ContainSubstring(settings.String()), ContainSubstring(extra.String()),
			MatchRegexp(banner.String()+".*its source is gone"),
		))
		Expect(repo.Output("log", "-1", "--format=%(trailers:key=SyncSet,valueonly)", proposal)()).To(Equal(set.GetName() + "\n"))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
			HaveProblem(extra, "Held", "awaiting review"), HaveProblem(banner, "Held", "removal", "awaiting review"),
		))
		Expect(eu.Names(ConfigMaps)()).To(ConsistOf("settings", "banner"))

		repo.Approve(ctx, proposal, 3)
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("settings", "extra"))
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))

		repo.Run(ctx, "revert --mainline=1 HEAD", "push origin main")
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("settings", "banner"))
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))
		revert := must(repo.Tip(approved)())[:12]
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
			HaveProblem(settings, "Held", "declined", revert), HaveProblem(extra, "Held", "declined"), HaveProblem(banner, "Held", "removal", "declined"),
		))
		hub.Restart(ctx)
		repo.AwaitPolls(ctx)
		Expect(repo.Branches()()).To(ConsistOf(approved))
		Expect(hub.CLI().Run(ctx, "review", "list")).To(SatisfyAll(ContainSubstring("Reverted: 3 on eu"), ContainSubstring("syncset review reopen eu --commit "+revert)))

		Expect(hub.CLI().Run(ctx, "review", "reopen", "eu", "--commit", "nonsense")).Error().To(MatchError(ContainSubstring("no decline")))
		Expect(hub.CLI().Run(ctx, "review", "reopen", "eu", "--commit", revert)).To(ContainSubstring("Reopened on eu: 3"))
		Eventually(repo.Changes(proposal)).Should(changes)
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveNothingAt("spec.reopened"), HaveNothingAt("status.git.declined")))
	})

	It("that is made by hand on the approved branch is applied, whatever the editor saved", func(ctx SpecContext) {
		file := FileOf("eu", settings)
		repo.Commit(ctx, approved, repo.Replace(file, "blue", "orange"))
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "orange"))
		Eventually(repo.Content(proposal, file)).Should(ContainSubstring("blue"))

		By("saving the hub's content with CRLF and a byte-order mark, which leaves nothing to propose")
		repo.Commit(ctx, approved, repo.Write(file, "\ufeff"+must(repo.Content(proposal, file)())+"\n"), repo.Replace(file, "\n", "\r\n"))
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))
		Eventually(repo.Branches()).Should(ConsistOf(approved))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), BeGitReady()))
	})

	It("that adds an object by hand is applied, and its removal proposed", func(ctx SpecContext) {
		hotfix := Secrets.New("hotfix")
		repo.Commit(ctx, approved, repo.Write(FileOf("eu", hotfix), hotfix.GomegaString()))
		Eventually(eu.Object(hotfix)).Should(BeCopyOf(hub))

		repo.Approve(ctx, proposal, 1)
		Eventually(eu.Object(hotfix)).ShouldNot(Exist())
	})

	It("that is merged waits while its SyncSet is suspended", func(ctx SpecContext) {
		hub.Set(ctx, set, "spec.suspend", true)
		Eventually(hub.Object(set)).Should(BeUnready("Suspended"))
		repo.Commit(ctx, approved, repo.Replace(FileOf("eu", settings), "blue", "orange"), repo.Remove(FileOf("eu", banner)))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "suspended"))
		repo.AwaitPolls(ctx)
		Expect(eu.Requests(lab.Writes, lab.Stored, lab.In(ns))()).To(BeEmpty())

		hub.Set(ctx, set, "spec.suspend", false)
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "orange"))
		Eventually(eu.Object(banner)).ShouldNot(Exist())
	})

	It("that deletes a SyncSet is reviewed before its copies go", func(ctx SpecContext) {
		hub.Delete(ctx, set)
		Eventually(repo.Changes(proposal)).Should(ConsistOf("D "+FileOf("eu", settings), "D "+FileOf("eu", banner)))
		Expect(deletes()).To(BeEmpty())

		By("merging while the controller is down")
		hub.Stop(ctx)
		repo.Approve(ctx, proposal, 2)
		hub.Start(ctx)
		Eventually(eu.Names(ConfigMaps)).Should(BeEmpty())
		Eventually(hub.Object(set)).ShouldNot(Exist())
	})

	It("that looks like an accident is proposed only once it is confirmed", func(ctx SpecContext) {
		hub.Set(ctx, set, "spec.source.selector.matchLabels.mistyped", "label")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("NothingSelected", settings, banner))
		repo.AwaitPolls(ctx)
		Expect(repo.Branches()()).To(ConsistOf(approved))

		hub.Prune(ctx, "--confirm")
		Eventually(repo.Changes(proposal)).Should(HaveLen(2))
		Expect(deletes()).To(BeEmpty())
		repo.Approve(ctx, proposal, 2)
		Eventually(eu.Names(ConfigMaps)).Should(BeEmpty())
	})

	It("that is merged is fetched at once when an annotation asks for that", func(ctx SpecContext) {
		hub.Set(ctx, SyncTarget("eu"), "spec.git.interval", "1h")
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "merge branch"))
		repo.Approve(ctx, proposal, 1)
		Consistently(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))

		hub.Set(ctx, SyncTarget("eu"), "metadata.annotations[syncset.dev/fetch]", ns)
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
	})

	It("needs no merge once Review is turned off", func(ctx SpecContext) {
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(repo.Changes(proposal)).Should(HaveLen(1))

		hub.Unset(ctx, SyncTarget("eu"), "spec.git")
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(hub.Object(SyncTarget("eu"))).Should(LackCondition("GitReady"))
		Eventually(repo.Output("log", "--format=%s", approved+".."+proposal)).Should(Equal("eu: Review was turned off\neu: update 1"))
	})

	It("leaves a note in git although Review was turned off while the controller and git were down", func(ctx SpecContext) {
		Eventually(hub.Object(Inventory("eu"))).Should(HaveValueAt("status.review.url", repo.Password.URL))
		hub.Stop(ctx)
		repo.Down()
		hub.Unset(ctx, SyncTarget("eu"), "spec.git")
		hub.Start(ctx)
		repo.AwaitPolls(ctx)

		repo.Up()
		Eventually(repo.Output("log", "--format=%s", approved+".."+proposal)).Should(Equal("eu: Review was turned off"))
	})

	It("is tried on the target, which says what it would refuse and quotes no Secret", func(ctx SpecContext) {
		const value = "s3cret-value"
		login, remote := Secret("login", "password", value), ConfigMap("remote").In(Unique("new"))
		eu.Admit(ctx, func(obj *Object) error {
			if obj.At("data.color") == "red" || obj.At("data.password") != nil {
				return fmt.Errorf("not %v", obj.At("data"))
			}
			return nil
		}, "configmaps", "secrets")
		hub.Apply(ctx, Namespaces.New(Unique("new")), remote, login, SyncSet(Unique("logins"), Secrets),
			SyncSet(Unique("remote"), ConfigMaps).With("spec.source.namespaces", []string{Unique("new")}))
		hub.Set(ctx, settings, "data.color", "red")
		hub.Delete(ctx, banner)
		check := func(matchers ...OmegaMatcher) OmegaMatcher {
			return HaveValueAt("status.git.proposals", ConsistOf(HaveKeyWithValue("check", SatisfyAll(matchers...))))
		}

		Eventually(hub.Object(Inventory("eu"))).Should(check(
			HaveKeyWithValue("result", "Failed"), HaveKeyWithValue("message", HavePrefix("2 of 4 refused: "+settings.String())),
			HaveKeyWithValue("details", HaveExactElements(ContainSubstring("color:red"), ContainSubstring("withheld"), ContainSubstring("its namespace comes with it"))),
		))
		Expect(hub.Get(ctx, Inventory("eu")).GomegaString()).NotTo(Or(ContainSubstring(value), ContainSubstring(base64.StdEncoding.EncodeToString([]byte(value)))))
		Expect(eu.Requests(lab.Writes, lab.Stored)()).To(BeEmpty())
		Expect(eu.Names(ConfigMaps)()).To(ConsistOf("settings", "banner"))

		hub.Set(ctx, settings, "data.color", "green")
		hub.Delete(ctx, login)
		Eventually(hub.Object(Inventory("eu"))).Should(check(HaveKeyWithValue("result", "Passed"), HaveKeyWithValue("message", ContainSubstring("1 cannot be tried yet"))))
	})

	It("is held while the approved tip has no allowed signature", func(ctx SpecContext) {
		key := must(lab.NewSSHKey())
		hub.Set(ctx, SyncTarget("eu"), "spec.git.verify", []string{"ssh-ed25519"})
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitUnready("InvalidSettings", "spec.git.verify[0]"))
		hub.Apply(ctx, GitSecret(repo.Password.With("signingKey", key.Identity)))
		hub.Set(ctx, SyncTarget("eu"), "spec.git.verify", []string{key.Public()})
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitUnready("Unsigned", approved))

		hub.Set(ctx, settings, "data.color", "red")
		repo.Approve(ctx, proposal, 1)
		Eventually(repo.Branches()).Should(ConsistOf(approved))
		hub.Restart(ctx)
		repo.AwaitPolls(ctx)
		Expect(eu.Object(settings)()).To(HaveValueAt("data.color", "blue"))

		By("taking a proposal as it is, with the controller's signature")
		hub.Set(ctx, banner, "data.text", "closed")
		Eventually(repo.Changes(proposal)).Should(HaveLen(1))
		repo.Run(ctx, "fetch", "merge --ff-only origin/"+proposal, "push origin main")
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitReady())
	})
})

var _ = reviewing.Describe("a source with a status", func() {
	withRepo()

	It("says that it awaits review, and its status makes no commit", func(ctx SpecContext) {
		web := Deployment("web", 1)
		syncReviewed(ctx, SyncSet(Unique("app"), Deployments), web)
		pushes := repo.Counts().Pushes
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.readyReplicas", 1)))
		repo.AwaitPolls(ctx)
		Expect(repo.Counts().Pushes).To(Equal(pushes))

		hub.Set(ctx, web, Image, "app:2")
		Eventually(repo.Output("diff", "--unified=0", approved, proposal, "--")).Should(
			MatchRegexp(`\n@@ [^\n]*\n-[ -]+image: app:1\n\+[ -]+image: app:2$`))
		Expect(repo.Output("diff", "--shortstat", approved, proposal)()).To(ContainSubstring("1 insertion(+), 1 deletion(-)"))
		Eventually(hub.Object(web)).Should(SatisfyAll(
			HaveHealthOn(eu, "Held", "awaiting review", proposal, must(repo.Tip(proposal)())[:7]),
			HaveValueAt("status.observedGeneration", 1),
		))

		repo.Approve(ctx, proposal, 1)
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.observedGeneration", 2)))
	})
})

var _ = reviewing.Describe("a target that was already running", func() {
	withRepo()

	It("is not disturbed, and keeps a copy whose removal nobody could review", func(ctx SpecContext) {
		settings, banner := ConfigMap("settings", "color", "blue"), ConfigMap("banner")
		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps), settings, banner)
		repo.Commit(ctx, approved, repo.Write("README.md", "ours"))
		eu.Gate.Reset()

		hub.UseGit(ctx, eu, repo.SSH, `mode: Review`)
		Eventually(repo.Changes(proposal)).Should(ConsistOf("A "+FileOf("eu", settings), "A "+FileOf("eu", banner)))
		hub.Delete(ctx, banner)
		repo.Approve(ctx, proposal, 1)

		Eventually(repo.Branches()).Should(ConsistOf(approved))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeGitReady(), HaveHold("NotReviewed", banner)))
		Expect(eu.Requests(lab.Writes, lab.Stored, lab.In(ns))()).To(BeEmpty())
		Expect(repo.Files(approved)()).To(ConsistOf("README.md", FileOf("eu", settings)))

		hub.Prune(ctx, "--confirm")
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("settings"))
	})

	It("has nothing to review if it was mirrored", func(ctx SpecContext) {
		settings := ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps), settings)
		hub.UseGit(ctx, eu, repo.Token, `mode: Mirror`)
		Eventually(repo.Files(approved)).Should(HaveLen(1))
		pushes := repo.Counts().Pushes
		eu.Gate.Reset()

		hub.Set(ctx, SyncTarget("eu"), "spec.git.mode", "Review")
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), HaveValueAt("status.git.location", ContainSubstring("Review"))))
		repo.AwaitPolls(ctx)
		Expect(repo.Counts().Pushes).To(Equal(pushes))
		Expect(eu.Requests(lab.Writes, lab.Stored, lab.In(ns))()).To(BeEmpty())

		hub.Delete(ctx, settings)
		repo.Approve(ctx, proposal, 1)
		Eventually(eu.Object(settings)).ShouldNot(Exist())
	})
})
