// Package review keeps each target's inventory in git: it mirrors it, or proposes it and reads what was approved.
package review

import (
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// GitState is where one target's copies and its directory in git meet. It lasts as long as the target,
// whatever becomes of its git settings.
type GitState struct {
	// Proposed says what the files should be, and is written by the caller. A file without a row stays as it is.
	Proposed table.Table[inventory.ID, ProposedChange]
	// Files has the files on the branch. They stay while it cannot be read.
	Files table.Table[inventory.ID, File]
	// Kinds finds the files of a kind. Those that do not parse have none.
	Kinds table.Index[schema.GroupVersionKind, inventory.ID]
	// State has one row, which is written after the files that it speaks of. Until then nothing is known.
	State table.Table[struct{}, *State]
	// Proposing has the entries that are on a proposal branch and want a trial, and nil for a removal.
	Proposing table.Table[inventory.ID, *inventory.Entry]
	// Trials is written by the caller, and a row goes with that of Proposing.
	Trials table.Table[inventory.ID, Trial]
	// Updating is true while Files has only a part of a commit.
	Updating atomic.Bool
}

// NewGitState returns an empty GitState.
func NewGitState() *GitState {
	g := &GitState{
		Proposed: table.New[inventory.ID](func(a, b ProposedChange) bool { return a.Entry.Equal(b.Entry) && a.Reason == b.Reason }),
		Files: table.New[inventory.ID](func(a, b File) bool {
			return a.Entry.Equal(b.Entry) && a.Sealed.Equal(b.Sealed) && a.Problem == b.Problem
		}),
		Proposing: table.New[inventory.ID]((*inventory.Entry).Equal),
		Trials:    table.New[inventory.ID, Trial](nil),
		State:     table.New[struct{}]((*State).equal),
	}
	g.Kinds = table.NewIndex(g.Files, func(_ inventory.ID, file File) []schema.GroupVersionKind {
		if file.Entry == nil {
			return nil
		}
		return []schema.GroupVersionKind{file.Entry.GroupVersionKind()}
	})
	return g
}

// Current returns the state, or nil while nothing is known.
func (g *GitState) Current() *State {
	state, _ := g.State.Get(struct{}{})
	return state
}

// Look returns an object's file, and the state that held while it was read.
func (g *GitState) Look(id inventory.ID) (state *State, file File, filed bool) {
	for {
		state = g.Current()
		if file, filed = g.Files.Get(id); state == g.Current() {
			return state, file, filed
		}
	}
}

// ProposedChange is what one file should be.
type ProposedChange struct {
	// Entry is nil if the file should go.
	Entry *inventory.Entry
	// SyncSets and Reason explain a removal.
	SyncSets []string
	Reason   string
}

// File is one file on the branch.
type File struct {
	// Entry is set under Review, unless there is a problem. A Secret has its values.
	Entry *inventory.Entry
	// Problem says why the file cannot be applied.
	Problem problem.Problem
	// Sealed is a Secret whose values the hub lacks, as the file has it. It is never applied, but can be removed.
	Sealed *inventory.Entry
}

// State is the condition of a target's directory. It never changes.
type State struct {
	Status v1alpha1.GitStatus
	// Problem has the reason and message of the GitReady condition, which holds if Ready does.
	Ready   bool
	Problem problem.Problem
	// Read is true if Files is what was last approved at this location, and may be applied.
	Read bool
	// Whole is true if, besides, the last fetch worked, the marker is there and every file parsed.
	// Only then does a missing file mean anything.
	Whole bool
	// Branches is the template of the proposal branches.
	Branches string
	// Forge is the ForgeReady condition. It is zero while nothing is known.
	Forge Condition

	removed  sets.Set[string]
	declined declines
}

// Condition says whether something works, and why.
type Condition struct {
	Ready   bool
	Problem problem.Problem
}

// Declined says how an object's change was declined, if it was.
func (s *State) Declined(id inventory.ID) (v1alpha1.Decline, bool) {
	for _, d := range s.declined {
		if _, ok := d.changes[hashPath(id.Path())]; ok {
			return d.Decline, true
		}
	}
	return v1alpha1.Decline{}, false
}

// Removed reports whether an object's file is known to have been taken away by a commit after Status.Since.
func (s *State) Removed(id inventory.ID) bool { return s.Whole && s.removed.Has(id.Path()) }

func (s *State) equal(other *State) bool {
	return s.Ready == other.Ready && s.Problem == other.Problem && s.Read == other.Read && s.Forge == other.Forge &&
		s.Whole == other.Whole && s.Branches == other.Branches && s.removed.Equal(other.removed) && equality.Semantic.DeepEqual(s.Status, other.Status)
}

// Proposal returns the open proposal that has the changes of a SyncSet on a target, if there is one.
func (s *State) Proposal(target, syncSet string) (v1alpha1.Proposal, bool) {
	branch := template(s.Branches).expand(target, syncSet)
	for _, proposal := range s.Status.Proposals {
		if proposal.Branch == branch {
			return proposal, true
		}
	}
	return v1alpha1.Proposal{}, false
}

// Config is all that a target's directory depends on.
type Config struct {
	// Target has spec.git. It is not to be changed.
	Target *v1alpha1.SyncTarget
	// Credentials is the data of spec.git.secretRef, or CredentialsErr says why there is none.
	Credentials    map[string][]byte
	CredentialsErr error
	// Recorded is what the Inventory says. It is read when the location is first fetched.
	Recorded func() v1alpha1.GitStatus
	// Complete reports whether every change has been proposed. Nothing is pushed before, so that a restart makes no commit.
	Complete func() bool
	// Copies lists the target's copies, and says whether those are all. The removal of a file is forgotten
	// once it has no copy. Nil says that they are not known.
	Copies func() (ids []inventory.ID, complete bool)
	// Objects lists all that have an item or a copy. The decline of any other is forgotten.
	Objects func() []inventory.ID
	// Attribute says who changed an object's source, and why.
	Attribute func(inventory.ID) Attribution
	// Health says whether all that the approved branch asks for is healthy on the target.
	Health func() (v1alpha1.CheckResult, string)
	// Reopened names, by their commits, the declines that are to end.
	Reopened []string
	// ForgeReady is true if the forge is known to work with these settings, so that a start need not ask.
	ForgeReady bool
}
