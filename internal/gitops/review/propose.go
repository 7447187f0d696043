package review

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
)

// propose makes the branch one commit on the approved tip, or deletes it if nothing is pending.
func (r *repository) propose(ctx context.Context, b *batch, directories []*directory) error {
	err := r.mayReplace(ctx, b, directories)
	switch {
	case err != nil && len(b.changes) == 0: // a branch that merely has a name like ours
		err = nil
	case err != nil:
		return err
	case len(b.changes) == 0:
		err = r.push(ctx, b.branch, git.Hash{})
	default:
		err = r.rebuild(ctx, b)
	}
	if err != nil {
		return err
	}
	counts := map[string]int32{}
	for _, c := range b.changes {
		counts[c.target]++
	}
	for _, d := range directories {
		proposals := slices.DeleteFunc(d.status.Proposals, func(p v1alpha1.Proposal) bool { return p.Branch == b.branch })
		if n := counts[d.target]; n > 0 {
			proposals = append(proposals, v1alpha1.Proposal{Branch: b.branch, Commit: r.tips[b.branch].String(), Changes: n})
		}
		slices.SortFunc(proposals, func(a, b v1alpha1.Proposal) int { return cmp.Compare(a.Branch, b.Branch) })
		d.status.Proposals = proposals
	}
	return nil
}

// mayReplace fails unless nothing of anybody else's is lost with the branch.
func (r *repository) mayReplace(ctx context.Context, b *batch, directories []*directory) error {
	const clash = "BranchClash"
	if err := git.ValidBranch(b.branch); err != nil {
		return restate(git.ReasonInvalidSettings, "spec.git.proposalBranch", err)
	}
	elsewhere := sets.New[string]()
	for _, d := range r.manager.all() {
		if d.url == r.access.url && d.branch == b.branch {
			return problem.New(clash, "%s is the branch of SyncTarget %s", b.branch, d.target).WithHint("choose another spec.git.proposalBranch")
		}
		if d.repository != r {
			elsewhere.Insert(d.target)
		}
	}
	if slices.ContainsFunc(b.directories, func(d *directory) bool { return d.branch != b.directories[0].branch }) {
		return problem.New(clash, "targets with different approved branches propose on %s", b.branch).WithHint("put {target} in spec.git.proposalBranch")
	}
	tip := r.tips[b.branch]
	if tip.IsZero() {
		return nil
	}
	commit, err := r.clone.Describe(tip)
	if err != nil {
		return err
	}
	if commit.Ours {
		if !slices.Contains(trailers(commit.Message, trailerHub), r.manager.options.HubID) || elsewhere.HasAny(trailers(commit.Message, trailerTarget)...) {
			return problem.New(clash, "another hub, or a target with other credentials, proposes on %s", b.branch).
				WithHint("choose another spec.git.proposalBranch")
		}
		return nil
	}
	for _, d := range directories {
		if ours := slices.Contains(b.directories, d) || d.hasProposal(b.branch); ours && !d.tip.IsZero() {
			if merged, err := r.merged(ctx, tip, d.tip); merged || err != nil {
				return err
			}
		}
	}
	return problem.New("ForeignCommits", "branch %s has somebody else's commits, so it is not rebuilt", b.branch).WithHint("merge it, or delete it")
}

// merged reports whether a branch is in the approved history, or has the approved content, as after a squash.
func (r *repository) merged(ctx context.Context, tip, approved git.Hash) (bool, error) {
	if descends, err := r.clone.Descends(ctx, r.remote, approved, tip); descends || err != nil {
		return descends, err
	}
	differences, err := r.clone.Diff(approved, tip, "")
	return len(differences) == 0 && err == nil, err
}

func (r *repository) rebuild(ctx context.Context, b *batch) error {
	approved, tip := r.tips[b.directories[0].branch], r.tips[b.branch]
	files, err := r.files(b)
	if err != nil {
		return err
	}
	if !tip.IsZero() {
		commit, err := r.clone.Describe(tip)
		if err != nil {
			return err
		}
		if slices.Equal(commit.Parents, []git.Hash{approved}) {
			proposed, err := r.clone.Diff(approved, tip, "")
			differs := func(c git.Change) bool { blob, ok := files[c.Path]; return !ok || blob != c.New }
			if err != nil || len(proposed) == len(files) && !slices.ContainsFunc(proposed, differs) {
				return err
			}
		}
	}
	return r.commit(ctx, b, approved, files)
}
