package loop_test

import (
	"testing"
	"time"

	"golang.org/x/time/rate"
	"pgregory.net/rapid"

	"syncset.dev/syncset/internal/infra/loop"
)

func TestThrottleDoublesTheGapUntilAQuietSpell(t *testing.T) {
	throttle := loop.Throttle[string]{Min: 10 * time.Second, Max: 30 * time.Second}
	for _, take := range []struct{ at, wait int64 }{
		{0, 0}, {4, 6}, {10, 0}, {10, 20}, {30, 0}, {30, 30}, {60, 0}, {61, 29}, {121, 0}, {121, 10},
	} {
		if got := throttle.Take("a", time.Unix(take.at, 0)); got != time.Duration(take.wait)*time.Second {
			t.Errorf("at %ds the wait is %v, want %ds", take.at, got, take.wait)
		}
	}
}

func TestThrottledKeysAreIndependent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		alone, crowded := loop.Throttle[int]{Min: 10, Max: 80}, loop.Throttle[int]{Min: 10, Max: 80}
		now, other := time.Unix(0, 0), 0
		for _, pause := range rapid.SliceOfN(rapid.Int64Range(0, 200), 5, 20).Draw(t, "pauses") {
			now = now.Add(time.Duration(pause))
			for range 40 { // enough keys to have the quiet ones forgotten
				if other++; crowded.Take(other, now) != 0 {
					t.Fatal("a first write has to wait")
				}
			}
			if got, want := crowded.Take(0, now), alone.Take(0, now); got != want || got > alone.Max {
				t.Fatalf("the wait is %v among other keys, and %v alone", got, want)
			}
		}
	})
}

func TestThrottledKeysTakeTurnsUnderATotal(t *testing.T) {
	throttle, start := loop.Throttle[int]{Min: time.Second, Max: time.Second, Total: rate.NewLimiter(1, 1)}, time.Unix(0, 0)
	const keys = 200 // enough to have the quiet ones forgotten
	for range 2 {    // asking again keeps a key's place
		for key := range keys {
			if wait := throttle.Take(key, start); key > 0 && wait != time.Duration(key)*time.Second {
				t.Fatalf("key %d waits for %v", key, wait)
			}
		}
	}
	for key := 1; key < keys; key++ {
		if wait := throttle.Take(key, start.Add(time.Duration(key)*time.Second)); wait != 0 {
			t.Fatalf("in its turn, key %d waits for %v", key, wait)
		}
	}
}
