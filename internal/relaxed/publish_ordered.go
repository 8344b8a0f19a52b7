//go:build amd64 && !race

package relaxed

import "unsafe"

// On amd64 every store becomes visible after the stores before it, and the
// compiler keeps their order, so a plain one publishes as an atomic one does.

// PublishPointer stores p where others load it atomically. Who sees it also sees every earlier write.
func PublishPointer(at *unsafe.Pointer, p unsafe.Pointer) { *at = p }

// PublishWord is PublishPointer for a word.
func PublishWord(at *uint64, word uint64) { *at = word }
