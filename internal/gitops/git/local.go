package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"syncset.dev/syncset/internal/core/problem"
)

// unpackLimit is the number of objects from which a push is kept as a pack, as in git.
const unpackLimit = 100

// local is a session with a repository on this machine. It runs no hooks.
// go-git's file transport would run git (TestLeavesNoFilesAndRunsNoProgram).
type local struct {
	dir     string // the git directory
	config  *config.Config
	objects *filesystem.Storage
	clone   *Repository
}

func openLocal(path string, clone *Repository) (session, error) {
	for _, dir := range []string{filepath.Join(path, ".git"), path} {
		if _, err := os.Stat(filepath.Join(dir, "objects")); errors.Is(err, fs.ErrPermission) {
			return nil, err
		} else if err != nil {
			continue
		}
		file, err := os.ReadFile(filepath.Join(dir, "config"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		l := &local{dir: dir, config: config.New(), objects: openObjects(dir, newCache()), clone: clone}
		if config.NewDecoder(bytes.NewReader(file)).Decode(l.config) != nil {
			return nil, problem.New(ReasonRemoteFailed, "the repository's config does not parse").WithHint("check it with git config --list")
		}
		if extensions := l.config.Section("extensions"); extensions.Option("objectFormat") == "sha256" || extensions.Option("refStorage") == "reftable" {
			return nil, problem.New(ReasonInvalidSettings, "file:// does not support this repository's format").WithHint("make it with --object-format=sha1 --ref-format=files")
		}
		return l, nil
	}
	return nil, problem.New(ReasonRepositoryNotFound, "there is no repository at this path").WithHint("check the URL, or make one with git init --bare")
}

func (l *local) close() { _ = l.objects.Close() }

func (l *local) download(ctx context.Context, q query, pack io.Writer) ([]Hash, error) {
	objects := parcel{load: l.objects.EncodedObject, known: l.clone.Has}
	var shallows []Hash
	visited := map[Hash]bool{}
	for level, depth := q.wants, 1; len(level) > 0; depth++ {
		var parents []Hash
		for _, hash := range level {
			if visited[hash] || q.depth == 0 && l.clone.Has(hash) {
				continue
			}
			visited[hash] = true
			c, err := readCommit(objects.load, hash)
			if err != nil {
				return nil, err
			}
			objects.add(hash)
			if err := objects.addTree(ctx, Hash{}, c.TreeHash); err != nil {
				return nil, err
			}
			if depth == q.depth {
				shallows = append(shallows, hash)
			} else {
				parents = append(parents, c.ParentHashes...)
			}
		}
		level = parents
	}
	return shallows, objects.writePack(ctx, pack)
}

func (l *local) upload(ctx context.Context, u update, objects *parcel) error {
	if l.checkedOut(u.branch) {
		return problem.New(ReasonPushRefused, "branch %s is checked out in the repository", u.branch).WithHint("use a bare one, or check out another branch")
	}
	if err := l.store(ctx, objects); err != nil {
		return err
	}
	// A repository that was replaced since the last fetch may lack the commit that the new ones rest on.
	for commit := u.next; !commit.IsZero(); {
		c, err := readCommit(l.objects.EncodedObject, commit)
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			return problem.New(ReasonPushRefused, "the repository has lost the history of the commit for branch %s", u.branch).WithHint("fetch and commit again")
		} else if err != nil {
			return err
		}
		if !l.clone.unsent[commit] {
			break
		}
		commit = firstParent(c)
	}
	return l.swap(ctx, u)
}

// checkedOut reports whether to move the branch would leave a work tree behind, whose next commit would undo the push.
func (l *local) checkedOut(branch string) bool {
	if slices.Contains([]string{"ignore", "warn", "false"}, l.config.Section("receive").Option("denyCurrentBranch")) {
		return false
	}
	heads, _ := fs.Glob(os.DirFS(l.dir), "worktrees/*/HEAD")
	if l.config.Section("core").Option("bare") != "true" {
		heads = append(heads, "HEAD")
	}
	return slices.ContainsFunc(heads, func(name string) bool {
		head, _ := fs.ReadFile(os.DirFS(l.dir), name)
		return strings.TrimSpace(string(head)) == "ref: "+branchPrefix+branch
	})
}

func (l *local) store(ctx context.Context, objects *parcel) error {
	if len(objects.objects) >= unpackLimit {
		return addPack(l.objects, func(pack io.Writer) error { return objects.writePack(ctx, pack) })
	}
	for _, hash := range objects.objects {
		encoded, err := objects.load(plumbing.AnyObject, hash)
		if err != nil {
			return err
		}
		if _, err := l.objects.SetEncodedObject(encoded); err != nil {
			return err
		}
	}
	return ctx.Err()
}
