package preview

import "sync"

// memo works out the answer for each key once, whoever asks at the same time.
type memo[K comparable, V any] struct{ answers sync.Map }

func (m *memo[K, V]) get(key K, answer func() (V, error)) (V, error) {
	once, _ := m.answers.LoadOrStore(key, sync.OnceValues(answer))
	return once.(func() (V, error))()
}
