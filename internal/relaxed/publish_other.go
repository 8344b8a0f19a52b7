//go:build !amd64 || race

package relaxed

import (
	"sync/atomic"
	"unsafe"
)

// PublishPointer stores p where others load it atomically. Who sees it also sees every earlier write.
func PublishPointer(at *unsafe.Pointer, p unsafe.Pointer) { atomic.StorePointer(at, p) }

// Publish32 is PublishPointer for 32 bits.
func Publish32(at *uint32, word uint32) { atomic.StoreUint32(at, word) }

// Publish64 is PublishPointer for 64 bits.
func Publish64(at *uint64, word uint64) { atomic.StoreUint64(at, word) }

// PublishInt is PublishPointer for an int, which others read with LoadInt.
func PublishInt(at *int, n int) { atomic.StoreUintptr((*uintptr)(unsafe.Pointer(at)), uintptr(n)) }
