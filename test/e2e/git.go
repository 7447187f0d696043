package e2e

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"syncset.dev/syncset/test/lab"
)

// The branches of the target eu, by default.
const (
	approved = "main"
	proposal = "syncset/eu"
)

const gitMarker = ".syncset.yaml"

// Repo is a git repository behind real servers, and its reviewer.
type Repo struct {
	*lab.GitRemote
	Reviewer lab.Reviewer
}

// NewRepo returns an empty repository that lasts until the end of the spec.
func NewRepo(ctx context.Context) *Repo {
	GinkgoHelper()
	remote := must(lab.NewGitRemote(ctx, tempDir()))
	DeferCleanup(remote.Close)
	return &Repo{GitRemote: remote, Reviewer: must(remote.NewReviewer(ctx))}
}

// GitSecret holds the credentials that [Hub.UseGit] refers to.
func GitSecret(access lab.GitAccess) *Object {
	return Secrets.New("git").In(systemNamespace).With("data", access.Secret)
}

// UseGit sets a target's spec.git. The fields, in [YAML], come on top of the URL, the Secret and a short interval.
func (h *Hub) UseGit(ctx context.Context, target *API, access lab.GitAccess, fields string) {
	GinkgoHelper()
	git := Manifest(fields).With("url", access.URL)
	if git.At("interval") == nil {
		git = git.With("interval", "200ms")
	}
	if access.Secret != nil {
		h.Apply(ctx, GitSecret(access))
		git = git.With("secretRef", map[string]string{"namespace": systemNamespace, "name": "git"})
	}
	h.Set(ctx, SyncTarget(target.Name()), "spec.git", git.Object)
}

// FileOf is where an object with a plain name is kept in a target's directory.
func FileOf(dir string, obj *Object) string {
	kind := strings.ToLower(obj.GroupVersionKind().GroupKind().String())
	return path.Join(dir, cmp.Or(obj.GetNamespace(), "_cluster"), kind, obj.GetName()+".yaml")
}

// Output polls a git command in the repository itself.
func (r *Repo) Output(args ...string) func() (string, error) {
	return func() (string, error) { return r.GitRemote.Git(context.Background(), args...) }
}

// lines is like Output, but splits it, and leaves out the markers.
func (r *Repo) lines(args ...string) func() ([]string, error) {
	return func() ([]string, error) {
		out, err := r.Output(args...)()
		return slices.DeleteFunc(strings.Split(strings.ReplaceAll(out, "\t", " "), "\n"), func(line string) bool {
			return line == "" || strings.HasSuffix(line, "/"+gitMarker)
		}), err
	}
}

// Branches polls the names of the branches.
func (r *Repo) Branches() func() ([]string, error) {
	return r.lines("branch", "--format=%(refname:short)")
}

// Tip polls the commit of a branch.
func (r *Repo) Tip(branch string) func() (string, error) { return r.Output("rev-parse", branch) }

// Content polls the content of a file on a branch.
func (r *Repo) Content(branch, name string) func() (string, error) {
	return r.Output("cat-file", "blob", branch+":"+name)
}

// Files polls the names of the files on a branch.
func (r *Repo) Files(branch string) func() ([]string, error) {
	return r.lines("ls-tree", "-r", "--name-only", branch)
}

// Changes polls what a branch would change on the approved one: A, M or D, a space, and a file's name.
func (r *Repo) Changes(branch string) func() ([]string, error) {
	return r.lines("diff", "--name-status", "--no-renames", approved+"..."+branch, "--")
}

// Run runs git as the reviewer. The arguments are split at spaces.
func (r *Repo) Run(ctx context.Context, commands ...string) {
	GinkgoHelper()
	for _, command := range commands {
		must(r.Reviewer.Git(ctx, strings.Fields(command)...))
	}
}

// Approve waits until a branch proposes so many changes, and merges it.
func (r *Repo) Approve(ctx context.Context, branch string, changes int) {
	GinkgoHelper()
	Eventually(ctx, r.Changes(branch)).Should(HaveLen(changes))
	Expect(r.Reviewer.Merge(ctx, branch, approved)).To(Succeed())
}

// Commit has the reviewer push one commit to a branch, with what the edits do to its work tree.
func (r *Repo) Commit(ctx context.Context, branch string, edits ...func()) {
	GinkgoHelper()
	if slices.Contains(must(r.Branches()()), branch) {
		Expect(r.Reviewer.Checkout(ctx, branch)).To(Succeed())
	}
	for _, edit := range edits {
		edit()
	}
	Expect(r.Reviewer.Push(ctx, "Edit by hand")).To(Succeed())
}

// Write is an edit that saves a file.
func (r *Repo) Write(name, content string) func() {
	return func() { Expect(r.Reviewer.Write(name, content)).To(Succeed()) }
}

// Replace is an edit that changes each occurrence of a text in a file.
func (r *Repo) Replace(name, from, to string) func() {
	return func() {
		content := string(must(os.ReadFile(r.path(name))))
		Expect(content).To(ContainSubstring(from))
		r.Write(name, strings.ReplaceAll(content, from, to))()
	}
}

// Remove is an edit that deletes a file or a directory.
func (r *Repo) Remove(name string) func() {
	return func() { Expect(os.RemoveAll(r.path(name))).To(Succeed()) }
}

func (r *Repo) path(name string) string { return filepath.Join(r.Reviewer.Dir, name) }

// AwaitPolls returns once the controller has polled a few more times, and so has had the time to
// act on what came before.
func (r *Repo) AwaitPolls(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, r.Counts).Should(HaveField("Polls", BeNumerically(">=", r.Counts().Polls+4)))
}

// BeGitReady matches a SyncTarget or an Inventory whose git works.
func BeGitReady() types.GomegaMatcher { return HaveCondition("GitReady", "True") }

// BeGitUnready matches one whose git does not, for a reason and with all of the words in its message.
func BeGitUnready(reason string, words ...string) types.GomegaMatcher {
	return haveCondition("GitReady", map[string]string{"status": "False", "reason": reason}, words)
}
