package table

import (
	"slices"
	"sync"
	"unique"
)

// Index finds the keys of a table by something that their rows have.
type Index[I, K comparable] interface {
	// Keys returns a snapshot of the keys that have term, in no order.
	Keys(term I) []K
	// Has reports whether any row has term.
	Has(term I) bool
	// Any returns one of the keys that have term.
	Any(term I) (key K, ok bool)
	// Len returns the number of rows that have term.
	Len(term I) int
	// Terms returns a snapshot of the terms that some row has, in no order.
	Terms() []I
}

type index[I, K comparable] struct {
	mu   *sync.RWMutex
	keys *Keyspace[K]
	// A term is in one of these, with its keys' numbers. Most have only one. Several are
	// kept sorted, which takes a tenth of a set's memory, and microseconds to change among 100,000.
	lone    map[unique.Handle[I]]int32
	several map[unique.Handle[I]][]int32
}

// NewIndex indexes a table, which must still be empty, by the terms that each row yields.
func NewIndex[I, K comparable, V any](rows Table[K, V], terms func(K, V) []I) Index[I, K] {
	x := &index[I, K]{lone: map[unique.Handle[I]]int32{}, several: map[unique.Handle[I]][]int32{}}
	x.mu, x.keys = rows.addIndex(func(row int32, c Change[K, V]) {
		var before, after []I
		if c.Had {
			before = terms(c.Key, c.Old)
		}
		if c.Has {
			after = terms(c.Key, c.New)
		}
		if slices.Equal(before, after) {
			return
		}
		for _, term := range before {
			x.remove(unique.Make(term), row)
		}
		for _, term := range after {
			x.add(unique.Make(term), row)
		}
	})
	return x
}

func (t *table[K, V, R]) addIndex(update func(int32, Change[K, V])) (*sync.RWMutex, *Keyspace[K]) { //nolint:unused // the linter misses its call through Table
	t.indexes = append(t.indexes, update)
	return &t.mu, t.keys
}

func (x *index[I, K]) add(term unique.Handle[I], row int32) {
	rows := x.find(term)
	switch i, found := slices.BinarySearch(rows, row); {
	case len(rows) == 0:
		x.lone[term] = row
	case !found:
		delete(x.lone, term)
		x.several[term] = slices.Insert(rows, i, row)
	}
}

func (x *index[I, K]) remove(term unique.Handle[I], row int32) {
	rows := x.find(term)
	switch i, found := slices.BinarySearch(rows, row); {
	case found && len(rows) == 1:
		delete(x.lone, term)
		delete(x.several, term)
	case found:
		x.several[term] = slices.Delete(rows, i, i+1)
	}
}

// find is called under the lock.
func (x *index[I, K]) find(term unique.Handle[I]) []int32 {
	if row, ok := x.lone[term]; ok {
		return []int32{row}
	}
	return x.several[term]
}

func (x *index[I, K]) Keys(term I) []K {
	x.mu.RLock()
	defer x.mu.RUnlock()
	rows := x.find(unique.Make(term))
	keys := slices.Grow([]K(nil), len(rows))
	for _, row := range rows {
		keys = append(keys, x.keys.at(int(row)))
	}
	return keys
}

func (x *index[I, K]) Has(term I) bool { return x.Len(term) > 0 }

func (x *index[I, K]) Any(term I) (key K, ok bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if rows := x.find(unique.Make(term)); len(rows) > 0 {
		return x.keys.at(int(rows[0])), true
	}
	return key, false
}

func (x *index[I, K]) Len(term I) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.find(unique.Make(term)))
}

func (x *index[I, K]) Terms() []I {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return append(keysOf(x.lone), keysOf(x.several)...)
}

func keysOf[K comparable, V any](rows map[unique.Handle[K]]V) []K {
	keys := slices.Grow([]K(nil), len(rows))
	for key := range rows {
		keys = append(keys, key.Value())
	}
	return keys
}
