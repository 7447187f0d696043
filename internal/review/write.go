package review

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/git"
	"syncset.dev/syncset/inventory"
)

// batch is what goes onto one branch in one commit.
type batch struct {
	branch      string
	directories []*directory
	changes     []change
}

// write mirrors and proposes. It reports false if somebody else's push came between.
func (r *repository) write(ctx context.Context, directories []*directory) bool {
	mirrors, proposals := map[string]*batch{}, map[string]*batch{}
	for _, d := range directories {
		d.unwritable = nil
		if d.complete = d.unreachable == nil && d.config.Load().Complete(); !d.complete {
			continue
		}
		d.unwritable = faultOf(d.weigh(ctx))
		if !d.reviewed() {
			b := join(mirrors, d.branch, d)
			b.changes = slices.AppendSeq(b.changes, maps.Values(d.pending))
			continue
		}
		for _, c := range d.pending {
			b := join(proposals, d.branches.expand(d.target, cmp.Or(c.syncSets...)), d)
			b.changes = append(b.changes, c)
		}
		for branch := range r.tips {
			if d.proposesOn(branch) {
				join(proposals, branch, nil)
			}
		}
		d.status.Proposals = slices.DeleteFunc(d.status.Proposals, func(p v1alpha1.Proposal) bool { return r.tips[p.Branch].IsZero() })
	}

	undisturbed := true
	settle := func(b *batch, err error) {
		if errors.Is(err, git.ErrMoved) {
			undisturbed = false
			return
		}
		for _, d := range directories {
			if slices.Contains(b.directories, d) || len(b.directories) == 0 && d.proposesOn(b.branch) {
				d.unwritable = cmp.Or(d.unwritable, faultOf(err))
			}
		}
	}
	for _, branch := range slices.Sorted(maps.Keys(mirrors)) {
		settle(mirrors[branch], r.mirror(ctx, mirrors[branch]))
	}
	for _, branch := range slices.Sorted(maps.Keys(proposals)) {
		// Rebuilding a joint proposal without one of its targets would drop that target's part.
		if !slices.ContainsFunc(directories, func(d *directory) bool { return d.awaitsWishes() && d.proposesOn(branch) }) {
			settle(proposals[branch], r.propose(ctx, proposals[branch], directories))
		}
	}
	return undisturbed
}

func join(batches map[string]*batch, branch string, d *directory) *batch {
	b := batches[branch]
	if b == nil {
		b = &batch{branch: branch}
		batches[branch] = b
	}
	if d != nil && !slices.Contains(b.directories, d) {
		b.directories = append(b.directories, d)
	}
	return b
}

// files returns the batch's changes, and the markers that are missing.
func (r *repository) files(b *batch) (map[string]git.Hash, error) {
	files := make(map[string]git.Hash, len(b.changes))
	for _, c := range b.changes {
		files[c.path] = c.blob
	}
	for _, d := range b.directories {
		if !d.marked() {
			var err error
			if files[d.file(inventory.MarkerPath)], err = r.clone.Store(inventory.Marker(d.target)); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func (r *repository) commit(ctx context.Context, b *batch, parent git.Hash, files map[string]git.Hash) error {
	var targets []string
	for _, d := range b.directories {
		targets = append(targets, d.target)
	}
	commit, err := r.clone.Commit(parent, files, message(r.manager.options.HubID, targets, b.changes))
	if err != nil {
		return err
	}
	return r.push(ctx, b.branch, commit)
}

func (r *repository) push(ctx context.Context, branch string, commit git.Hash) error {
	err := r.clone.Push(ctx, r.remote, branch, r.tips[branch], commit)
	if err == nil {
		r.tips[branch] = commit
	}
	return err
}

// found gives an empty repository the branches that proposals can be merged into. They hold only markers.
func (r *repository) found(ctx context.Context, directories []*directory) error {
	r.tips = map[string]git.Hash{}
	batches := map[string]*batch{}
	for _, d := range directories {
		if d.reviewed() && d.status.Approved == "" {
			join(batches, d.branch, d)
		}
	}
	for _, b := range batches {
		files, err := r.files(b)
		if err == nil {
			err = r.commit(ctx, b, git.Hash{}, files)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *repository) mirror(ctx context.Context, b *batch) error {
	files, err := r.files(b)
	if err != nil || len(files) == 0 {
		return err
	}
	if err := r.commit(ctx, b, r.tips[b.branch], files); err != nil {
		return err
	}
	for _, d := range b.directories {
		d.unreachable = faultOf(d.read(ctx))
		clear(d.pending)
	}
	return nil
}

// propose makes the branch one commit on the approved tip, or deletes it if nothing is pending.
func (r *repository) propose(ctx context.Context, b *batch, directories []*directory) error {
	err := r.mayReplace(b, directories)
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
func (r *repository) mayReplace(b *batch, directories []*directory) error {
	const clash = "BranchClash"
	if err := git.ValidBranch(b.branch); err != nil {
		return faultf("InvalidSettings", "spec.git.proposalBranch: %v", err)
	}
	elsewhere := sets.New[string]()
	for _, d := range r.manager.all() {
		if d.url == r.access.url && d.branch == b.branch {
			return faultf(clash, "%s is the branch of SyncTarget %s; choose another spec.git.proposalBranch", b.branch, d.target)
		}
		if d.repository != r {
			elsewhere.Insert(d.target)
		}
	}
	if slices.ContainsFunc(b.directories, func(d *directory) bool { return d.branch != b.directories[0].branch }) {
		return faultf(clash, "targets with different approved branches propose on %s; put {target} in spec.git.proposalBranch", b.branch)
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
			return faultf(clash, "another hub, or a target with other credentials, proposes on %s; choose another spec.git.proposalBranch", b.branch)
		}
		return nil
	}
	for _, d := range directories {
		ours := slices.Contains(b.directories, d) || slices.ContainsFunc(d.status.Proposals, func(p v1alpha1.Proposal) bool { return p.Branch == b.branch })
		if ours && !d.tip.IsZero() {
			if merged, err := r.clone.Descends(d.tip, tip); merged || err != nil {
				return err
			}
		}
	}
	return faultf("ForeignCommits", "branch %s has somebody else's commits, so it is not rebuilt; merge it, or delete it", b.branch)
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
