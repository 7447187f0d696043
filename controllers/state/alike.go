package state

import (
	"reflect"

	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// alike lets the targets of a hub keep one value between them where they have equal ones for an ID.
// It has the last value that any of them kept, and a row goes when the ID has no item on one of them.
type alike[V any] struct {
	last  table.Table[inventory.ID, *V]
	equal func(a, b *V) bool
}

func newAlike[V any](equal func(a, b *V) bool) alike[V] {
	return alike[V]{table.New[inventory.ID, *V](nil), equal}
}

func (a alike[V]) share(id inventory.ID, value *V) *V {
	if last, ok := a.last.Get(id); ok && a.equal(last, value) {
		return last
	}
	a.last.Set(id, value)
	return value
}

// These compare by identity what is told apart by identity.
func sameItem(a, b *plan.Item) bool { return a.Output == b.Output && reflect.DeepEqual(a, b) }

func sameMemory(a, b *Memory) bool {
	return a.Given == b.Given && a.LeftFor == b.LeftFor && reflect.DeepEqual(a, b)
}

// fannedOut reports whether other targets may have the attempt's item too.
func (a *Attempt) fannedOut() bool { return a.Plan != nil && len(a.Plan.Outputs) > 1 }

// Desire stores what the gates have released, which may be nil.
func (a *Attempt) Desire(item *plan.Item) {
	if item == nil {
		a.Desired.Delete(a.ID)
		a.plans.items.last.Delete(a.ID)
		a.plans.memories.last.Delete(a.ID)
		return
	}
	desired := new(*item)
	a.Plan, desired.Plan, desired.Target = item.Plan, nil, ""
	if a.fannedOut() {
		desired = a.plans.items.share(a.ID, desired)
	}
	a.Desired.Set(a.ID, desired)
}

// Memories has what the last attempt at each ID of a target has left.
type Memories struct {
	rows table.Table[inventory.ID, remembered]
}

// remembered is a Memory apart from its copy's UID, which is all that most targets' differ in.
type remembered struct {
	rest *Memory
	uid  types.UID
}

func remember(m Memory) remembered {
	row := remembered{&m, m.UID}
	m.UID = ""
	return row
}

// Get returns one ID's.
func (m Memories) Get(id inventory.ID) (memory Memory, ok bool) {
	row, ok := m.rows.Get(id)
	if ok {
		memory = *row.rest
		memory.UID = row.uid
	}
	return memory, ok
}

// Set writes one ID's.
func (m Memories) Set(id inventory.ID, memory Memory) { m.rows.Set(id, remember(memory)) }

// Delete forgets an ID.
func (m Memories) Delete(id inventory.ID) { m.rows.Delete(id) }

// Len returns the number of IDs.
func (m Memories) Len() int { return m.rows.Len() }
