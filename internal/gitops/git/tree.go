package git

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"syncset.dev/syncset/internal/core/problem"
)

// entry is one line of a tree. One with the zero Hash stands for none.
type entry = object.TreeEntry

// tree is a directory's entries in git's order.
type tree []entry

// compareEntries is git's order, in which a directory's name ends in a slash.
func compareEntries(a, b entry) int {
	key := func(e entry) string {
		if e.Mode == filemode.Dir {
			return e.Name + "/"
		}
		return e.Name
	}
	return strings.Compare(key(a), key(b))
}

// readTree loads a tree. The zero Hash is an empty one.
func readTree(load loader, hash Hash) (tree, error) {
	if hash.IsZero() {
		return nil, nil
	}
	encoded, err := load(plumbing.TreeObject, hash)
	if err != nil {
		return nil, fmt.Errorf("tree %s: %w", hash, err)
	}
	var t object.Tree
	if err = t.Decode(encoded); err != nil && !errors.Is(err, object.ErrMalformedTree) {
		return nil, fmt.Errorf("tree %s: %w", hash, err)
	}
	if err != nil || !tree(t.Entries).valid() {
		return nil, problem.New(ReasonGitFailed, "tree %s is malformed", hash).WithHint("check the repository with git fsck")
	}
	return t.Entries, nil
}

// valid refuses what go-git lets through, and what could show a reviewer another file than is applied (TestMalformedTrees).
func (t tree) valid() bool {
	for i, e := range t {
		if e.Hash.IsZero() || strings.Contains(e.Name, "/") || i > 0 && compareEntries(t[i-1], e) >= 0 {
			return false
		}
	}
	return true
}

// find returns the directory of that name if mode is Dir, and otherwise anything else of that name.
func (t tree) find(name string, mode filemode.FileMode) entry {
	if i, ok := slices.BinarySearchFunc(t, entry{Name: name, Mode: mode}, compareEntries); ok {
		return t[i]
	}
	return entry{}
}

// pairs yields the entries of two trees side by side. One of a pair may not exist.
func pairs(a, b tree) iter.Seq2[entry, entry] {
	return func(yield func(entry, entry) bool) {
		for len(a) > 0 || len(b) > 0 {
			var left, right entry
			switch {
			case len(b) == 0:
				left, a = a[0], a[1:]
			case len(a) == 0:
				right, b = b[0], b[1:]
			default:
				order := compareEntries(a[0], b[0])
				if order <= 0 {
					left, a = a[0], a[1:]
				}
				if order >= 0 {
					right, b = b[0], b[1:]
				}
			}
			if !yield(left, right) {
				return
			}
		}
	}
}
