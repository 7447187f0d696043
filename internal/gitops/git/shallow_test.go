package git_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/gitops/git"
)

// longHistory pushes 30 commits, each of which replaces the file of the one before, and then clones afresh.
func (w *world) longHistory() []git.Hash {
	commits := []git.Hash{w.commit(none, files{"0": "text"})}
	for i := 1; i < 30; i++ {
		commits = append(commits, w.commit(commits[i-1], files{fmt.Sprint(i - 1): "", fmt.Sprint(i): "text"}))
	}
	w.must(w.push("main", none, commits[29]))
	w.must(w.repo.Close())
	w.fetch()
	return commits
}

func TestHistoryIsFetchedOnlyAsFarAsNeeded(t *testing.T) {
	over(t, func(w *world) {
		commits := w.longHistory()
		w.Expect(w.content(commits[29])).To(Equal(files{"29": "text"}))
		w.advance(commits[29], files{"ours": "1"})
		w.theyPush(files{"theirs": "2"})
		tip := w.fetch()["main"]
		w.Expect(w.repo.Descends(t.Context(), w.remote, tip, commits[29])).To(BeTrue())
		w.Expect(w.repo.Descends(t.Context(), w.remote, commits[29], tip)).To(BeFalse())
		w.Expect(w.repo.Has(commits[28])).To(BeFalse())

		w.Expect(w.removed(commits[26], tip, "")).To(Equal([]string{"26", "27", "28"}))
		w.Expect(w.repo.Has(commits[10])).To(BeFalse())

		w.Expect(w.repo.Descends(t.Context(), w.remote, tip, commits[1])).To(BeTrue())
		w.Expect(w.removed(none, tip, "")).To(HaveLen(29))
	})
}

func TestForcePushBeforeAShallowClone(t *testing.T) {
	over(t, func(w *world) {
		commits := w.longHistory()
		w.git("update-ref", "refs/heads/main", commits[20].String())
		w.must(w.repo.Close())
		w.Expect(w.repo.Descends(t.Context(), w.remote, w.fetch()["main"], commits[29])).To(BeFalse())
	})
}

func TestBranchGoesBackBehindAShallowClone(t *testing.T) {
	over(t, func(w *world) {
		commits := w.longHistory()
		w.git("update-ref", "refs/heads/main", commits[20].String())
		w.Expect(w.content(w.fetch()["main"])).To(Equal(files{"20": "text"}))
		w.Expect(w.repo.Descends(t.Context(), w.remote, commits[20], commits[29])).To(BeFalse())
	})
}

func TestMergeOfABranchFromBehindAShallowClone(t *testing.T) {
	over(t, func(w *world) {
		commits := w.longHistory()
		w.theyRun("checkout", "-b", "side", commits[27].String())
		w.theyPush(files{"side": "1"})
		w.theyRun("merge", "main")
		w.theyRun("push", "origin", "side:main", ":side")
		w.must(w.repo.Close())
		w.Expect(w.removed(commits[29], w.fetch()["main"], "")).To(Equal([]string{"27"}))
	})
}

func TestRemovedSinceACommitDeepInAMergedBranch(t *testing.T) {
	over(t, func(w *world) {
		commits := w.longHistory()
		merge := w.git("commit-tree", "-m", "Merge", "-p", commits[2].String(), "-p", commits[29].String(), commits[2].String()+"^{tree}")
		w.git("update-ref", "refs/heads/main", merge)
		w.must(w.repo.Close())
		w.Expect(w.removed(commits[5], w.fetch()["main"], "")).To(BeEmpty())
	})
}

func TestNoAnswerWithoutTheHistory(t *testing.T) {
	over(t, func(w *world) {
		commits := w.longHistory()
		w.server.Down()
		w.Expect(w.repo.Descends(t.Context(), w.remote, commits[29], commits[5])).Error().To(HaveOccurred())
		w.Expect(w.removed(commits[5], commits[29], "")).Error().To(HaveOccurred())
	}, "https", "ssh")
}
