package forge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/test/lab"
)

func TestContract(t *testing.T) {
	for name, serve := range standIns {
		t.Run(name, func(t *testing.T) { runContract(t, serve) })
	}
}

func runContract(t *testing.T, serve func(*testing.T) *lab.Forge) {
	for name, check := range contract {
		t.Run(name, func(t *testing.T) { check(newWorld(t, serve(t))) })
	}
}

// contract is what holds on every forge.
var contract = map[string]func(*world){
	"opens one pull request, and finds it": func(w *world) {
		const head = "syncset/eu-1"
		w.Expect(w.forge.Find(w.ctx, head, "main")).To(BeNil())
		pull := w.propose(head)
		w.Expect(pull.State).To(Equal(Open))
		w.Expect(pull.URL).To(HavePrefix("https://"))

		w.Expect(w.client(w.host.SSH).Find(w.ctx, head, "main")).To(Equal(&pull))
		w.Expect(w.forge.Find(w.ctx, head, "other")).To(BeNil())
		w.Expect(errorOf(w.forge.Open(w.ctx, head, "main", Text{Title: "Again"}))).To(failWith(ReasonRefused, "already exists"))
		w.Expect(w.pulls()).To(Equal([]lab.PullRequest{{Number: pull.Number, URL: pull.URL, Head: head, Base: "main", Title: "Title", Body: "Body", State: "Open"}}))
	},
	"follows pages, and ignores forks": func(w *world) {
		pull := w.propose("change")
		for range 4 {
			w.Expect(w.host.ProposeFromFork(w.ctx, "change", "main")).To(Succeed())
		}
		w.Expect(w.forge.Find(w.ctx, "change", "main")).To(Equal(&pull))
		w.Expect(w.forge.Close(w.ctx, pull.Number)).To(Succeed())
		w.Expect(w.forge.Find(w.ctx, "change", "main")).To(BeNil())
	},
	"tells a merge from a close, and closes neither again": func(w *world) {
		merged, closed := w.propose("merged"), w.propose("closed")
		w.Expect(w.host.Merge(w.ctx, merged.Number)).To(Succeed())
		w.Expect(w.host.ClosePullRequest(w.ctx, closed.Number)).To(Succeed())
		w.Expect(w.host.Git(w.ctx, "rev-parse", "main^2")).To(Equal(w.git("rev-parse", "merged")))
		for state, pull := range map[State]PullRequest{Merged: merged, Closed: closed} {
			w.Expect(w.forge.Close(w.ctx, pull.Number)).To(Succeed())
			w.Expect(w.forge.Refresh(w.ctx, pull)).To(HaveField("State", state))
		}
		w.Expect(w.forge.Open(w.ctx, "closed", "main", Text{Title: "Again"})).To(HaveField("Number", closed.Number+1))
	},
	"keeps a pull request over a force-push": func(w *world) {
		pull := w.propose("change")
		commit := w.push("change", "two")
		w.Expect(w.forge.Refresh(w.ctx, pull)).To(HaveField("State", Open))
		w.Expect(w.host.Merge(w.ctx, pull.Number)).To(Succeed())
		w.Expect(w.host.Git(w.ctx, "rev-parse", "main^2")).To(Equal(commit))
	},
	"closes a pull request whose branch is deleted": func(w *world) {
		pull := w.propose("change")
		w.git("push", "origin", "--delete", "change")
		w.Eventually(func() (PullRequest, error) { return w.forge.Refresh(w.ctx, pull) }, time.Minute, 50*time.Millisecond).Should(HaveField("State", Closed))
		w.Expect(w.pulls()).To(ConsistOf(HaveField("Head", "change")))
	},
	"edits and comments, within the limits": func(w *world) {
		pull := w.propose("change")
		w.Expect(w.forge.Assign(w.ctx, pull.Number, []string{"kept"}, nil)).To(Succeed())
		long := strings.Repeat("ü", 1<<20+1)
		w.Expect(w.forge.Edit(w.ctx, pull.Number, Text{Title: long, Body: long})).To(Succeed())
		w.Expect(w.forge.Comment(w.ctx, pull.Number, "A note")).To(Succeed())
		w.Expect(w.forge.Comment(w.ctx, pull.Number, long)).To(Succeed())
		w.Expect(w.forge.Close(w.ctx, pull.Number)).To(Succeed())
		clipped := SatisfyAll(HavePrefix("üü"), Not(HaveSuffix("ü")))
		w.Expect(w.pulls()).To(ConsistOf(SatisfyAll(
			HaveField("Title", clipped), HaveField("Body", clipped), HaveField("State", "Closed"),
			HaveField("Labels", ConsistOf("kept")), HaveField("Comments", HaveExactElements("A note", clipped)),
		)))
	},
	"adds labels and reviewers, and takes none away": func(w *world) {
		pull := w.propose("change")
		labels, reviewers := []string{"a", "b", "c", "d", "needs review"}, []string{w.host.Reviewer, w.host.SecondReviewer}
		if w.host.Team != "" {
			reviewers = append(reviewers, w.host.Team)
		}
		w.Expect(w.forge.Assign(w.ctx, pull.Number, labels[:1], reviewers[:1])).To(Succeed())
		for range 2 {
			w.Expect(w.forge.Assign(w.ctx, pull.Number, labels[1:], reviewers[1:])).To(Succeed())
		}
		w.Expect(w.pulls()).To(ConsistOf(SatisfyAll(HaveField("Labels", ConsistOf(labels)), HaveField("Reviewers", ConsistOf(reviewers)))))
	},
	"names an unknown reviewer, and asks the others": func(w *world) {
		pull := w.propose("change")
		for _, unknown := range []string{"ghost", "platform/ghosts", "elsewhere/operators"} {
			w.Expect(w.forge.Assign(w.ctx, pull.Number, nil, []string{unknown, w.host.Reviewer})).To(failWith(ReasonRefused, fmt.Sprintf("%q", unknown)))
		}
		w.Expect(w.pulls()).To(ConsistOf(HaveField("Reviewers", ConsistOf(w.host.Reviewer))))
	},
	"sets statuses, in any order and again": func(w *world) {
		commit := w.push("change", "one")
		w.Expect(w.forge.SetStatus(w.ctx, commit, Status{Context: "long", Description: strings.Repeat("🚢x", 200), Result: v1alpha1.CheckFailed})).To(Succeed())
		states := map[v1alpha1.CheckResult]string{v1alpha1.CheckPending: "pending", v1alpha1.CheckPassed: "success", v1alpha1.CheckFailed: "failure"}
		for _, result := range []v1alpha1.CheckResult{"Pending", "Pending", "Failed", "Failed", "Passed", "Passed", "Pending"} {
			w.Expect(w.forge.SetStatus(w.ctx, commit, Status{Context: "syncset/eu-1", Description: string(result), Result: result})).To(Succeed())
			w.Expect(w.host.Statuses(w.ctx, commit)).To(SatisfyAll(HaveLen(2), HaveKeyWithValue("syncset/eu-1", lab.Status{State: states[result], Description: string(result)})))
		}
	},
	"says why it gets no access": func(w *world) {
		find := func(access lab.GitAccess) error { return errorOf(w.client(access).Find(w.ctx, "change", "main")) }
		w.Expect(find(w.host.HTTPS.With("token", []byte("wrong-token")))).To(SatisfyAll(
			failWith(git.ReasonAuthenticationFailed), Not(MatchError(ContainSubstring("wrong-token")))))
		w.Expect(find(w.host.HTTPS.With("ca.crt", nil))).To(SatisfyAll(failWith(git.ReasonUntrustedHost), Satisfy(Down)))
		other := lab.GitAccess{URL: strings.Replace(w.host.HTTPS.URL, ".git", "-other.git", 1), Secret: w.host.HTTPS.Secret}
		w.Expect(find(other)).To(SatisfyAll(failWith(git.ReasonRepositoryNotFound, "-other"), Not(Satisfy(Down))))
	},
	"serves git over HTTPS and SSH": func(w *world) {
		for _, access := range []lab.GitAccess{w.host.HTTPS, w.host.SSH} {
			w.Expect(w.fetch(remoteOf(access))).To(Succeed())
		}
	},
}
