package cli

import "testing"

func TestTheHeapGrowsLessTheLargerItIs(t *testing.T) {
	for live, want := range map[uint64]int{0: 100, 4 << 20: 100, 20 << 20: 60, 200 << 20: 19, 8 << 30: 15} {
		if got := growthPercent(live); got != want {
			t.Errorf("a heap of %d MiB grows by %d%%, want %d%%", live>>20, got, want)
		}
	}
}
