//go:build chaos

package chaos

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/test/lab"
)

const proposal = "syncset/" + reviewed

// review plays the cluster's owner, who merges whatever is proposed.
type review struct {
	*world
	remote   *lab.GitRemote
	reviewer lab.Reviewer
	settings *v1alpha1.Git
	merges   int
	// removed withdraws the approval of a file's removal, for when the file is back.
	removed map[string]func()
}

func newReview(w *world) *review {
	ctx := w.t.Context()
	r := &review{world: w, remote: must(lab.NewGitRemote(ctx, w.t.TempDir())), removed: map[string]func(){}}
	w.t.Cleanup(r.remote.Close)
	r.reviewer = must(r.remote.NewReviewer(ctx))
	r.settings = &v1alpha1.Git{
		URL: r.remote.Password.URL, Mode: v1alpha1.GitReview, Interval: &metav1.Duration{Duration: time.Second},
		SecretRef: new(w.keepCredentials("git", r.remote.Password.Secret)),
	}
	return r
}

var (
	versionLine = regexp.MustCompile(`(?m)^(.+\.yaml): *version: (v\d+)$`)
	kindsByDir  = map[string]string{"configmap": configMap, "secret": secret, "store.example.com": store}
)

// filed reads a path such as c/db/store.example.com/lasting-0.yaml.
func filed(file string) id {
	parts := strings.Split(strings.TrimSuffix(file, ".yaml"), "/")
	return id{kindsByDir[parts[2]], parts[1], parts[3]}
}

// merge takes the proposal if there is one that merges cleanly. It notes what it approves before it pushes.
func (r *review) merge(ctx context.Context) {
	git := func(command string) (string, error) { return r.reviewer.Git(ctx, strings.Fields(command)...) }
	if r.reviewer.Checkout(ctx, "main") != nil {
		return
	}
	if out, err := git("merge --no-ff origin/" + proposal); err != nil || strings.Contains(out, "up to date") {
		return
	}
	lines, _ := git("grep version:")
	for _, match := range versionLine.FindAllStringSubmatch(lines, -1) {
		r.account.merge(content{filed(match[1]), match[2]})
	}
	for file := range strings.FieldsSeq(must(git("diff --name-only --no-renames --diff-filter=D origin/main HEAD"))) {
		if gone := filed(file); r.removed[file] == nil {
			r.removed[file] = r.account.permit(approved, func(c stored) bool { return c.target == reviewed && c.id == gone })
		}
	}
	if _, err := git("push origin HEAD"); err != nil {
		return // a mirror has just committed
	}
	r.merges++
	r.journal.Printf("merged %s", must(git("log -1 --format=%h:%s HEAD^2")))
	files := strings.Fields(must(git("ls-files")))
	for file, withdraw := range r.removed {
		if slices.Contains(files, file) {
			withdraw()
			delete(r.removed, file)
		}
	}
}
