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
	free   []int32
}

// place is a key's number, for as long as some table has a row for it.
type place struct{ index, rows int32 }

func (s *Keyspace[K]) find(key unique.Handle[K]) (index int, ok bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	p, ok := s.places[key]
	return int(p.index), ok
}

// retain is for a key's new row.
func (s *Keyspace[K]) retain(key unique.Handle[K]) (index int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, ok := s.places[key]
	switch last := len(s.free) - 1; {
	case ok:
	case last >= 0:
		p.index, s.free = s.free[last], s.free[:last]
	default:
		p.index = int32(len(s.places)) //nolint:gosec // memory would run out first
	}
	if p.rows++; s.places == nil {
		s.places = map[unique.Handle[K]]place{}
	}
	s.places[key] = p
	return int(p.index)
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
	s.free = append(s.free, p.index)
}

// appendKeys adds those whose numbers are marked.
func (s *Keyspace[K]) appendKeys(keys []K, marked []bool) []K {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for key, p := range s.places {
		if int(p.index) < len(marked) && marked[p.index] {
			keys = append(keys, key.Value())
		}
	}
	return keys
}
