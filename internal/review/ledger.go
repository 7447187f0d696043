// Package review keeps each target's inventory in git: it mirrors it, or proposes it and reads what was approved.
package review

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/table"
	"syncset.dev/syncset/inventory"
)

// Ledger is where one target's copies and its directory in git meet. It lasts as long as the target,
// whatever becomes of its git settings.
type Ledger struct {
	// Wishes says what the files should be, and is written by the caller. A file without a wish stays as it is.
	Wishes *table.Table[inventory.ID, Wish]
	// Files has the files on the branch. They stay while it cannot be read.
	Files *table.Table[inventory.ID, File]
	// Kinds finds the files of a kind. Those that do not parse have none.
	Kinds *table.Index[schema.GroupVersionKind, inventory.ID]
	// State has one row, which is written after the files that it speaks of. Until then nothing is known.
	State *table.Table[struct{}, State]
}

// Wish is what one file should be.
type Wish struct {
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
	// Problem says why the file cannot be applied, and the mend.
	Problem string
}

// State is the condition of a target's directory.
type State struct {
	Status v1alpha1.GitStatus
	// Reason and Message are those of the GitReady condition, which holds if Ready does.
	Ready           bool
	Reason, Message string
	// Read is true if Files is what was last approved at this location, and may be applied.
	Read bool
	// Whole is true if, besides, the last fetch worked, the marker is there and every file parsed.
	// Only then does a missing file mean anything.
	Whole bool
	// Branches is the template of the proposal branches.
	Branches string
	// Removed reports whether a commit after Status.Since took an object's file away. It may be nil.
	Removed func(inventory.ID) bool
}

// Proposal returns the open proposal that has the changes of a SyncSet on a target, if there is one.
func (s State) Proposal(target, syncSet string) (v1alpha1.Proposal, bool) {
	panic("unwritten")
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
	// Complete reports whether every wish has been made. Nothing is pushed before, so that a restart makes no commit.
	Complete func() bool
}
