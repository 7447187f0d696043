//go:build chaos

package chaos

import (
	"math/rand/v2"
	"sync"
	"time"
)

// kind is one sort of fault. Each fault gets dice of its own, so that timing changes no later draw.
type kind struct {
	name   string
	weight int
	draw   func(dice *rand.Rand) fault
}

// fault breaks its subjects for a while, and returns once they are mended.
type fault struct {
	detail   string
	subjects []string
	do       func(lasting time.Duration)
}

func pick[T any](dice *rand.Rand, among ...T) T { return among[dice.IntN(len(among))] }

// inflict draws faults, which overlap unless they share a subject. The first of each kind are
// not left to chance, so that a short run has them all.
func (w *world) inflict(dice *rand.Rand, count int, kinds []kind) {
	var urn []kind
	for _, k := range kinds {
		for range k.weight {
			urn = append(urn, k)
		}
	}
	var running sync.WaitGroup
	mended := map[string]chan struct{}{} // by subject, of its last fault
	order := dice.Perm(len(kinds))
	for i := 0; i < count && !w.t.Failed(); i++ {
		k, lasting := pick(dice, urn...), time.Duration(100+dice.IntN(1500))*time.Millisecond
		if i < len(order) {
			k = kinds[order[i]]
		}
		f, done := k.draw(rand.New(rand.NewPCG(dice.Uint64(), 0))), make(chan struct{})
		<-time.After(time.Duration(dice.IntN(600)) * time.Millisecond)
		for _, subject := range f.subjects {
			if last, ok := mended[subject]; ok {
				<-last
			}
			mended[subject] = done
		}
		w.inflicted[k.name]++
		running.Go(func() {
			defer close(done)
			began := time.Now()
			w.journal.Printf("begin %d: %s %s", i, k.name, f.detail)
			f.do(lasting)
			w.journal.Printf("end %d: %s, after %s", i, k.name, time.Since(began).Round(time.Millisecond))
		})
	}
	running.Wait()
	<-time.After(time.Second) // for some edits in peace
}
