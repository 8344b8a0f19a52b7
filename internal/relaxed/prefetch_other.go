//go:build !amd64 && !arm64

package relaxed

import "unsafe"

// Prefetch is only a hint, which this architecture goes without.
func Prefetch(unsafe.Pointer) {}

// PrefetchToWrite is a hint too.
func PrefetchToWrite(uintptr) {}

func prefetchBytes(unsafe.Pointer, uintptr) {}
