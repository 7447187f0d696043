package apply

import (
	"encoding/json"
	"unique"

	"k8s.io/utils/lru"
)

// The copies of one entry on many targets mostly have the same fields, so what follows from those alone is worked out once.
var (
	// ownerships has the decoded form of a Copy's fields, which nobody may change.
	ownerships = lru.New(64)
	// covering has the coverages that are known to hold.
	covering = lru.New(4096)
)

// coverage says that a set of fields has all of an entry's content and marks, in their order.
type coverage struct {
	digest string
	fields unique.Handle[string]
}

func (c *Copy) own() (o ownership) {
	if known, ok := ownerships.Get(c.fields); ok {
		return known.(ownership)
	}
	_ = json.Unmarshal([]byte(c.fields.Value()), &o) // Observe wrote it
	ownerships.Add(c.fields, o)
	return o
}

// covered reports whether nothing is lost of a copy that carries the entry.
func (g goal) covered(c *Copy) bool {
	key := coverage{g.entry.Digest(), c.fields}
	if _, ok := covering.Get(key); ok {
		return true
	}
	whole := len(g.lost(c)) == 0
	if whole && len(g.entry.Policy.Ignore) == 0 {
		covering.Add(key, nil)
	}
	return whole
}
