package plan

import (
	"sync"

	"syncset.dev/syncset/inventory"
)

// large is the size, in bytes, from which an object is worth a record of its own, or a request.
const large = 4 << 10

// Renderings lets the plans that bring one large object along share the work, and the entry.
// The zero value is empty, and nil keeps nothing.
type Renderings struct {
	mu sync.Mutex
	of map[Key]map[*Set]*renderings
}

// renderings are what one set has made of one state of an object.
type renderings struct {
	json    frozen
	done    map[recipe]brought
	digests map[string]*inventory.Entry
}

// recipe is what a rendering depends on, besides the object, the set and the state of the target.
type recipe struct {
	rule                  *Rule
	id                    inventory.ID
	target, workspacePath string
}

// brought is an object that comes along, as rendered for one target.
type brought struct {
	target *Target
	entry  *inventory.Entry
	// references are what it needs in turn.
	references []inventory.ID
	status     string
}

func (r *Renderings) get(obj *Object, set *Set, how recipe, target *Target) (brought, bool) {
	if r == nil || obj.json.size() < large {
		return brought{}, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.of[obj.Key][set]
	if known == nil {
		return brought{}, false
	}
	b, ok := known.done[how]
	if !known.json.equal(obj.json) || ok && b.target != target {
		delete(r.of[obj.Key], set)
		return brought{}, false
	}
	known.json = obj.json // a list makes the same object anew
	return b, ok
}

// put returns b with the entry that other plans have, if they have an equal one.
func (r *Renderings) put(obj *Object, set *Set, how recipe, b brought) brought {
	if r == nil || obj.json.size() < large {
		return b
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.of == nil {
		r.of = map[Key]map[*Set]*renderings{}
	}
	if r.of[obj.Key] == nil {
		r.of[obj.Key] = map[*Set]*renderings{}
	}
	known := r.of[obj.Key][set]
	if known == nil || !known.json.equal(obj.json) {
		known = &renderings{json: obj.json, done: map[recipe]brought{}, digests: map[string]*inventory.Entry{}}
		r.of[obj.Key][set] = known
	}
	if same := known.digests[b.entry.Digest()]; same.Equal(b.entry) {
		b.entry = same
	}
	known.done[how], known.digests[b.entry.Digest()] = b, b.entry
	return b
}

// Forget frees what was made of an object for a set, or for any if that is nil.
func (r *Renderings) Forget(key Key, set *Set) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.of[key], set); set == nil || len(r.of[key]) == 0 {
		delete(r.of, key)
	}
}

// Clear frees everything.
func (r *Renderings) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.of)
}

// Len returns the number of objects that something is kept of.
func (r *Renderings) Len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.of)
}
