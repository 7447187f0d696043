package state

import (
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// Memory is what one attempt leaves for the next.
type Memory struct {
	apply.Memory
	GateMemory
	Source     types.UID
	Waits      Waits
	Checkpoint Checkpoint
	// Moving is the wait for the planner that lasts while the steps of its move are being worked out.
	Moving Checkpoint
	// Removed is the resourceVersion at which it was deleted, or released if LetGo.
	Removed string
	LetGo   bool
	// Warned is the last failure that an event told of.
	Warned string
	// Sent is the last status that was written, after the resourceVersion that it led to.
	Sent string
	// Searched is true once api-syncagent's copy has been looked for.
	Searched bool
	// MayLeave is true once an unwanted copy has passed its rollout steps, when its source had the plan LeftFor.
	MayLeave bool
	LeftFor  *plan.Plan
}

// GateMemory is what the gates know of an ID. It holds for a source that is created anew too.
type GateMemory struct {
	// Outlived is the last removal of its source's CRD that the source survived.
	Outlived int64
	// Released is the last digest that no other placement had to have first, and Ungated the last that was known to need no review.
	Released, Ungated string
	// Ordered is the last digest whose turn has come.
	Ordered string
	Given   Given
}

// Given is what a copy was last given.
type Given struct {
	// Entry is nil if only its Digest is known. First is then the copy as it was first seen with that.
	Entry  *inventory.Entry
	Digest string
	First  *apply.Copy
	// Leaving is true while the copy's removal waits at a gate. Unrepaired is set from a repair that did not work until gc has had its look.
	Leaving    bool
	Unrepaired *Finding
}
