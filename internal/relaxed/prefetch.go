//go:build amd64 || arm64

package relaxed

import "unsafe"

// Prefetch starts to bring the cache line at p closer, and does not wait for it.
//
//go:noescape
func Prefetch(p unsafe.Pointer)

// PrefetchToWrite is Prefetch that also takes the line from other cores. No address makes it fault.
func PrefetchToWrite(address uintptr)

//go:noescape
func prefetchBytes(p unsafe.Pointer, size uintptr)
