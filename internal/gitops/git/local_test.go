package git_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/gitops/git"
)

func TestPackedBranches(t *testing.T) {
	w := newWorld(t, "file")
	base := w.advance(none, files{"a": "1"})
	w.must(w.push("syncset/eu", none, base))
	w.must(w.push("syncset/eu-2", none, base))
	w.git("tag", "--annotate", "--message=release", "v1", "main")
	w.git("gc")

	next := w.commit(base, files{"a": "2"})
	w.must(w.push("syncset/eu", base, next))
	w.Expect(w.fetch()).To(HaveKeyWithValue("syncset/eu", next))
	w.must(w.push("syncset/eu", next, none))

	w.Expect(w.fetch()).To(Equal(map[string]git.Hash{"main": base, "syncset/eu-2": base}))
	w.Expect(w.git("for-each-ref", "--format=%(refname:short)")).To(Equal("main\nsyncset/eu-2\nv1"))
	w.git("gc")
}

func TestLockedBranch(t *testing.T) {
	w := newWorld(t, "file")
	base := w.advance(none, files{"a": "1"})
	lock := w.server.Dir + "/refs/heads/main.lock"
	w.must(os.WriteFile(lock, []byte(base.String()), 0o600))

	w.Expect(w.push("main", base, w.commit(base, files{"a": "2"}))).To(haveReason(git.ReasonPushRefused, "main.lock"))
	w.Expect(w.fetch()).To(Equal(map[string]git.Hash{"main": base}))
	w.Expect(lock).To(BeARegularFile())
}

func TestRepositoryWithAWorkTree(t *testing.T) {
	w := newWorld(t, "file")
	base := w.theyPush(files{"a": "1"})
	w.theyRun("worktree", "add", "-b", "linked", t.TempDir()+"/linked")
	w.remote.URL = "file://" + w.reviewer().Dir
	w.Expect(w.fetch()).To(Equal(map[string]git.Hash{"main": base, "linked": base}))

	next := w.commit(base, files{"a": "2"})
	w.Expect(w.push("main", base, next)).To(haveReason(git.ReasonPushRefused, "checked out"))
	w.Expect(w.push("linked", base, next)).To(haveReason(git.ReasonPushRefused, "checked out"))
	w.must(w.push("proposal", none, next))
	w.theyRun("merge", "proposal")
	w.Expect(w.fetch()).To(HaveKeyWithValue("main", next))

	w.theyRun("config", "receive.denyCurrentBranch", "ignore")
	w.Expect(w.tip("main")).To(Equal(base))
	w.advance(next, files{"a": "3"})
}

func TestRepositoryOfAnotherFormat(t *testing.T) {
	w := newWorld(t, "file")
	dir := t.TempDir()
	w.git("init", "--bare", "--object-format=sha256", dir)
	w.Expect(w.fetchError(git.Remote{URL: "file://" + dir, AllowFile: true})).To(haveReason(git.ReasonInvalidSettings, "sha1"))
}
