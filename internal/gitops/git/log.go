package git

import (
	"context"
	"maps"
	"slices"
)

// Step is what one commit did to a directory, compared with its first parent.
type Step struct {
	Commit, Parent Hash
	Changes        []Change
}

// Log is the steps of a branch, the oldest first.
type Log []Step

// Log returns the commits of since..tip, along first parents, that changed dir. If since is zero or not
// to be had, all history counts, but for its root. It fetches as much history as that takes.
func (r *Repository) Log(ctx context.Context, remote Remote, since, tip Hash, dir string) (log Log, err error) {
	var commits []Hash
	var parent Hash
	err = r.withHistory(ctx, remote, func() (err error) {
		if commits, parent, err = r.firstParents(since, tip); err != nil {
			return err
		}
		return r.need(parent)
	})
	if err != nil {
		return nil, err
	}
	for _, commit := range slices.Backward(commits) {
		if !parent.IsZero() {
			changes, err := r.Diff(parent, commit, dir)
			if err != nil {
				return nil, err
			}
			if len(changes) > 0 {
				log = append(log, Step{Commit: commit, Parent: parent, Changes: changes})
			}
		}
		parent = commit
	}
	return log, nil
}

// Removed returns the sorted paths that some step removed, and no later one brought back.
func (l Log) Removed() []string {
	removed := map[string]bool{}
	for _, step := range l {
		for _, change := range step.Changes {
			if change.New.IsZero() {
				removed[change.Path] = true
			} else {
				delete(removed, change.Path)
			}
		}
	}
	return slices.Sorted(maps.Keys(removed))
}

// revertReach is the number of commits within which Reverts looks for a file's earlier content.
const revertReach = 500

// Reverts returns those of a step's changes that take a file back to what it was at some time. A removal always does.
func (r *Repository) Reverts(ctx context.Context, remote Remote, step Step, dir string) (reverts []Change, err error) {
	sought := map[string]Change{}
	for _, change := range step.Changes {
		if change.New.IsZero() {
			reverts = append(reverts, change)
		} else {
			sought[change.Path] = change
		}
	}
	at, left := step.Parent, revertReach
	err = r.withHistory(ctx, remote, func() error {
		for ; len(sought) > 0 && !at.IsZero() && left > 0; left-- {
			c, err := readCommit(r.load, at)
			if err != nil {
				return err
			}
			if err := r.need(firstParent(c)); err != nil {
				return err
			}
			changes, err := r.Diff(firstParent(c), at, dir)
			if err != nil {
				return err
			}
			for _, earlier := range changes {
				if change, ok := sought[earlier.Path]; ok && change.New == earlier.Old {
					reverts = append(reverts, change)
					delete(sought, change.Path)
				}
			}
			at = firstParent(c)
		}
		return nil
	})
	return reverts, err
}

// firstParents lists since..tip along first parents, newest first, and the parent of the oldest.
func (r *Repository) firstParents(since, tip Hash) (commits []Hash, base Hash, err error) {
	for base = tip; base != since && !base.IsZero() && r.Has(base); {
		c, err := readCommit(r.load, base)
		if err != nil {
			return nil, Hash{}, err
		}
		commits, base = append(commits, base), firstParent(c)
	}
	if base == since {
		return commits, base, nil
	}
	if !r.Has(since) { // but it may lie on a merged branch that is not all here
		_, err := r.descends(tip, since)
		return commits, base, err
	}
	// The line has passed since by, or ends with the clone: find where the two part, if they do by then.
	for low := 0; low < len(commits); {
		middle := (low + len(commits)) / 2
		shared, err := r.descends(since, commits[middle])
		if err != nil {
			return nil, Hash{}, err
		}
		if shared {
			commits, base = commits[:middle], commits[middle]
		} else {
			low = middle + 1
		}
	}
	return commits, base, nil
}
