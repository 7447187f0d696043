package git

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Commit describes a commit.
type Commit struct {
	Parents []Hash
	Message string
	// Ours says that the commit is as SyncSet made it. Anyone who can push can claim that.
	Ours bool
}

// Describe reads a commit.
func (r *Repository) Describe(commit Hash) (Commit, error) {
	c, err := readCommit(r.load, commit)
	if err != nil {
		return Commit{}, err
	}
	message, sealed := strings.CutSuffix(c.Message, seal(c.TreeHash))
	named := func(s object.Signature) bool { return s.Name == defaultName && s.Email == defaultEmail }
	return Commit{Parents: c.ParentHashes, Message: message, Ours: sealed || named(c.Author) && named(c.Committer)}, nil
}

func readCommit(load loader, hash Hash) (*object.Commit, error) {
	var commit object.Commit
	encoded, err := load(plumbing.CommitObject, hash)
	if err == nil {
		err = commit.Decode(encoded)
	}
	if err != nil {
		return nil, fmt.Errorf("commit %s: %w", hash, err)
	}
	return &commit, nil
}

func firstParent(c *object.Commit) Hash {
	if len(c.ParentHashes) == 0 {
		return Hash{}
	}
	return c.ParentHashes[0]
}

// Descends reports whether commit is ancestor or descends from it. It fetches as much history as it takes to be sure.
func (r *Repository) Descends(ctx context.Context, remote Remote, commit, ancestor Hash) (descends bool, err error) {
	err = r.withHistory(ctx, remote, func() (err error) {
		descends, err = r.descends(commit, ancestor)
		return err
	})
	return descends, err
}

// descends stands in for Commit.IsAncestor, which needs all history to say no (TestDescendsStopsWhereHistoriesMeet).
func (r *Repository) descends(commit, ancestor Hash) (bool, error) {
	if commit.IsZero() || ancestor.IsZero() {
		return false, nil
	}
	// Nothing behind the ancestor leads to it, so a second walk from there ends the first where
	// they meet. Dates only choose which goes next: a wrong clock costs time, not the answer.
	search, behind := walk{clone: r, seen: map[Hash]bool{}}, walk{clone: r, seen: map[Hash]bool{}}
	if err := search.add(commit); err != nil {
		return false, err
	}
	if err := behind.add(ancestor); err != nil {
		return false, err
	}
	for !search.seen[ancestor] && len(search.queue) > 0 {
		var err error
		if len(behind.queue) > 0 && byDate(behind.newest(), search.newest()) > 0 {
			err = behind.add(behind.pop().ParentHashes...)
		} else if c := search.pop(); !behind.seen[c.Hash] {
			err = search.add(c.ParentHashes...)
		}
		if err != nil {
			return false, err
		}
	}
	if search.seen[ancestor] {
		return r.Has(ancestor), r.need(ancestor)
	}
	// The way to the ancestor could lead through any missing commit that is not behind it.
	for _, hash := range search.missing {
		for !behind.seen[hash] {
			if len(behind.queue) == 0 {
				return false, errShallow
			}
			if err := behind.add(behind.pop().ParentHashes...); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}

func (r *Repository) need(commit Hash) error {
	if !commit.IsZero() && !r.Has(commit) {
		return errShallow
	}
	return nil
}

// walk visits commits, newest first.
type walk struct {
	clone   *Repository
	seen    map[Hash]bool
	queue   []*object.Commit // oldest first
	missing []Hash           // seen, but not in the clone
}

func byDate(a, b *object.Commit) int { return a.Committer.When.Compare(b.Committer.When) }

func (w *walk) add(hashes ...Hash) error {
	for _, hash := range hashes {
		if w.seen[hash] {
			continue
		}
		w.seen[hash] = true
		if !w.clone.Has(hash) {
			w.missing = append(w.missing, hash)
			continue
		}
		c, err := readCommit(w.clone.load, hash)
		if err != nil {
			return err
		}
		at, _ := slices.BinarySearchFunc(w.queue, c, byDate)
		w.queue = slices.Insert(w.queue, at, c)
	}
	return nil
}

func (w *walk) newest() *object.Commit { return w.queue[len(w.queue)-1] }

func (w *walk) pop() *object.Commit {
	c := w.newest()
	w.queue = w.queue[:len(w.queue)-1]
	return c
}
