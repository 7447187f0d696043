package plan

import (
	"bytes"
	"encoding/json"
	"maps"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// frozen is an object as JSON, which is immutable and far smaller than maps.
type frozen struct {
	// body has only the spec or the data, and may be empty. Most entries have that as it is, and most updates leave it so.
	body string
	rest []byte
}

func freeze(fields map[string]any) (f frozen) {
	for _, name := range []string{"spec", "data"} {
		if value, ok := fields[name]; ok {
			body, _ := json.Marshal(map[string]any{name: value}) // it was decoded from JSON
			f.body, fields = string(body), maps.Clone(fields)
			delete(fields, name)
			break
		}
	}
	f.rest, _ = json.Marshal(fields)
	return f
}

func (f frozen) thaw() (fields map[string]any) {
	_ = utiljson.Unmarshal(f.rest, &fields) // freeze wrote both
	if f.body != "" {
		_ = utiljson.Unmarshal([]byte(f.body), &fields)
	}
	return fields
}

// member returns the body as the JSON of a whole object has it.
func (f frozen) member() string {
	if f.body == "" {
		return ""
	}
	return f.body[1 : len(f.body)-1]
}

func (f frozen) size() int { return len(f.body) + len(f.rest) }

func (f frozen) equal(other frozen) bool {
	return f.body == other.body && bytes.Equal(f.rest, other.rest)
}
