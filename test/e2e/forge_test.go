package e2e

import (
	"context"
	"errors"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/test/lab"
)

// forged is a repository on a forge.
type forged struct{ *lab.Forge }

// use puts eu under Review there. The fields, in YAML, come on top.
func (f forged) use(ctx context.Context, access lab.GitAccess, fields string) {
	GinkgoHelper()
	spec := f.Spec
	spec.Labels, spec.Reviewers = []string{"fleet"}, []string{f.Reviewer}
	hub.UseGit(ctx, eu, access, asJSON(Manifest(fields).With("forge", spec).With("author", YAML(`{name: Fleet, email: fleet@example.com}`)).Object))
	Eventually(hub.Object(SyncTarget("eu"))).Should(SatisfyAll(BeGitReady(), HaveCondition("ForgeReady", "True")))
}

func (f forged) pulls() ([]lab.PullRequest, error) { return f.PullRequests(context.Background()) }

// await returns the only open pull request, once its description has the words.
func (f forged) await(words ...string) (pull lab.PullRequest) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		var open []lab.PullRequest
		g.Expect(f.pulls()).To(ContainElement(HaveField("State", BeEquivalentTo("Open")), &open))
		g.Expect(open).To(HaveLen(1))
		for _, word := range words {
			g.Expect(open[0].Body).To(ContainSubstring(word))
		}
		pull = open[0]
	}).Should(Succeed())
	return pull
}

// statuses polls those of a branch's tip.
func (f forged) statuses(branch string) func() (map[string]lab.Status, error) {
	return func() (map[string]lab.Status, error) {
		tip, err := f.Git(context.Background(), "rev-parse", branch)
		if err != nil {
			return nil, err
		}
		return f.Statuses(context.Background(), tip)
	}
}

func haveStatus(context, state, words string) types.GomegaMatcher {
	return HaveKeyWithValue(context, And(HaveField("State", BeEquivalentTo(state)), HaveField("Description", ContainSubstring(words))))
}

func bePull(state string, comment ...string) types.GomegaMatcher {
	if len(comment) == 0 {
		return HaveField("State", BeEquivalentTo(state))
	}
	return And(bePull(state), HaveField("Comments", ContainElement(ContainSubstring(comment[0]))))
}

var errLatest = errors.New("the tag latest is not allowed")

// walk takes a change through all that a review can do to it.
func walk(ctx context.Context, f forged, access lab.GitAccess) {
	hub = StartHub(ctx, eu)
	f.use(ctx, access, `mode: Review`)
	web, settings := Deployment("web", 1), ConfigMap("settings", "color", "blue")
	eu.Admit(ctx, func(obj *Object) error {
		if obj.At(Image) == "app:latest" {
			return errLatest
		}
		return nil
	}, "deployments")

	By("proposing")
	hub.Apply(ctx, SyncSet("shop", Deployments, ConfigMaps), web, settings)
	first := f.await("add "+web.String(), "add "+settings.String(), "SyncSet shop")
	Eventually(f.pulls).Should(ConsistOf(And(HaveField("Labels", ConsistOf("fleet")), HaveField("Reviewers", ConsistOf(f.Reviewer)))))
	Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Held", first.URL))
	Eventually(hub.Object(Inventory("eu"))).Should(HaveValueAt("status.git.proposals[0].pullRequest.url", first.URL))
	Expect(hub.CLI().Run(ctx, "review", "list")).To(ContainSubstring(first.URL))
	Expect(f.Git(ctx, "log", "-1", "--format=%an <%ae>", proposal)).To(Equal("Fleet <fleet@example.com>"))
	Expect(f.Merge(ctx, first.Number)).To(Succeed())
	Eventually(f.statuses(approved)).Should(haveStatus("syncset/target/eu", "success", "2 of 2 healthy"))

	By("failing the check")
	hub.As("carol").Apply(ctx, web.Annotated("kubernetes.io/change-cause", "fixes #1 for @"+f.Reviewer))
	hub.As("carol").Set(ctx, web, Image, "app:latest")
	second := f.await("update "+web.String(), "carol", errLatest.Error())
	Expect(second.Body).NotTo(Or(ContainSubstring("#1"), ContainSubstring("@"+f.Reviewer)))
	Eventually(f.statuses(proposal)).Should(haveStatus("syncset/check", "failure", web.String()))

	By("mending it")
	hub.As("carol").Set(ctx, web, Image, "app:2")
	Eventually(f.statuses(proposal)).Should(haveStatus("syncset/check", "success", "1 of 1"))
	Expect(f.await().Number).To(Equal(second.Number))
	Expect(f.Merge(ctx, second.Number)).To(Succeed())
	Eventually(eu.Object(web)).Should(HaveValueAt(Image, "app:2"))
	Eventually(f.statuses(approved)).Should(haveStatus("syncset/target/eu", "success", "healthy"))

	By("reverting it")
	rita := must(f.NewReviewer(ctx))
	must(rita.Git(ctx, "revert", "--mainline=1", "HEAD"))
	must(rita.Git(ctx, "push", "origin", approved))
	Eventually(eu.Object(web)).Should(HaveValueAt(Image, "app:1"))
	Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Held", "declined", "reverted"))
	Eventually(f.statuses(approved)).Should(haveStatus("syncset/target/eu", "success", "healthy"))

	By("closing the next, which the reverted change does not ride along with, while the controller is down")
	hub.Set(ctx, settings, "data.color", "red")
	third := f.await("update " + settings.String())
	Expect(third.Body).NotTo(ContainSubstring(web.String()))
	Eventually(hub.Object(Inventory("eu"))).Should(HaveValueAt("status.git.proposals[0].pullRequest.url", third.URL))
	hub.Stop(ctx)
	Expect(f.ClosePullRequest(ctx, third.Number)).To(Succeed())
	hub.Start(ctx)
	Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
		HaveProblem(settings, "Held", "declined", third.URL), HaveProblem(web, "Held", "declined"), HaveNothingAt("status.git.proposals"),
	))
	Eventually(f.pulls).Should(HaveExactElements(bePull("Merged"), bePull("Merged"), bePull("Closed", "syncset review reopen")))

	By("asking again, and taking that back")
	must(hub.CLI().Run(ctx, "review", "reopen", "eu"))
	f.await(web.String(), settings.String())
	hub.Set(ctx, settings, "data.color", "blue")
	hub.As("carol").Set(ctx, web, Image, "app:1")
	hub.Unset(ctx, web, "metadata.annotations[kubernetes.io/change-cause]")
	Eventually(f.pulls).Should(And(HaveLen(4), ContainElement(bePull("Closed", "Nothing is left"))))

	By("turning Review off")
	hub.Set(ctx, settings, "data.color", "green")
	f.await(settings.String())
	hub.Set(ctx, SyncTarget("eu"), "spec.git.mode", "Mirror")
	Eventually(f.pulls).Should(And(HaveLen(5), ContainElement(bePull("Closed", "Review was turned off"))))
	Eventually(hub.Object(SyncTarget("eu"))).Should(LackCondition("ForgeReady"))
	Expect(hub.Controller.Log()).NotTo(ContainSubstring(git.Remote{Credentials: access.Secret}.APIToken()))
}

func standIn(ctx context.Context, serve func(*lab.GitRemote) *lab.Forge) forged {
	repo = NewRepo(ctx)
	f := serve(repo.GitRemote)
	DeferCleanup(f.Close)
	return forged{f}
}

var _ = Describe("A review on a stand-in for a forge", func() {
	It("goes from a pull request to a refusal on GitLab", func(ctx SpecContext) {
		f := standIn(ctx, lab.NewGitLab)
		walk(ctx, f, f.HTTPS)
	})

	It("opens one pull request whatever becomes of GitHub's answers, and costs next to nothing while it waits", func(ctx SpecContext) {
		f, settings := standIn(ctx, lab.NewGitHub), ConfigMap("settings", "color", "blue")
		hub = StartHub(ctx, eu)
		f.use(ctx, f.HTTPS, `mode: Review`)

		By("reviewing in git while the forge refuses the token")
		f.Fail(http.StatusUnauthorized, nil)
		hub.Apply(ctx, SyncSet("shop", ConfigMaps), settings)
		Eventually(hub.Object(SyncTarget("eu"))).Should(And(BeGitReady(), haveCondition("ForgeReady", map[string]string{"reason": "AuthenticationFailed"}, nil)))
		repo.Approve(ctx, proposal, 1)
		Eventually(eu.Object(settings)).Should(Exist())
		f.Recover()
		Eventually(f.statuses(approved)).Should(haveStatus("syncset/target/eu", "success", "healthy"))
		Eventually(hub.Object(Inventory("eu"))).Should(And(HaveCondition("ForgeReady", "True"), HaveValueAt("status.git.merged.result", "Passed")))
		Eventually(hub.Object(SyncTarget("eu"))).Should(HaveCondition("ForgeReady", "True"))

		By("asking nothing while it is idle, also after a restart")
		asked := len(f.Requests())
		hub.Restart(ctx)
		repo.AwaitPolls(ctx)
		Expect(f.Requests()).To(HaveLen(asked))

		By("losing the answer that the pull request is open")
		f.LoseNextAnswer()
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveValueAt("status.git.proposals[0].pullRequest.url", f.await().URL))
		hub.Restart(ctx)
		Eventually(f.statuses(proposal)).Should(haveStatus("syncset/check", "success", ""))
		Eventually(func() []lab.ForgeRequest {
			asked, polls := len(f.Requests()), repo.Counts().Polls
			repo.AwaitPolls(ctx)
			Expect(len(f.Requests()) - asked).To(BeNumerically("<=", repo.Counts().Polls-polls+5))
			return f.Requests()[asked:]
		}).Should(HaveEach(HaveField("Conditional", true)))
		Expect(f.pulls()).To(HaveLen(1))

		By("failing the merge that does not become healthy")
		eu.Gate.Deny(lab.Writes, lab.Stored)
		Expect(f.Merge(ctx, f.await().Number)).To(Succeed())
		Eventually(f.statuses(approved)).Should(haveStatus("syncset/target/eu", "failure", settings.String()))
		eu.Gate.Open()
		Eventually(f.statuses(approved)).Should(haveStatus("syncset/target/eu", "success", "healthy"))
	})
})
