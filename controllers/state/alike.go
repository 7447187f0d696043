package state

import (
	"reflect"
	"slices"

	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// alike lets the targets of a hub keep one value between them where they have equal ones for an ID.
// It has the last value that any of them kept, and a row goes when the ID has no item on one of them.
type alike[V any] struct {
	last  table.Table[inventory.ID, *V]
	equal func(a, b *V) bool
}

// newAlike compares deeply, so that no new field is overlooked. identical compares what is told apart by identity.
func newAlike[V any](identical func(a, b *V) bool) alike[V] {
	return alike[V]{table.New[inventory.ID, *V](nil), func(a, b *V) bool { return identical(a, b) && reflect.DeepEqual(a, b) }}
}

func (a alike[V]) share(id inventory.ID, value *V) *V {
	if last, ok := a.last.Get(id); ok && a.equal(last, value) {
		return last
	}
	a.last.Set(id, value)
	return value
}

// likenesses are what the targets of a hub share.
type likenesses struct {
	copies   alike[Copy]
	results  alike[Result]
	memories alike[sharedMemory]
}

func newLikenesses() likenesses {
	return likenesses{
		copies:   newAlike(func(a, b *Copy) bool { return a.Digest == b.Digest }),
		results:  newAlike(func(a, b *Result) bool { return a.StepState == b.StepState }),
		memories: newAlike(func(a, b *sharedMemory) bool { return a.gates == b.gates && a.leftFor() == b.leftFor() }),
	}
}

func (l likenesses) forget(id inventory.ID) {
	l.copies.last.Delete(id)
	l.results.last.Delete(id)
	l.memories.last.Delete(id)
}

// Unshare is for a target that is being removed. Some of its IDs may be no other's.
func (c *Cluster) Unshare() {
	for _, id := range slices.Concat(c.Results.Keys(), c.Copies.Objects.Keys()) {
		c.plans.alike.forget(id)
	}
}

// alone reports whether there is no other target to share with.
func (c *Cluster) alone() bool { return c.rules.Targets.Len() < 2 }
