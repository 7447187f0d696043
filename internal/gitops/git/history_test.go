package git_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/gitops/git"
)

func TestDescribe(t *testing.T) {
	w := newWorld(t, "file")
	base := w.advance(none, files{"a": "1"})
	const message = "eu: add 1\n\nThe body.\n\nSyncSet: app\n"
	next, err := w.repo.Commit(base, nil, message)
	w.must(err)
	w.must(w.push("main", base, next))
	w.Expect(w.repo.Describe(next)).To(Equal(git.Commit{Parents: []git.Hash{base}, Message: message, Ours: true}))
	w.Expect(w.git("log", "-1", "--format=%an <%ae>")).To(Equal("SyncSet <syncset@syncset.dev>"))

	w.theyRun("commit", "--amend", "--allow-empty", "--no-edit")
	w.theyRun("push", "--force", "origin", "main")
	w.Expect(w.repo.Describe(w.fetch()["main"])).To(Equal(git.Commit{Parents: []git.Hash{base}, Message: message}))
}

func TestRemovedAlongFirstParents(t *testing.T) {
	w := newWorld(t, "file")
	w.theyPush(files{"eu/early": "1", "eu/ours": "2", "eu/side": "3", "eu/back": "4", "us/other": "5"})
	fork := w.theyPush(files{"eu/early": ""})
	since := w.theyPush(files{"eu/ours": ""})

	// The side branch merges main and becomes main, which leaves since a second parent.
	w.theyRun("checkout", "-b", "side", fork.String())
	w.theyPush(files{"eu/side": "", "eu/back": "", "us/other": ""})
	w.theyPush(files{"eu/back": "again"})
	w.theyRun("merge", "main")
	w.theyRun("push", "origin", "side:main")
	tip := w.fetch()["main"]

	w.Expect(w.repo.Descends(t.Context(), w.remote, tip, since)).To(BeTrue())
	w.Expect(w.repo.Removed(t.Context(), w.remote, since, tip, "eu")).To(Equal([]string{"ours", "side"}))
	w.Expect(w.repo.Removed(t.Context(), w.remote, fork, since, "eu")).To(Equal([]string{"ours"}))
	w.Expect(w.repo.Removed(t.Context(), w.remote, tip, tip, "eu")).To(BeEmpty())
	w.Expect(w.repo.Removed(t.Context(), w.remote, tip, since, "eu")).To(BeEmpty())
	w.Expect(w.repo.Removed(t.Context(), w.remote, none, tip, "eu")).To(Equal([]string{"early", "ours", "side"}))
	w.Expect(w.repo.Removed(t.Context(), w.remote, blob("unknown"), tip, "eu")).To(Equal([]string{"early", "ours", "side"}))
	w.Expect(w.repo.Descends(t.Context(), w.remote, tip, blob("unknown"))).To(BeFalse())
	w.Expect(w.repo.Descends(t.Context(), w.remote, tip, none)).To(BeFalse())
}
