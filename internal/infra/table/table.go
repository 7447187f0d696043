// Package table holds the in-memory tables through which reconcilers share what they know.
package table

import (
	"context"
	"maps"
	"slices"
	"sync"
	"unique"
)

// Table maps keys to immutable values, and tells its subscribers of each change.
//
// It is an interface, as the other generic plumbing is, because Go compiles the methods of a generic struct
// again in each package that can reach one. That tripled the time of a build.
type Table[K comparable, V any] interface {
	// Get returns one row.
	Get(key K) (V, bool)
	// Len returns the number of rows.
	Len() int
	// Keys returns a snapshot of the keys, in no order.
	Keys() []K
	// Values returns a snapshot of the values, in no order.
	Values() []V
	// Set writes one row.
	Set(key K, value V)
	// Delete removes one row.
	Delete(key K)
	// Subscribe calls notify for each existing row, and then for each change until ctx ends.
	// notify runs on the writer's goroutine: it may read tables and enqueue work, and must not block.
	Subscribe(ctx context.Context, notify func(Change[K, V]))
}

// table interns its keys, because one object's name is a key in a dozen tables and indexes of every target.
type table[K comparable, V any] struct {
	equal func(a, b V) bool

	// writing keeps each change together with its notifications, so that subscribers see changes
	// in order. It is apart from mu so that they may read the table.
	writing     sync.Mutex
	subscribers []*func(Change[K, V])

	mu      sync.RWMutex
	rows    map[unique.Handle[K]]V
	indexes []func(unique.Handle[K], Change[K, V])
}

// Change is one write. Old and New are zero where Had and Has are false.
type Change[K comparable, V any] struct {
	Key      K
	Old, New V
	Had, Has bool
}

// New returns an empty table in which a write that is equal to the row wakes nobody.
// With a nil equal, every write is a change.
func New[K comparable, V any](equal func(a, b V) bool) Table[K, V] {
	return &table[K, V]{equal: equal, rows: map[unique.Handle[K]]V{}}
}

// Same is the equality of comparable values.
func Same[V comparable](a, b V) bool { return a == b }

func (t *table[K, V]) Get(key K) (V, bool) { return t.get(unique.Make(key)) }

func (t *table[K, V]) get(key unique.Handle[K]) (V, bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	value, ok := t.rows[key]
	return value, ok
}

func (t *table[K, V]) Len() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.rows)
}

func (t *table[K, V]) Keys() []K {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return keysOf(t.rows)
}

func keysOf[K comparable, V any](rows map[unique.Handle[K]]V) []K {
	keys := slices.Grow([]K(nil), len(rows))
	for key := range rows {
		keys = append(keys, key.Value())
	}
	return keys
}

func (t *table[K, V]) Values() []V {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.AppendSeq(make([]V, 0, len(t.rows)), maps.Values(t.rows))
}

func (t *table[K, V]) Set(key K, value V) {
	t.write(Change[K, V]{Key: key, New: value, Has: true})
}

func (t *table[K, V]) Delete(key K) {
	t.write(Change[K, V]{Key: key})
}

func (t *table[K, V]) write(c Change[K, V]) {
	key := unique.Make(c.Key)
	t.writing.Lock()
	defer t.writing.Unlock()
	c.Old, c.Had = t.get(key)
	if !c.Had && !c.Has || c.Had && c.Has && t.equal != nil && t.equal(c.Old, c.New) {
		return
	}

	t.mu.Lock()
	if c.Has {
		t.rows[key] = c.New
	} else {
		delete(t.rows, key)
	}
	for _, update := range t.indexes {
		update(key, c)
	}
	t.mu.Unlock()

	for _, notify := range t.subscribers {
		(*notify)(c)
	}
}

func (t *table[K, V]) Subscribe(ctx context.Context, notify func(Change[K, V])) {
	t.writing.Lock()
	defer t.writing.Unlock()
	for key, value := range t.rows {
		notify(Change[K, V]{Key: key.Value(), New: value, Has: true})
	}
	t.subscribers = append(t.subscribers, &notify)
	context.AfterFunc(ctx, func() {
		t.writing.Lock()
		defer t.writing.Unlock()
		t.subscribers = slices.DeleteFunc(t.subscribers, func(s *func(Change[K, V])) bool { return s == &notify })
	})
}
