package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets the heap grow between collections by 15% and 9 MiB, where Go's default is to double
// it. Most of it is tables that last, so doubling would buy little time with much memory. GOGC overrides it.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	// The next collection finds this unreachable, and so brings us back.
	runtime.AddCleanup(new([16]uintptr), func(struct{}) { paceCollector() }, struct{}{})
}

func growthPercent(live uint64) int {
	const share, room = 15, 9 << 20
	return int(min(share+100*room/max(live, 1), 100))
}
