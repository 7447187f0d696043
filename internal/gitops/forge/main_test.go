package forge

import (
	"context"
	"flag"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"syncset.dev/syncset/api/v1alpha1"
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

// world is a repository with a commit on main, a clone of it, and the client under test.
type world struct {
	*WithT
	ctx   context.Context
	host  *lab.Forge
	clone lab.Reviewer
	forge Forge
}

func standIn(serve func(*lab.GitRemote) *lab.Forge) func(*testing.T) *lab.Forge {
	return func(t *testing.T) *lab.Forge {
		remote, err := lab.NewGitRemote(t.Context(), t.TempDir())
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		t.Cleanup(remote.Close)
		return serve(remote)
	}
}

var standIns = map[string]func(*testing.T) *lab.Forge{"GitHub": standIn(lab.NewGitHub), "GitLab": standIn(lab.NewGitLab)}

func newWorld(t *testing.T, host *lab.Forge) *world {
	t.Cleanup(host.Close)
	w := &world{WithT: NewWithT(t), ctx: t.Context(), host: host}
	var err error
	w.clone, err = host.NewReviewer(w.ctx)
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(w.clone.Push(w.ctx, "Begin")).To(Succeed())
	w.forge = w.client(host.HTTPS)
	if host.Spec.Provider == v1alpha1.ForgeGitea {
		// Gitea takes in a first push in the background. Until then the repository is empty, and its pull requests are not found.
		w.Eventually(func() (*PullRequest, error) { return w.forge.Find(w.ctx, "none", "main") }, time.Minute, 50*time.Millisecond).Should(BeNil())
	}
	return w
}

func remoteOf(access lab.GitAccess) git.Remote {
	return git.Remote{URL: access.URL, Credentials: access.Secret}
}

func (w *world) client(access lab.GitAccess) Forge {
	f, err := New(remoteOf(access), w.host.Spec)
	w.Expect(err).NotTo(HaveOccurred())
	return f
}

func (w *world) git(args ...string) string {
	out, err := w.clone.Git(w.ctx, args...)
	w.Expect(err).NotTo(HaveOccurred())
	return out
}

// push forces a branch to one new commit on main, and returns that.
func (w *world) push(branch, content string) string {
	w.git("checkout", "-B", branch, "main")
	w.Expect(w.clone.Write(branch, content)).To(Succeed())
	w.git("add", "--all")
	w.git("commit", "--message", "Change "+branch)
	w.git("push", "--force", "origin", branch)
	return w.git("rev-parse", "HEAD")
}

func (w *world) propose(branch string) PullRequest {
	w.push(branch, "one")
	pull, err := w.forge.Open(w.ctx, branch, "main", Text{Title: "Title", Body: "Body"})
	w.Expect(err).NotTo(HaveOccurred())
	return pull
}

func (w *world) pulls() []lab.PullRequest {
	pulls, err := w.host.PullRequests(w.ctx)
	w.Expect(err).NotTo(HaveOccurred())
	return pulls
}

func (w *world) fetch(remote git.Remote) error {
	var repository git.Repository
	defer repository.Close()
	return errorOf(repository.Fetch(w.ctx, remote, func(string) bool { return true }))
}

func failWith(reason string, words ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveOccurred(), HaveField("Reason", reason), HaveField("Hint", Not(BeEmpty()))}
	for _, word := range words {
		matchers = append(matchers, MatchError(ContainSubstring(word)))
	}
	return SatisfyAll(matchers...)
}

func errorOf[T any](_ T, err error) error { return err }
