package table

import (
	"maps"
	"slices"
	"sync"
)

// Index finds the keys of a table by something that their rows have.
type Index[I, K comparable] struct {
	mu      *sync.RWMutex
	buckets map[I]bucket[K]
}

// bucket holds a lone key without a map, because most buckets have only one.
type bucket[K comparable] struct {
	one  K
	many map[K]struct{}
}

// NewIndex indexes t, which must still be empty, by the terms that each row yields.
func NewIndex[I, K comparable, V any](t *Table[K, V], terms func(K, V) []I) *Index[I, K] {
	index := &Index[I, K]{mu: &t.mu, buckets: map[I]bucket[K]{}}
	t.indexes = append(t.indexes, func(c Change[K, V]) {
		if c.Had {
			for _, term := range terms(c.Key, c.Old) {
				index.remove(term, c.Key)
			}
		}
		if c.Has {
			for _, term := range terms(c.Key, c.New) {
				index.add(term, c.Key)
			}
		}
	})
	return index
}

func (x *Index[I, K]) add(term I, key K) {
	switch b, ok := x.buckets[term]; {
	case !ok:
		x.buckets[term] = bucket[K]{one: key}
	case b.many != nil:
		b.many[key] = struct{}{}
	case b.one != key:
		x.buckets[term] = bucket[K]{many: map[K]struct{}{b.one: {}, key: {}}}
	}
}

func (x *Index[I, K]) remove(term I, key K) {
	b := x.buckets[term]
	delete(b.many, key)
	if len(b.many) == 0 && (b.many != nil || b.one == key) {
		delete(x.buckets, term)
	}
}

// Keys returns a snapshot of the keys that have term, in no order.
func (x *Index[I, K]) Keys(term I) []K {
	x.mu.RLock()
	defer x.mu.RUnlock()
	b, ok := x.buckets[term]
	if ok && b.many == nil {
		return []K{b.one}
	}
	return slices.Collect(maps.Keys(b.many))
}

// Has reports whether any row has term.
func (x *Index[I, K]) Has(term I) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	_, ok := x.buckets[term]
	return ok
}

// Any returns one of the keys that have term.
func (x *Index[I, K]) Any(term I) (K, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	b, ok := x.buckets[term]
	for key := range b.many {
		return key, true
	}
	return b.one, ok
}

// Len returns the number of rows that have term.
func (x *Index[I, K]) Len(term I) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	b, ok := x.buckets[term]
	if ok && b.many == nil {
		return 1
	}
	return len(b.many)
}

// Terms returns a snapshot of the terms that some row has, in no order.
func (x *Index[I, K]) Terms() []I {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Collect(maps.Keys(x.buckets))
}
