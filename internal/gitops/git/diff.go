package git

import (
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// A few trees that name each other many times can describe billions of paths.
const (
	maxPaths      = 2_000_000
	maxPathLength = 4096
)

// Change is a file whose content or mode differs between two commits.
type Change struct {
	Path string
	// Old is zero for a new file, and New for a removal.
	Old, New Hash
	// Irregular says that New is a symlink or a submodule.
	Irregular bool
}

// Diff lists, in the order of their paths, the files under dir ("" is the root) that differ between
// two commits, either of which may be zero. Paths are relative to dir. A dir that is missing or is
// no directory has no files.
func (r *Repository) Diff(from, to Hash, dir string) ([]Change, error) {
	before, err := r.treeAt(from, dir)
	if err != nil {
		return nil, err
	}
	after, err := r.treeAt(to, dir)
	if err != nil {
		return nil, err
	}
	d := differ{load: r.load}
	if err := d.compare("", before, after); err != nil {
		return nil, err
	}
	return d.changes, nil
}

// treeAt finds a directory of a commit, or returns zero.
func (r *Repository) treeAt(commit Hash, dir string) (Hash, error) {
	if commit.IsZero() {
		return Hash{}, nil
	}
	c, err := readCommit(r.load, commit)
	if err != nil {
		return Hash{}, err
	}
	hash := c.TreeHash
	for name := range strings.SplitSeq(dir, "/") {
		if name == "" || name == "." {
			continue
		}
		entries, err := readTree(r.load, hash)
		if err != nil {
			return Hash{}, err
		}
		hash = entries.find(name, filemode.Dir).Hash
	}
	return hash, nil
}

// differ stands in for object.DiffTree, which takes a directory that it cannot read for the end of its
// parent, and so reports removals that nobody made (TestDiffOfATreeThatCannotBeRead).
type differ struct {
	load    loader
	paths   int
	changes []Change
}

func (d *differ) compare(prefix string, from, to Hash) error {
	if from == to {
		return nil
	}
	before, err := readTree(d.load, from)
	if err != nil {
		return err
	}
	after, err := readTree(d.load, to)
	if err != nil {
		return err
	}
	for old, next := range pairs(before, after) {
		if old == next {
			continue
		}
		either := next
		if next.Hash.IsZero() {
			either = old
		}
		path := prefix + either.Name
		if d.paths++; d.paths > maxPaths || len(path) > maxPathLength {
			return fmt.Errorf("%w: the directory has more than %d paths, or one of more than %d bytes", ErrTooLarge, maxPaths, maxPathLength)
		}
		if either.Mode == filemode.Dir {
			if err := d.compare(path+"/", old.Hash, next.Hash); err != nil {
				return err
			}
			continue
		}
		regular := next.Mode.IsRegular() || next.Mode == filemode.Executable
		d.changes = append(d.changes, Change{Path: path, Old: old.Hash, New: next.Hash, Irregular: !next.Hash.IsZero() && !regular})
	}
	return nil
}
