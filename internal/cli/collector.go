package cli

import (
	"os"
	"runtime/debug"
)

// paceCollector lets the heap grow by a quarter between collections, where Go's default is to double it.
// Most of it is tables that last, so doubling would buy little time with much memory. GOGC overrides it.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}
