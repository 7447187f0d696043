package manifest

import (
	"bytes"
	"fmt"
	"io"
)

// maxFileBytes leaves room for the largest Bundle, also as `syncset apply -o yaml` prints it.
const maxFileBytes = 64 << 20

// Limit bounds the input of a Reader.
type Limit struct {
	Objects, Bytes int
	// Hint says what to do about more.
	Hint string
}

// readAll reads no further than the first byte that is too much.
func (r *Reader) readAll(name string, from io.Reader) ([]byte, error) {
	room := maxFileBytes
	if r.Limit != nil {
		room = min(room, r.Limit.Bytes-r.bytes)
	}
	data, err := io.ReadAll(io.LimitReader(from, int64(room)+1))
	switch r.bytes += len(data); {
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", name, err)
	case len(data) > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB; split it into several files", name, maxFileBytes>>20)
	case len(data) > room:
		line := 1 + bytes.Count(data[:room], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: the input passes %d MiB here; %s", name, line, r.Limit.Bytes>>20, r.Limit.Hint)
	}
	return data, nil
}

func (r *Reader) count(obj Object) error {
	if r.objects++; r.Limit != nil && r.objects > r.Limit.Objects {
		return fmt.Errorf("%s: the input passes %d objects here; %s", obj.Position(), r.Limit.Objects, r.Limit.Hint)
	}
	return nil
}
