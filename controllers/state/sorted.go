package state

import (
	"context"
	"slices"
	"sync/atomic"

	"syncset.dev/syncset/internal/infra/table"
)

// sorted keeps a table's values in order, for the many who read them between two changes.
type sorted[V any] struct{ rows atomic.Pointer[[]V] }

// newSorted must be the table's first subscriber, so that those whom a change wakes find it here.
func newSorted[V any](rows table.Table[string, V], compare func(a, b V) int) *sorted[V] {
	s := &sorted[V]{}
	s.rows.Store(new([]V))
	rows.Subscribe(context.Background(), func(c table.Change[string, V]) {
		next := slices.Clone(s.values())
		if c.Had {
			i, _ := slices.BinarySearchFunc(next, c.Old, compare)
			next = slices.Delete(next, i, i+1)
		}
		if c.Has {
			i, _ := slices.BinarySearchFunc(next, c.New, compare)
			next = slices.Insert(next, i, c.New)
		}
		s.rows.Store(&next)
	})
	return s
}

func (s *sorted[V]) values() []V { return slices.Clip(*s.rows.Load()) }
