//go:build !amd64 || race

package relaxed

import (
	"sync/atomic"
	"unsafe"
)

// PublishPointer stores p where others load it atomically. Who sees it also sees every earlier write.
func PublishPointer(at *unsafe.Pointer, p unsafe.Pointer) { atomic.StorePointer(at, p) }

// PublishWord is PublishPointer for a word.
func PublishWord(at *uint64, word uint64) { atomic.StoreUint64(at, word) }
