package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"syncset.dev/syncset/internal/core/problem"
)

// go-git neither takes nor skips git's lock files (TestLockedBranch), so a local repository's branches are handled here.

const (
	packedRefs = "packed-refs"
	lockSuffix = ".lock"
)

// branches reads loose refs first: git packs a ref before it removes the loose one, so none is missed.
func (l *local) branches(context.Context) (map[string]Hash, error) {
	files := os.DirFS(l.dir)
	branches := map[string]Hash{}
	err := fs.WalkDir(files, path.Clean(branchPrefix), func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() || strings.HasSuffix(name, lockSuffix) {
			return ignoreMissing(err)
		}
		data, err := fs.ReadFile(files, name)
		if tip := strings.TrimSpace(string(data)); plumbing.IsHash(tip) {
			branches[strings.TrimPrefix(name, branchPrefix)] = plumbing.NewHash(tip)
		}
		return ignoreMissing(err)
	})
	if err != nil {
		return nil, err
	}
	packed, err := fs.ReadFile(files, packedRefs)
	for line := range strings.Lines(string(packed)) {
		tip, branch, ok := strings.Cut(strings.TrimSpace(line), " "+branchPrefix)
		if _, loose := branches[branch]; ok && !loose {
			branches[branch] = plumbing.NewHash(tip)
		}
	}
	return branches, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// swap moves a branch under the lock that git itself takes.
func (l *local) swap(ctx context.Context, u update) error {
	branches, err := l.branches(ctx)
	if err != nil {
		return err
	}
	for other := range branches {
		if strings.HasPrefix(other, u.branch+"/") || strings.HasPrefix(u.branch, other+"/") {
			return problem.New(ReasonPushRefused, "branch %s cannot exist beside one whose name continues or begins its own", u.branch).WithHint("rename either")
		}
	}
	name := branchPrefix + u.branch
	defer l.removeEmptyParents(name)
	ref, err := l.lock(name)
	if err != nil {
		return err
	}
	defer ref.release()
	if branches, err = l.branches(ctx); err != nil {
		return err
	}
	if branches[u.branch] != u.old {
		return moved(u.branch)
	}
	if !u.next.IsZero() {
		removeIfEmptyDir(ref.path)
		return ref.replace(u.next.String() + "\n")
	}

	// The lock is held until the loose ref is gone too, or git could pack it again.
	packed, err := l.lock(packedRefs)
	if err != nil {
		return err
	}
	defer packed.release()
	data, err := os.ReadFile(packed.path)
	if ignoreMissing(err) != nil {
		return err
	}
	var rest strings.Builder
	for line := range strings.Lines(string(data)) {
		if !strings.HasSuffix(strings.TrimSpace(line), " "+name) {
			rest.WriteString(line)
		}
	}
	if rest.Len() != len(data) {
		if err := replaceFile(packed.path, ".new", rest.String()); err != nil {
			return err
		}
	}
	_ = os.Remove(filepath.Join(l.dir, "logs", name))
	return ignoreMissing(os.Remove(ref.path))
}

// removeEmptyParents clears the way for a branch with the name of such a directory.
func (l *local) removeEmptyParents(name string) {
	for dir := path.Dir(name); strings.HasPrefix(dir, branchPrefix); dir = path.Dir(dir) {
		removeIfEmptyDir(filepath.Join(l.dir, dir))
	}
}

// removeIfEmptyDir spares a file: its name cannot end in a slash.
func removeIfEmptyDir(name string) { _ = os.Remove(name + "/") }

// lockedFile is a file that git leaves alone until it is replaced or released.
type lockedFile struct {
	path     string
	replaced bool
}

func (l *local) lock(name string) (*lockedFile, error) {
	file := filepath.Join(l.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(file+lockSuffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, problem.New(ReasonPushRefused, "another process has locked %s", name).WithHint("if none is running, remove %s", name+lockSuffix)
	} else if err != nil {
		return nil, err
	}
	_ = lock.Close()
	return &lockedFile{path: file}, nil
}

func (f *lockedFile) replace(content string) error {
	err := replaceFile(f.path, lockSuffix, content)
	f.replaced = err == nil
	return err
}

func (f *lockedFile) release() {
	if !f.replaced {
		_ = os.Remove(f.path + lockSuffix)
	}
}

func replaceFile(name, stagingSuffix, content string) error {
	if err := os.WriteFile(name+stagingSuffix, []byte(content), 0o666); err != nil {
		return err
	}
	return os.Rename(name+stagingSuffix, name)
}
