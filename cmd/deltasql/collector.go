package main

import (
	"os"
	"runtime/debug"
)

// tuneCollector trades memory for fewer collections, up to a little over the
// queries' limit. It is process-wide, so the library leaves it to its host.
func tuneCollector(memoryLimit int64) {
	const caches = 64 << 20
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit + memoryLimit/8 + caches)
	}
}
