package kube

import (
	"sync"
	"time"
)

// Fresh lets concurrent callers share a live read without giving any of them an old answer.
type Fresh[V any] struct {
	mu    sync.Mutex
	began time.Time
	value V
	err   error
}

// Get returns the result of read, or of another caller's that began after this call.
func (f *Fresh[V]) Get(read func() (V, error)) (V, error) { return f.Since(time.Now(), read) }

// Since is Get for a caller whom any read will do that began after a time.
func (f *Fresh[V]) Since(earliest time.Time, read func() (V, error)) (V, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.began.After(earliest) {
		f.began = time.Now()
		f.value, f.err = read()
	}
	return f.value, f.err
}
