package git_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/test/lab"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 to try other inputs.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var none git.Hash

func all(string) bool { return true }

// files maps paths to content. An empty file stands for a removal.
type files = map[string]string

// world is a server, and a clone that reaches it in one way. Its methods fail the test on an error.
type world struct {
	*WithT
	t      testing.TB
	server *lab.GitRemote
	remote git.Remote
	repo   *git.Repository
	person lab.Reviewer
}

var transports = map[string]func(*lab.GitRemote) lab.GitAccess{
	"https": func(r *lab.GitRemote) lab.GitAccess { return r.Password },
	"ssh":   func(r *lab.GitRemote) lab.GitAccess { return r.SSH },
	"file":  func(r *lab.GitRemote) lab.GitAccess { return r.File },
}

func remoteOf(access lab.GitAccess) git.Remote {
	return git.Remote{URL: access.URL, Credentials: access.Secret, AllowFile: true}
}

func newRepository(t testing.TB) *git.Repository {
	repo := &git.Repository{}
	t.Cleanup(func() { NewWithT(t).Expect(repo.Close()).To(Succeed()) })
	return repo
}

func newWorld(t testing.TB, transport string) *world {
	w := &world{WithT: NewWithT(t), t: t, repo: newRepository(t)}
	var err error
	w.server, err = lab.NewGitRemote(t.Context(), t.TempDir())
	w.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(w.server.Close)
	w.remote = remoteOf(transports[transport](w.server))
	return w
}

// over runs a test for each named transport, or for all.
func over(t *testing.T, test func(w *world), names ...string) {
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(transports))
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(newWorld(t, name)) })
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	w.Expect(err).NotTo(HaveOccurred())
}

func (w *world) fetch() map[string]git.Hash {
	w.t.Helper()
	branches, err := w.repo.Fetch(w.t.Context(), w.remote, all)
	w.must(err)
	return branches
}

func (w *world) fetchError(remote git.Remote) error {
	_, err := w.repo.Fetch(w.t.Context(), remote, all)
	return err
}

func (w *world) push(branch string, old, next git.Hash) error {
	return w.repo.Push(w.t.Context(), w.remote, branch, old, next)
}

func commit(repo *git.Repository, parent git.Hash, content files) (git.Hash, error) {
	blobs := map[string]git.Hash{}
	for path, text := range content {
		blobs[path] = none
		if text != "" {
			var err error
			if blobs[path], err = repo.Store([]byte(text)); err != nil {
				return none, err
			}
		}
	}
	return repo.Commit(parent, blobs, git.Author{}, "Change files\n")
}

func (w *world) commit(parent git.Hash, content files) git.Hash {
	w.t.Helper()
	hash, err := commit(w.repo, parent, content)
	w.must(err)
	return hash
}

// advance commits on the tip of main and pushes.
func (w *world) advance(tip git.Hash, content files) git.Hash {
	w.t.Helper()
	next := w.commit(tip, content)
	w.must(w.push("main", tip, next))
	return next
}

// git runs git in the server's repository.
func (w *world) git(args ...string) string {
	w.t.Helper()
	out, err := w.server.Git(w.t.Context(), args...)
	w.must(err)
	return out
}

func (w *world) tip(revision string) git.Hash {
	w.t.Helper()
	return plumbing.NewHash(w.git("rev-parse", revision))
}

func (w *world) reviewer() lab.Reviewer {
	w.t.Helper()
	if w.person.Dir == "" {
		var err error
		w.person, err = w.server.NewReviewer(w.t.Context())
		w.must(err)
	}
	return w.person
}

// theyRun runs git in the reviewer's clone.
func (w *world) theyRun(args ...string) string {
	w.t.Helper()
	out, err := w.reviewer().Git(w.t.Context(), args...)
	w.must(err)
	return out
}

// theyPush has the reviewer commit on their current branch and push it.
func (w *world) theyPush(content files) git.Hash {
	w.t.Helper()
	for path, text := range content {
		if text == "" {
			w.must(os.Remove(w.reviewer().Dir + "/" + path))
		} else {
			w.must(w.reviewer().Write(path, text))
		}
	}
	w.must(w.reviewer().Push(w.t.Context(), "Edit by hand"))
	return plumbing.NewHash(w.theyRun("rev-parse", "HEAD"))
}

// content reads a commit's files from the clone.
func (w *world) content(commit git.Hash) files {
	w.t.Helper()
	changes, err := w.repo.Diff(none, commit, "")
	w.must(err)
	content := files{}
	for _, change := range changes {
		data, err := w.repo.Read(change.New, 1<<20)
		w.must(err)
		content[change.Path] = string(data)
	}
	return content
}

func blob(text string) git.Hash { return git.BlobHash([]byte(text)) }

func haveReason(reason string, words ...string) OmegaMatcher {
	matchers := []OmegaMatcher{HaveOccurred(), WithTransform(git.Reason, Equal(reason))}
	for _, text := range words {
		matchers = append(matchers, MatchError(ContainSubstring(text)))
	}
	return SatisfyAll(matchers...)
}

func (w *world) removed(since, tip git.Hash, dir string) ([]string, error) {
	log, err := w.repo.Log(w.t.Context(), w.remote, since, tip, dir)
	return log.Removed(), err
}
