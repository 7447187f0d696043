package lab

import (
	"context"
	"os"
	"path/filepath"
)

// Reviewer is a person with a clone and the git command. The clone's origin is the repository's
// directory, so it works while the remote is down, and is not counted.
type Reviewer struct {
	// Dir is the work tree.
	Dir string
}

// NewReviewer clones the repository, which may be empty.
func (r *GitRemote) NewReviewer(ctx context.Context) (Reviewer, error) {
	dir, err := os.MkdirTemp(filepath.Dir(r.Dir), "clone-")
	if err != nil {
		return Reviewer{}, err
	}
	_, err = runGit(ctx, dir, "-c", "init.defaultBranch=main", "clone", "--template=", r.Dir, ".")
	return Reviewer{Dir: dir}, err
}

// Git runs git in the clone, and returns its output without the last newline.
func (v Reviewer) Git(ctx context.Context, args ...string) (string, error) {
	return runGit(ctx, v.Dir, args...)
}

// Checkout fetches, and makes the work tree what a branch is on the remote.
func (v Reviewer) Checkout(ctx context.Context, branch string) error {
	return v.each(ctx, []string{"fetch", "--prune"}, []string{"checkout", "--force", "-B", branch, "origin/" + branch})
}

// Write saves a file in the work tree. Its name has slashes.
func (v Reviewer) Write(name, content string) error {
	file := filepath.Join(v.Dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(content), 0o600)
}

// Push commits the work tree, changed or not, and pushes the current branch.
func (v Reviewer) Push(ctx context.Context, message string) error {
	return v.each(ctx, []string{"add", "--all"}, []string{"commit", "--allow-empty", "--message", message}, []string{"push", "origin", "HEAD"})
}

// Merge merges one branch of the remote into another with a merge commit, and pushes that.
func (v Reviewer) Merge(ctx context.Context, from, into string) error {
	if err := v.Checkout(ctx, into); err != nil {
		return err
	}
	return v.each(ctx, []string{"merge", "--no-ff", "origin/" + from}, []string{"push", "origin", "HEAD"})
}

func (v Reviewer) each(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := v.Git(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
