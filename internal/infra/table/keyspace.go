package table

import (
	"sync"
	"unique"
)

// Keyspace numbers keys, so that a table can keep its rows in a slice. Tables that have mostly
// the same keys share one, since a map of their own would be more than half of their memory.
type Keyspace[K comparable] struct {
	mu     sync.RWMutex
	places map[unique.Handle[K]]place
	// keys has each key at its number, apart from the numbers that are free.
	keys []unique.Handle[K]
	free []int32
}

// place is a key's number, for as long as some table has a row for it.
type place struct{ index, rows int32 }

func (s *Keyspace[K]) find(key unique.Handle[K]) (index int32, ok bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	p, ok := s.places[key]
	return p.index, ok
}

// retain is for a key's new row.
func (s *Keyspace[K]) retain(key unique.Handle[K]) (index int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, ok := s.places[key]
	switch last := len(s.free) - 1; {
	case ok:
	case last >= 0:
		p.index, s.free = s.free[last], s.free[:last]
		s.keys[p.index] = key
	default:
		p.index, s.keys = int32(len(s.keys)), append(s.keys, key) //nolint:gosec // memory would run out first
	}
	if p.rows++; s.places == nil {
		s.places = map[unique.Handle[K]]place{}
	}
	s.places[key] = p
	return p.index
}

func (s *Keyspace[K]) release(key unique.Handle[K]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.places[key]
	if p.rows--; p.rows > 0 {
		s.places[key] = p
		return
	}
	delete(s.places, key)
	s.keys[p.index], s.free = unique.Handle[K]{}, append(s.free, p.index)
}

// at returns the key that has a number.
func (s *Keyspace[K]) at(index int) K {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.keys[index].Value()
}
