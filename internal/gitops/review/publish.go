package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// publish writes the state, between the files that have come and those that have gone, so that no
// reader sees a file missing without knowing why.
func (d *directory) publish() {
	room := maxFingerprints
	for i, p := range d.status.Proposals {
		d.status.Proposals[i].Fingerprints = d.offered[p.Branch].encode(&room)
	}
	if d.status.Location != "" {
		d.status.Declined = d.declined.stored()
	}
	keys := d.config.Load().Target.Spec.Git.Verify
	verified := !d.unsigned && (len(keys) == 0 || slices.Equal(keys, d.verifiedWith))
	read := !d.tip.IsZero() && !d.status.Rewritten && verified && d.stranger.IsZero()
	state := &State{
		Status: *d.status.DeepCopy(), Branches: string(d.branches), removed: d.removed, declined: d.declined, Forge: d.forge,
		Read: read, Whole: read && d.unreachable.IsZero() && d.marked() && len(d.broken) == 0,
		Ready: true, Problem: problem.New("Fetched", "branch %s has been read", d.branch),
	}
	if f := cmp.Or(d.unreachable, d.flaw(), d.unwritable); !f.IsZero() {
		state.Ready, state.Problem = false, f
	} else if !d.marked() {
		state.Problem.Message = fmt.Sprintf("branch %s has no directory /%s yet", d.branch, d.dir)
	}
	d.update(func(g *GitState) {
		if before := g.Current(); before != nil && before.Read {
			g.State.Set(struct{}{}, state)
		}
		for id := range d.gone {
			g.Files.Delete(id)
		}
		g.State.Set(struct{}{}, state)
	})
	clear(d.gone)
}

// publishReview writes what has changed between two passes: the checks, and all that comes from the forge.
func (d *directory) publishReview() {
	d.update(func(g *GitState) {
		if state := g.Current(); state != nil {
			next, status := *state, d.status.DeepCopy()
			next.Status.Proposals, next.Status.Merged, next.Forge = status.Proposals, status.Merged, d.forge
			g.State.Set(struct{}{}, &next)
		}
	})
}

// flaw says what is wrong with the approved branch itself.
func (d *directory) flaw() problem.Problem {
	switch {
	case !d.reviewed():
		return problem.Problem{}
	case d.status.Rewritten:
		return problem.New("ForcePushed", "branch %s was force-pushed, so nothing is applied from it", d.branch).
			WithHint("check it, and push any commit on top to accept it")
	case d.unsigned:
		return problem.New("Unsigned", "the tip of branch %s is signed by no key in spec.git.verify, so nothing is applied from it", d.branch).
			WithHint("check what came since the last signed commit, and push a signed one on top")
	case len(d.broken) > 0:
		return d.broken[slices.Min(slices.Collect(maps.Keys(d.broken)))]
	case len(d.unopened) > 0:
		return d.unopened[slices.Min(slices.Collect(maps.Keys(d.unopened)))]
	case !d.marked() && d.status.Since != "":
		return problem.New("DirectoryMissing", "branch %s has lost %s, so nothing is pruned", d.branch, d.file(inventory.MarkerPath)).
			WithHint("revert the commit that removed it")
	}
	return problem.Problem{}
}
