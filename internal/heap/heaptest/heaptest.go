// Package heaptest measures the real heap, for the tests that hold a structure's own count against it.
package heaptest

import "runtime"

// Live returns the bytes of all that is reachable.
func Live() int64 {
	runtime.GC()
	runtime.GC() // what a pool holds takes two
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}
