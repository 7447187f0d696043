// Package table holds the in-memory tables through which reconcilers share what they know.
package table

import (
	"context"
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

	// addIndex has update called with each change and its key's number, under the lock that it returns.
	addIndex(update func(int32, Change[K, V])) (*sync.RWMutex, *Keyspace[K])
}

// table interns its keys, because one object's name is a key in a dozen tables and indexes of every target.
type table[K comparable, V, R any] struct {
	equal  func(a, b V) bool
	pack   func(K, V) R
	unpack func(R) V

	// writing keeps each change together with its notifications, so that subscribers see changes
	// in order. It is apart from mu so that they may read the table.
	writing     sync.Mutex
	subscribers []*func(Change[K, V])

	mu sync.RWMutex
	// rows has each row at its key's number, where has is true. count says how many those are.
	keys    *Keyspace[K]
	rows    []R
	has     []bool
	count   int
	indexes []func(int32, Change[K, V])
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
	return NewPacked(&Keyspace[K]{}, equal, func(_ K, value V) V { return value }, func(value V) V { return value })
}

// NewPacked is New for a table that shares its keys with others, and stores each value in a smaller form.
// pack and unpack run under its lock, and unpack gives back an equal value.
func NewPacked[K comparable, V, R any](keys *Keyspace[K], equal func(a, b V) bool, pack func(K, V) R, unpack func(R) V) Table[K, V] {
	return &table[K, V, R]{keys: keys, equal: equal, pack: pack, unpack: unpack}
}

// Same is the equality of comparable values.
func Same[V comparable](a, b V) bool { return a == b }

func (t *table[K, V, R]) Get(key K) (V, bool) {
	value, _, ok := t.get(unique.Make(key))
	return value, ok
}

func (t *table[K, V, R]) get(key unique.Handle[K]) (value V, index int32, ok bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if index, ok = t.keys.find(key); !ok || int(index) >= len(t.has) || !t.has[index] {
		return value, 0, false
	}
	return t.unpack(t.rows[index]), index, true
}

func (t *table[K, V, R]) Len() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.count
}

func (t *table[K, V, R]) Keys() []K {
	t.mu.RLock()
	defer t.mu.RUnlock()
	keys := slices.Grow([]K(nil), t.count)
	for index, has := range t.has {
		if has {
			keys = append(keys, t.keys.at(index))
		}
	}
	return keys
}

func (t *table[K, V, R]) Values() []V {
	t.mu.RLock()
	defer t.mu.RUnlock()
	values := make([]V, 0, t.count)
	for index, row := range t.rows {
		if t.has[index] {
			values = append(values, t.unpack(row))
		}
	}
	return values
}

func (t *table[K, V, R]) Set(key K, value V) {
	t.write(Change[K, V]{Key: key, New: value, Has: true})
}

func (t *table[K, V, R]) Delete(key K) {
	t.write(Change[K, V]{Key: key})
}

func (t *table[K, V, R]) write(c Change[K, V]) {
	key := unique.Make(c.Key)
	t.writing.Lock()
	defer t.writing.Unlock()
	var index int32
	c.Old, index, c.Had = t.get(key)
	if !c.Had && !c.Has || c.Had && c.Has && t.equal != nil && t.equal(c.Old, c.New) {
		return
	}

	t.mu.Lock()
	if !c.Had {
		index = t.occupy(key)
	}
	if c.Has {
		t.rows[index] = t.pack(c.Key, c.New)
	} else {
		t.vacate(key, index)
	}
	for _, update := range t.indexes {
		update(index, c)
	}
	t.mu.Unlock()

	for _, notify := range t.subscribers {
		(*notify)(c)
	}
}

func (t *table[K, V, R]) occupy(key unique.Handle[K]) (index int32) {
	index = t.keys.retain(key)
	if more := int(index) + 1 - len(t.rows); more > 0 {
		t.rows, t.has = append(t.rows, make([]R, more)...), append(t.has, make([]bool, more)...)
	}
	t.has[index] = true
	t.count++
	return index
}

func (t *table[K, V, R]) vacate(key unique.Handle[K], index int32) {
	var none R
	t.rows[index], t.has[index] = none, false
	t.count--
	t.keys.release(key)
}

func (t *table[K, V, R]) Subscribe(ctx context.Context, notify func(Change[K, V])) {
	t.writing.Lock()
	defer t.writing.Unlock()
	for _, key := range t.Keys() {
		value, _ := t.Get(key)
		notify(Change[K, V]{Key: key, New: value, Has: true})
	}
	t.subscribers = append(t.subscribers, &notify)
	context.AfterFunc(ctx, func() {
		t.writing.Lock()
		defer t.writing.Unlock()
		t.subscribers = slices.DeleteFunc(t.subscribers, func(s *func(Change[K, V])) bool { return s == &notify })
	})
}
