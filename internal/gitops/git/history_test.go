package git_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/gitops/git"
)

func TestOurCommitsAreKnownWhoeverTheirAuthorIs(t *testing.T) {
	const message = "eu: add 1\n\nThe body.\n\nSyncSet: app\n"
	for want, author := range map[string]git.Author{"SyncSet <syncset@syncset.dev>": {}, "Fleet <fleet@example.com>": {Name: "Fleet", Email: "fleet@example.com"}} {
		w := newWorld(t, "file")
		base := w.advance(none, files{"a": "1"})
		next, err := w.repo.Commit(base, nil, author, message)
		w.must(err)
		w.must(w.push("main", base, next))
		w.Expect(w.repo.Describe(next)).To(Equal(git.Commit{Parents: []git.Hash{base}, Message: message, Ours: true}))
		w.Expect(w.git("log", "-1", "--format=%an <%ae>, %cn <%ce>")).To(Equal(want + ", " + want))

		w.theyRun("rm", "a")
		w.theyRun("commit", "--amend", "--no-edit")
		w.theyRun("push", "--force", "origin", "main")
		w.Expect(w.repo.Describe(w.fetch()["main"])).To(HaveField("Ours", false))
	}
}

func TestReverts(t *testing.T) {
	w := newWorld(t, "https")
	tip := w.advance(none, files{"eu/back": "1", "eu/on": "1", "eu/returns": "1", "eu/goes": "1"})
	tip = w.advance(tip, files{"eu/back": "2", "eu/on": "2", "eu/returns": ""})
	for i := range 10 {
		tip = w.advance(tip, files{"us/other": fmt.Sprint(i)})
	}
	since := w.advance(tip, files{"eu/back": "3"})
	tip = w.advance(since, files{"eu/back": "1", "eu/on": "3", "eu/returns": "1", "eu/goes": "", "eu/new": "1"})
	w.repo = newRepository(t)
	w.fetch()

	log, err := w.repo.Log(t.Context(), w.remote, since, tip, "eu")
	w.must(err)

	w.Expect(log).To(HaveLen(1))
	w.Expect(w.repo.Reverts(t.Context(), w.remote, log[0], "eu")).To(ConsistOf(
		git.Change{Path: "back", Old: blob("3"), New: blob("1")}, git.Change{Path: "returns", New: blob("1")}, git.Change{Path: "goes", Old: blob("1")},
	))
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
	w.Expect(w.removed(since, tip, "eu")).To(Equal([]string{"ours", "side"}))
	w.Expect(w.removed(fork, since, "eu")).To(Equal([]string{"ours"}))
	w.Expect(w.removed(tip, tip, "eu")).To(BeEmpty())
	w.Expect(w.removed(tip, since, "eu")).To(BeEmpty())
	w.Expect(w.removed(none, tip, "eu")).To(Equal([]string{"early", "ours", "side"}))
	w.Expect(w.removed(blob("unknown"), tip, "eu")).To(Equal([]string{"early", "ours", "side"}))
	w.Expect(w.repo.Descends(t.Context(), w.remote, tip, blob("unknown"))).To(BeFalse())
	w.Expect(w.repo.Descends(t.Context(), w.remote, tip, none)).To(BeFalse())
}
