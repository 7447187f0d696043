package table

import (
	"slices"
	"sync"
	"unique"

	"k8s.io/utils/ptr"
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
	mu *sync.RWMutex
	// A term is in one of these. Most have only one key, and so need no set.
	lone    map[unique.Handle[I]]unique.Handle[K]
	several map[unique.Handle[I]]*keySet[K]
}

// NewIndex indexes a table, which must still be empty, by the terms that each row yields.
func NewIndex[I, K comparable, V any](rows Table[K, V], terms func(K, V) []I) Index[I, K] {
	x := &index[I, K]{lone: map[unique.Handle[I]]unique.Handle[K]{}, several: map[unique.Handle[I]]*keySet[K]{}}
	x.mu = rows.addIndex(func(key unique.Handle[K], c Change[K, V]) {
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
			x.remove(unique.Make(term), key)
		}
		for _, term := range after {
			x.add(unique.Make(term), key)
		}
	})
	return x
}

func (t *table[K, V, R]) addIndex(update func(unique.Handle[K], Change[K, V])) *sync.RWMutex { //nolint:unused // the linter misses its call through Table
	t.indexes = append(t.indexes, update)
	return &t.mu
}

func (x *index[I, K]) add(term unique.Handle[I], key unique.Handle[K]) {
	switch other, ok := x.lone[term]; {
	case x.several[term] != nil:
		x.several[term].add(key)
	case !ok:
		x.lone[term] = key
	case other != key:
		delete(x.lone, term)
		x.several[term] = &keySet[K]{few: []unique.Handle[K]{other, key}}
	}
}

func (x *index[I, K]) remove(term unique.Handle[I], key unique.Handle[K]) {
	if x.lone[term] == key {
		delete(x.lone, term)
	} else if keys := x.several[term]; keys != nil {
		if keys.remove(key); keys.len() == 0 {
			delete(x.several, term)
		}
	}
}

// find is called under the lock.
func (x *index[I, K]) find(term I) keySet[K] {
	handle := unique.Make(term)
	if key, ok := x.lone[handle]; ok {
		return keySet[K]{few: []unique.Handle[K]{key}}
	}
	return ptr.Deref(x.several[handle], keySet[K]{})
}

func (x *index[I, K]) Keys(term I) []K {
	x.mu.RLock()
	defer x.mu.RUnlock()
	found := x.find(term)
	keys := slices.Grow(keysOf(found.many), len(found.few))
	for _, key := range found.few {
		keys = append(keys, key.Value())
	}
	return keys
}

func (x *index[I, K]) Has(term I) bool { return x.Len(term) > 0 }

func (x *index[I, K]) Any(term I) (key K, ok bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	found := x.find(term)
	if len(found.few) > 0 {
		return found.few[0].Value(), true
	}
	for key := range found.many {
		return key.Value(), true
	}
	return key, false
}

func (x *index[I, K]) Len(term I) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	found := x.find(term)
	return found.len()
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
