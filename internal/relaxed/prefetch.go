//go:build amd64 || arm64

package relaxed

import "unsafe"

// Prefetch starts to bring the cache line at p closer, and does not wait for it.
//
//go:noescape
func Prefetch(p unsafe.Pointer)
