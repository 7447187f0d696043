package git

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"syncset.dev/syncset/internal/infra/fence"
)

// Fetch returns all of the remote's branches with their tips, and fetches those for which want is
// true, unless it has their tips. An empty repository has no branches and is no error.
func (r *Repository) Fetch(ctx context.Context, remote Remote, want func(branch string) bool) (map[string]Hash, error) {
	branches, err := r.fetch(ctx, remote, want)
	if err != nil {
		return nil, remote.explain(ctx, err)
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
	wants, haves := map[Hash]bool{}, map[Hash]bool{}
	for _, tip := range r.tips {
		haves[tip] = true
	}
	for branch, tip := range branches {
		if !want(branch) {
			continue
		}
		tips[branch] = tip
		if r.has(tip) {
			haves[tip] = true
			delete(r.unsent, tip)
		} else {
			wants[tip] = true
		}
	}
	if len(wants) > 0 {
		if err := r.download(ctx, s, slices.Collect(maps.Keys(wants)), slices.Collect(maps.Keys(haves))); err != nil {
			return nil, err
		}
	}
	r.tips = tips
	return branches, nil
}

func (r *Repository) download(ctx context.Context, s session, wants, haves []Hash) error {
	pack, err := newSpool(r.dir)
	if err != nil {
		return err
	}
	defer pack.discard()
	if err := s.download(ctx, wants, haves, pack); err != nil {
		return err
	}
	if err := r.addPack(pack); err != nil {
		return err
	}
	if slices.ContainsFunc(wants, func(tip Hash) bool { return !r.has(tip) }) {
		return failf(ReasonRemoteFailed, "the server left out a commit that it offered; check the repository with git fsck")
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
		return remote.explain(ctx, err)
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
	for _, it := range objects.objects {
		delete(r.unsent, it.hash)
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
	if !tip.IsZero() && !r.has(tip) {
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
		objects.objects = append(objects.objects, item{kind: plumbing.CommitObject, hash: c.Hash})
		if err := objects.addTree(ctx, base, c.TreeHash); err != nil {
			return nil, err
		}
		base = c.TreeHash
	}
	return objects, nil
}
