package summary

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// Cap encodes a status in at most limit bytes, and leaves out its largest fields first. It returns
// nil for a nil status, and for a limit that not even an empty object meets.
func Cap(status map[string]any, limit int) (encoded []byte, truncated bool) {
	if status == nil {
		return nil, false
	}
	fields, sizes := map[string]json.RawMessage{}, map[string]int{}
	size := len("{}") - len(",")
	for name, value := range status {
		raw, err := json.Marshal(value)
		if err != nil {
			truncated = true
			continue
		}
		key, _ := json.Marshal(name) // strings always encode
		fields[name], sizes[name] = raw, len(key)+len(":")+len(raw)+len(",")
		size += sizes[name]
	}

	largestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(fields), largestFirst) {
		if size <= limit {
			break
		}
		delete(fields, name)
		size, truncated = size-sizes[name], true
	}
	encoded, err := json.Marshal(fields)
	if err != nil || len(encoded) > limit {
		return nil, true
	}
	return encoded, truncated
}
