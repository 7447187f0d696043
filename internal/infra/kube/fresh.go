package kube

import (
	"sync"
	"time"
)

// Fresh lets concurrent callers share a live read without giving any of them an old answer:
// each gets the result of a read that began after its call.
type Fresh[V any] struct {
	mu    sync.Mutex
	began time.Time
	value V
	err   error
}

// Get returns the result of read, or of another caller's.
func (f *Fresh[V]) Get(read func() (V, error)) (V, error) {
	called := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.began.After(called) {
		f.began = time.Now()
		f.value, f.err = read()
	}
	return f.value, f.err
}
