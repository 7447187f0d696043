package review

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/inventory"
)

// decline is changes that stay out of proposals. States share it, so it is replaced and never changed.
type decline struct {
	v1alpha1.Decline
	changes fingerprints
}

// Explain says how a change was declined.
func Explain(d v1alpha1.Decline) string {
	switch {
	case d.Reason == v1alpha1.DeclineReverted:
		return fmt.Sprintf("commit %.12s reverted it", d.Commit)
	case d.PullRequest != nil:
		return d.PullRequest.URL + " was closed"
	}
	return fmt.Sprintf("its proposal, commit %.12s, was deleted", d.Commit)
}

// declines are in the order in which they came, and no two have a path in common.
type declines []decline

func (ds declines) cover(c change) bool {
	return slices.ContainsFunc(ds, func(d decline) bool { return d.changes.has(c.id.Path(), c.blob) })
}

// keeping returns the declines with only some of their paths.
func (ds declines) keeping(keep func(pathHash) bool) (kept declines) {
	for _, d := range ds {
		d.changes = maps.Clone(d.changes)
		if maps.DeleteFunc(d.changes, func(path pathHash, _ contentHash) bool { return !keep(path) }); len(d.changes) > 0 {
			kept = append(kept, d)
		}
	}
	return kept
}

func (ds declines) stored() (stored []v1alpha1.Decline) {
	room := maxFingerprints
	for _, d := range ds {
		d.Changes, d.Fingerprints = int32(len(d.changes)), d.changes.encode(&room)
		stored = append(stored, d.Decline)
	}
	return stored
}

func (d *directory) decline(how v1alpha1.Decline, changes fingerprints) {
	if len(changes) == 0 {
		return
	}
	d.declined = append(d.declined.keeping(func(path pathHash) bool { _, again := changes[path]; return !again }), decline{how, changes})
	for _, id := range d.gitState.Proposed.Keys() { // the hub may have moved on already
		if _, ok := changes[hashPath(id.Path())]; ok {
			d.touch(id)
		}
	}
}

// liftDeclines ends those that were reopened, and those whose source has changed or gone. weighed are the
// objects whose proposed change is known. One that has none is only held, and its decline stands.
func (d *directory) liftDeclines(weighed []inventory.ID) {
	config := d.config.Load()
	d.declined = slices.DeleteFunc(slices.Clone(d.declined), func(one decline) bool { return slices.Contains(config.Reopened, one.Commit) })
	if len(d.declined) == 0 {
		return
	}
	standing := sets.New[pathHash]()
	for name := range d.blobs {
		standing.Insert(hashPath(name))
	}
	for _, id := range slices.Concat(d.gitState.Proposed.Keys(), config.Objects()) {
		standing.Insert(hashPath(id.Path()))
	}
	for _, id := range weighed {
		if c, pending := d.pending[id]; !pending || !d.declined.cover(c) {
			standing.Delete(hashPath(id.Path()))
		}
	}
	d.declined = d.declined.keeping(standing.Has)
}

// hear takes in what the new commits of the approved branch say about proposals: what was merged, and what was reverted.
func (d *directory) hear(ctx context.Context, log git.Log) error {
	for _, step := range log {
		if err := d.hearReverts(ctx, step); err != nil {
			return err
		}
		for branch, offered := range d.offered {
			d.offered[branch] = offered.without(step.Changes)
		}
		if d.forgeSpec != nil {
			if last := d.status.Merged; last != nil && last.Result == v1alpha1.CheckPending {
				d.superseded = append(d.superseded, last.Commit)
			}
			d.status.Merged = &v1alpha1.Merge{Commit: step.Commit.String()}
		}
	}
	return nil
}

func (d *directory) hearReverts(ctx context.Context, step git.Step) error {
	// A directory that goes or comes back as a whole is an accident and its repair.
	if slices.ContainsFunc(step.Changes, func(c git.Change) bool { return c.Path == inventory.MarkerPath }) || d.mergesOurs(step.Commit) {
		return nil
	}
	offers := slices.Collect(maps.Values(d.offered))
	step.Changes = slices.DeleteFunc(slices.Clone(step.Changes), func(c git.Change) bool {
		return !isManifest(c) || slices.ContainsFunc(offers, func(f fingerprints) bool { return f.has(c.Path, c.New) })
	})
	reverts, err := d.clone.Reverts(ctx, d.remote, step, d.dir)
	if err != nil {
		return err
	}
	undone := fingerprints{}
	for _, c := range reverts {
		undone[hashPath(c.Path)] = hashContent(c.Old)
	}
	d.decline(v1alpha1.Decline{Reason: v1alpha1.DeclineReverted, Commit: step.Commit.String()}, undone)
	return nil
}

// mergesOurs reports whether a commit is a proposal, rebased or not, or the merge of one.
func (d *directory) mergesOurs(hash git.Hash) bool {
	commit, err := d.clone.Describe(hash)
	if err == nil && len(commit.Parents) > 1 {
		commit, err = d.clone.Describe(commit.Parents[1])
	}
	return err == nil && slices.Contains(trailers(commit.Message, trailerHub), d.manager.options.HubID)
}

// hearDeletions declines what was left on a proposal branch that somebody has deleted.
func (d *directory) hearDeletions() {
	for _, p := range slices.Clone(d.status.Proposals) {
		if !d.tips[p.Branch].IsZero() {
			continue
		}
		farewell := nothingLeft
		if len(d.offered[p.Branch]) > 0 {
			farewell = howToReopen
		}
		d.decline(v1alpha1.Decline{Reason: v1alpha1.DeclineDeleted, Commit: p.Commit, PullRequest: p.PullRequest}, d.offered[p.Branch])
		d.retire(p.Branch, farewell)
		d.withdraw(p.Branch)
	}
}
