package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// directory is one target's part of a repository. Only the repository's goroutine uses what no lock guards.
type directory struct {
	*repository
	location
	target  string
	created time.Time
	config  atomic.Pointer[Config]

	// writing keeps gitState from being written to once the directory is closed.
	writing     sync.Mutex
	gitState    *GitState
	closed      bool
	unsubscribe context.CancelFunc

	touching sync.Mutex
	// touched has the IDs whose proposed change or file has changed since they were weighed.
	touched sets.Set[inventory.ID]

	branches template
	proposes *regexp.Regexp
	status   v1alpha1.GitStatus
	tree

	// complete is true if pending accounts for every proposed change.
	complete bool
	pending  map[inventory.ID]change
	// sweepDue is true if some stored values may have lost their use.
	sweepDue bool
	// unreachable says why the branch was not read at the last try, and unwritable why it was not written.
	unreachable, unwritable problem.Problem
}

func newDirectory(ctx context.Context, gitState *GitState, config Config, r *repository) *directory {
	d := &directory{
		repository: r, location: locationOf(config.Target), target: config.Target.Name, created: config.Target.CreationTimestamp.Time,
		gitState: gitState, touched: sets.New[inventory.ID](), pending: map[inventory.ID]change{}, tree: newTree(),
	}
	ctx, d.unsubscribe = context.WithCancel(ctx)
	gitState.Proposed.Subscribe(ctx, func(c table.Change[inventory.ID, ProposedChange]) {
		d.touch(c.Key)
		r.wake()
	})
	return d
}

func (d *directory) close() {
	d.unsubscribe()
	d.update(func(g *GitState) {
		d.closed = true
		g.State.Delete(struct{}{})
		for _, id := range g.Files.Keys() {
			g.Files.Delete(id)
		}
	})
}

func (d *directory) update(write func(*GitState)) {
	d.writing.Lock()
	defer d.writing.Unlock()
	if !d.closed {
		write(d.gitState)
	}
}

func (d *directory) touch(id inventory.ID) {
	d.touching.Lock()
	defer d.touching.Unlock()
	d.touched.Insert(id)
}

func (d *directory) takeTouched() sets.Set[inventory.ID] {
	d.touching.Lock()
	defer d.touching.Unlock()
	touched := d.touched
	d.touched = sets.New[inventory.ID]()
	return touched
}

// forgetTouched drops the IDs that leave nothing to weigh. They would pile up while the branch cannot be read.
func (d *directory) forgetTouched() {
	for id := range d.takeTouched() {
		_, proposed := d.gitState.Proposed.Get(id)
		if _, pending := d.pending[id]; proposed || pending {
			d.touch(id)
		}
	}
}

// follow takes in the settings that can change within a location.
func (d *directory) follow(config *Config) {
	if branches := template(config.Target.Spec.Git.ProposalBranch); d.proposes == nil || branches != d.branches {
		d.branches, d.proposes = branches, branches.pattern(d.target)
	}
	if d.status.Location == "" {
		if d.status = config.Recorded(); d.status.Location != d.String() {
			d.status = v1alpha1.GitStatus{Location: d.String()}
		}
	}
}

func (d *directory) interval() time.Duration {
	if interval := d.config.Load().Target.Spec.Git.Interval; interval != nil {
		return interval.Duration
	}
	return 30 * time.Second
}

func (d *directory) reviewed() bool { return d.mode == v1alpha1.GitReview }

func (d *directory) awaitsChanges() bool { return d.unreachable.IsZero() && !d.complete }

// proposesOn reports whether a branch may be, or was, one of the target's proposals.
func (d *directory) proposesOn(branch string) bool {
	return d.reviewed() && (d.proposes.MatchString(branch) || d.hasProposal(branch))
}

func (d *directory) hasProposal(branch string) bool {
	return slices.ContainsFunc(d.status.Proposals, func(p v1alpha1.Proposal) bool { return p.Branch == branch })
}

// publish writes the state, between the files that have come and those that have gone, so that no
// reader sees a file missing without knowing why.
func (d *directory) publish() {
	read := !d.tip.IsZero() && !d.status.Rewritten && d.stranger.IsZero()
	state := &State{
		Status: *d.status.DeepCopy(), Branches: string(d.branches), removed: d.removed,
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

// flaw says what is wrong with the approved branch itself.
func (d *directory) flaw() problem.Problem {
	switch {
	case !d.reviewed():
		return problem.Problem{}
	case d.status.Rewritten:
		return problem.New("ForcePushed", "branch %s was force-pushed, so nothing is applied from it", d.branch).
			WithHint("check it, and push any commit on top to accept it")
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

// tree is the directory as it is on the branch. Its paths are relative.
type tree struct {
	tip   git.Hash
	blobs map[string]git.Hash
	ids   map[string]inventory.ID
	// broken has the files that do not parse, and unopened the Secrets whose values are not to be had.
	broken, unopened map[string]problem.Problem
	// gone has the files that are still to be taken out of GitState.Files.
	gone sets.Set[inventory.ID]
	// removed has the files that a commit took away, until forgetRemovals. The latest came at removedAt.
	// States share the set, so it is replaced and never changed.
	removed   sets.Set[string]
	removedAt time.Time
	// stranger is set if the marker is not this target's.
	stranger problem.Problem
}

func newTree() tree {
	return tree{
		blobs: map[string]git.Hash{}, ids: map[string]inventory.ID{},
		broken: map[string]problem.Problem{}, unopened: map[string]problem.Problem{}, gone: sets.New[inventory.ID](),
	}
}

func (t *tree) marked() bool { return !t.blobs[inventory.MarkerPath].IsZero() }
