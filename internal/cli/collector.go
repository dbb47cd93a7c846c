package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	ballastBytes = 20 << 20
	heapGrowth   = 25 // percent
)

// calmCollector makes garbage collection rare while the heap is small, and keeps a large heap from
// doubling. The ballast is never written, so it takes no memory, but the collector counts it as
// live until release is called.
func calmCollector() (release func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	debug.SetGCPercent(heapGrowth)
	ballast := make([]byte, ballastBytes)
	return func() { runtime.KeepAlive(ballast) }
}
