package review

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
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
		d.unwritable = problem.Problem{}
		if d.complete = d.unreachable.IsZero() && d.config.Load().Complete(); !d.complete {
			continue
		}
		d.unwritable = problemOf(d.weigh(ctx))
		if !d.reviewed() {
			b := join(mirrors, d.branch, d)
			b.changes = slices.AppendSeq(b.changes, maps.Values(d.pending))
			continue
		}
		for _, c := range d.pending {
			if !d.declined.cover(c) {
				b := join(proposals, d.branches.expand(d.target, cmp.Or(c.syncSets...)), d)
				b.changes = append(b.changes, c)
			}
		}
		for branch := range r.tips {
			if d.proposesOn(branch) {
				join(proposals, branch, nil)
			}
		}
	}

	undisturbed := true
	settle := func(b *batch, err error) {
		if errors.Is(err, git.ErrMoved) {
			undisturbed = false
			return
		}
		for _, d := range directories {
			if slices.Contains(b.directories, d) || len(b.directories) == 0 && d.proposesOn(b.branch) {
				d.unwritable = cmp.Or(d.unwritable, problemOf(err))
			}
		}
	}
	for _, branch := range slices.Sorted(maps.Keys(mirrors)) {
		settle(mirrors[branch], r.mirror(ctx, mirrors[branch]))
	}
	for _, branch := range slices.Sorted(maps.Keys(proposals)) {
		// Rebuilding a joint proposal without one of its targets would drop that target's part.
		if !slices.ContainsFunc(directories, func(d *directory) bool { return d.awaitsChanges() && d.proposesOn(branch) }) {
			settle(proposals[branch], r.propose(ctx, proposals[branch], directories))
		}
	}
	for _, d := range directories {
		if d.complete && d.reviewed() {
			d.askForTrials()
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
	author, err := authorOf(b.directories[0].config.Load().Target.Spec.Git, r.remote)
	if err != nil {
		return err
	}
	commit, err := r.clone.Commit(parent, files, author, r.message(b))
	if err != nil {
		return err
	}
	return r.push(ctx, b.branch, commit)
}

func (r *repository) message(b *batch) string {
	configs := map[string]*Config{}
	for _, d := range b.directories {
		configs[d.target] = d.config.Load()
	}
	attribute := func(c change) Attribution { return configs[c.target].Attribute(c.id) }
	return message(r.manager.options.HubID, slices.Collect(maps.Keys(configs)), b.changes, attribute)
}

func authorOf(spec *v1alpha1.Git, remote git.Remote) (author git.Author, err error) {
	if spec.Author != nil {
		author.Name, author.Email = spec.Author.Name, spec.Author.Email
	}
	author.Key, err = remote.SigningKey()
	return author, err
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
		d.unreachable = problemOf(d.read(ctx))
		clear(d.pending)
	}
	return nil
}
