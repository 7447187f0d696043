package review

import (
	"context"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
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

	// offered has the changes on each proposal branch, and shown those that its pull request had when it was last seen open.
	offered, shown map[string]fingerprints
	declined       declines

	// forgeSpec is nil unless there is a forge under Review. forgeAnswers is true if its last request worked.
	forgeSpec    *v1alpha1.Forge
	forgeAnswers bool
	forge        Condition
	// superseded are merges that were still pending when the next came.
	superseded []string
}

func newDirectory(ctx context.Context, gitState *GitState, config Config, r *repository) *directory {
	d := &directory{
		repository: r, location: locationOf(config.Target), target: config.Target.Name, created: config.Target.CreationTimestamp.Time,
		gitState: gitState, touched: sets.New[inventory.ID](), pending: map[inventory.ID]change{}, tree: newTree(),
		offered: map[string]fingerprints{}, shown: map[string]fingerprints{},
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
		for _, id := range g.Proposing.Keys() {
			g.Proposing.Delete(id)
		}
	})
}

func (d *directory) isClosed() bool {
	d.writing.Lock()
	defer d.writing.Unlock()
	return d.closed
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
	spec := config.Target.Spec.Git.Forge
	if !d.reviewed() {
		spec = nil
	}
	if d.status.Location == "" {
		d.recall(config.Recorded())
		d.forgeSpec, d.forgeAnswers = spec, spec != nil && config.ForgeReady
	}
	if !equality.Semantic.DeepEqual(spec, d.forgeSpec) {
		d.forgeSpec, d.forgeAnswers = spec, false
		clear(d.setbacks)
	}
	if spec == nil {
		d.forge, d.status.Merged = Condition{}, nil
		for i := range d.status.Proposals {
			d.status.Proposals[i].PullRequest = nil
		}
	}
}

// recall starts from what the Inventory has recorded, if that is about this location.
func (d *directory) recall(recorded v1alpha1.GitStatus) {
	if d.status = recorded; recorded.Location != d.String() {
		d.status = v1alpha1.GitStatus{Location: d.String()}
	}
	for _, p := range d.status.Proposals {
		if d.offered[p.Branch] = decodeFingerprints(p.Fingerprints); p.PullRequest != nil {
			d.shown[p.Branch] = d.offered[p.Branch]
		}
	}
	for _, stored := range d.status.Declined {
		d.declined = append(d.declined, decline{stored, decodeFingerprints(stored.Fingerprints)})
	}
}

func (d *directory) interval() time.Duration { return Interval(d.config.Load().Target.Spec.Git) }

// Interval is the time between fetches.
func Interval(spec *v1alpha1.Git) time.Duration {
	if spec.Interval != nil {
		return spec.Interval.Duration
	}
	return 30 * time.Second
}

func (d *directory) reviewed() bool { return d.mode == v1alpha1.GitReview }

func (d *directory) awaitsChanges() bool { return d.unreachable.IsZero() && !d.complete }

// proposesOn reports whether a branch may be, or was, one of the target's proposals.
func (d *directory) proposesOn(branch string) bool {
	return d.reviewed() && (d.proposes.MatchString(branch) || d.proposal(branch) != nil)
}

// proposal returns the target's record of a branch, or nil.
func (d *directory) proposal(branch string) *v1alpha1.Proposal {
	if i := slices.IndexFunc(d.status.Proposals, func(p v1alpha1.Proposal) bool { return p.Branch == branch }); i >= 0 {
		return &d.status.Proposals[i]
	}
	return nil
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
	// unsigned is true if none of the keys in verifiedWith has signed the tip.
	unsigned     bool
	verifiedWith []string
}

func newTree() tree {
	return tree{
		blobs: map[string]git.Hash{}, ids: map[string]inventory.ID{},
		broken: map[string]problem.Problem{}, unopened: map[string]problem.Problem{}, gone: sets.New[inventory.ID](),
	}
}

func (t *tree) marked() bool { return !t.blobs[inventory.MarkerPath].IsZero() }
