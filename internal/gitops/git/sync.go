package git

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/fence"
)

// Fetch returns all of the remote's branches with their tips, and fetches those for which want is
// true, unless it has their tips. A branch that is new to the clone comes without its history.
// An empty repository has no branches and is no error.
func (r *Repository) Fetch(ctx context.Context, remote Remote, want func(branch string) bool) (map[string]Hash, error) {
	branches, err := r.fetch(ctx, remote, want)
	if err != nil {
		return nil, r.failed(ctx, remote, err)
	}
	return branches, nil
}

func (r *Repository) fetch(ctx context.Context, remote Remote, want func(branch string) bool) (map[string]Hash, error) {
	s, branches, err := r.connect(ctx, remote, transport.UploadPackServiceName)
	if err != nil {
		return nil, err
	}
	defer s.close()

	tips := map[string]Hash{}
	q := query{haves: slices.Collect(maps.Values(r.tips))}
	for branch, tip := range branches {
		if !want(branch) {
			continue
		}
		tips[branch] = tip
		if r.Has(tip) {
			q.haves = append(q.haves, tip)
			delete(r.unsent, tip)
			continue
		}
		q.wants = append(q.wants, tip)
		if _, known := r.tips[branch]; !known {
			q.depth = 1
		}
	}
	if len(q.wants) > 0 {
		if err := r.download(ctx, s, q); err != nil {
			return nil, err
		}
	}
	r.tips = tips
	return branches, nil
}

func (r *Repository) download(ctx context.Context, s session, q query) (err error) {
	if q.shallows, err = r.shallows(); err != nil {
		return err
	}
	err = addPack(r.fetched, func(pack io.Writer) error {
		shallows, err := s.download(ctx, q, pack)
		for _, hash := range shallows {
			r.edge[hash] = true
		}
		return err
	})
	before := r.packsSize
	if r.tidyPacks(); q.depth > 0 {
		r.neededSize += r.packsSize - before
	}
	if err != nil {
		return err
	}
	if !r.hasAll(q.wants) {
		return problem.New(ReasonRemoteFailed, "the server left out a commit that it offered").WithHint("check the repository with git fsck")
	}
	return nil
}

// Push moves a branch from old (zero: it must not exist) to next (zero: delete it), which need not
// descend from old. It returns ErrMoved if the branch is not at old.
func (r *Repository) Push(ctx context.Context, remote Remote, branch string, old, next Hash) error {
	if err := ValidBranch(branch); err != nil {
		return err
	}
	err := r.push(ctx, remote, update{branch: branch, old: old, next: next})
	if Reason(err) == ReasonPushRefused {
		// Each server has its own words for a lost race, so look at the branch.
		if s, branches, again := r.connect(ctx, remote, transport.ReceivePackServiceName); again == nil {
			s.close()
			if branches[branch] != old {
				err = moved(branch)
			}
		}
	}
	if err != nil {
		return r.failed(ctx, remote, err)
	}
	return nil
}

func (r *Repository) push(ctx context.Context, remote Remote, u update) error {
	s, branches, err := r.connect(ctx, remote, transport.ReceivePackServiceName)
	if err != nil {
		return err
	}
	defer s.close()
	if branches[u.branch] != u.old {
		return moved(u.branch)
	}
	if u.old == u.next {
		return nil
	}
	objects, err := r.outgoing(ctx, u.next)
	if err != nil {
		return err
	}
	if err := fence.Pass(ctx); err != nil {
		return err
	}
	if err := s.upload(ctx, u, objects); err != nil {
		return err
	}
	for _, hash := range objects.objects {
		delete(r.unsent, hash)
	}
	if u.next.IsZero() {
		delete(r.tips, u.branch)
	} else {
		r.tips[u.branch] = u.next
	}
	return nil
}

// outgoing collects the unsent commits that lead to tip, and what each changed. Any other commit
// came from the remote or went there.
func (r *Repository) outgoing(ctx context.Context, tip Hash) (*parcel, error) {
	if !tip.IsZero() && !r.Has(tip) {
		return nil, fmt.Errorf("commit %s: %w", tip, plumbing.ErrObjectNotFound)
	}
	var commits []*object.Commit
	for r.unsent[tip] {
		c, err := readCommit(r.load, tip)
		if err != nil {
			return nil, err
		}
		commits, tip = append(commits, c), firstParent(c)
	}
	base, err := r.treeAt(tip, "")
	if err != nil {
		return nil, err
	}
	objects := &parcel{load: r.load}
	for _, c := range slices.Backward(commits) {
		objects.add(c.Hash)
		if err := objects.addTree(ctx, base, c.TreeHash); err != nil {
			return nil, err
		}
		base = c.TreeHash
	}
	return objects, nil
}
