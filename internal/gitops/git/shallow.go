package git

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"syncset.dev/syncset/internal/core/problem"
)

// errShallow says that an answer depends on commits that have not been fetched.
var errShallow = errors.New("the clone lacks history")

// withHistory fetches more and more history, until ask has enough.
func (r *Repository) withHistory(ctx context.Context, remote Remote, ask func() error) error {
	err := ask()
	for _, depth := range []int{8, 64, 512, 4096, math.MaxInt32} {
		if !errors.Is(err, errShallow) {
			return err
		}
		if err := r.deepen(ctx, remote, depth); err != nil {
			return r.failed(ctx, remote, err)
		}
		err = ask()
	}
	if errors.Is(err, errShallow) {
		return remote.explain(ctx, problem.New(ReasonRemoteFailed, "the server lacks history that is needed").WithHint("if the repository is a shallow clone, run git fetch --unshallow there"))
	}
	return err
}

// deepen fetches the known branches to a depth.
func (r *Repository) deepen(ctx context.Context, remote Remote, depth int) error {
	s, branches, err := r.connect(ctx, remote, transport.UploadPackServiceName)
	if err != nil {
		return err
	}
	defer s.close()
	q := query{haves: slices.Collect(maps.Values(r.tips)), depth: depth}
	for branch := range r.tips {
		if tip, ok := branches[branch]; ok {
			q.wants = append(q.wants, tip)
		}
	}
	if len(q.wants) == 0 {
		return problem.New(ReasonRemoteFailed, "the branches were deleted while their history was being fetched").WithHint("push them again")
	}
	return r.download(ctx, s, q)
}

// shallows lists the commits of which the clone lacks a parent. A server must be told of them, or it
// takes the clone to have all that they reach.
func (r *Repository) shallows() ([]Hash, error) {
	for hash := range r.edge {
		if !r.Has(hash) {
			delete(r.edge, hash)
			continue
		}
		c, err := readCommit(r.load, hash)
		if err != nil {
			return nil, err
		}
		if r.hasAll(c.ParentHashes) {
			delete(r.edge, hash)
		}
	}
	return slices.Collect(maps.Keys(r.edge)), nil
}

func (r *Repository) hasAll(hashes []Hash) bool {
	return !slices.ContainsFunc(hashes, func(hash Hash) bool { return !r.Has(hash) })
}
