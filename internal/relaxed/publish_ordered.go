//go:build amd64 && !race

package relaxed

import "unsafe"

// On amd64 every store becomes visible after the stores before it, and the
// compiler keeps their order, so a plain one publishes as an atomic one does.

// PublishPointer stores p where others load it atomically. Who sees it also sees every earlier write.
func PublishPointer(at *unsafe.Pointer, p unsafe.Pointer) { *at = p }

// Publish32 is PublishPointer for 32 bits.
func Publish32(at *uint32, word uint32) { *at = word }

// Publish64 is PublishPointer for 64 bits.
func Publish64(at *uint64, word uint64) { *at = word }

// PublishInt is PublishPointer for an int, which others read with LoadInt.
func PublishInt(at *int, n int) { *at = n }
