// Package relaxed touches shared memory without ordering anything.
//
// Each of Go's atomic writes is a full fence: the processor finishes every
// earlier cache miss before it, and starts no later one. On a large table that is
// most of a lookup's time, spent to count a hit. What is here lets the misses overlap.
package relaxed

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// Store sets a word that others load atomically, when it does not matter who sees which value when.
// The memory model allows the race: a read of one word gets a value that some write stored.
//
//go:norace
func Store(word *atomic.Uint32, value uint32) { *(*uint32)(unsafe.Pointer(word)) = value }

// LoadInt loads an int atomically. It has the size of a uintptr on every machine that Go runs on.
func LoadInt(at *int) int { return int(atomic.LoadUintptr((*uintptr)(unsafe.Pointer(at)))) }

// A Counter is an exact count that many goroutines add to. Make one with NewCounter.
type Counter struct {
	// Only the goroutine that is pinned to a processor writes its part.
	parts []part
	// rest serves processors that were added later, and machines on which a count is not one word.
	rest atomic.Int64
}

type part struct {
	n atomic.Int64
	_ [56]byte // a cache line each
}

// maxParts keeps a new store cheap on a large machine.
const maxParts = 128

// NewCounter returns a counter at zero.
func NewCounter() Counter {
	if bits.UintSize < 64 {
		return Counter{}
	}
	return Counter{parts: make([]part, min(runtime.GOMAXPROCS(0), maxParts))}
}

// Inc adds one.
//
//go:norace
func (c *Counter) Inc() {
	if id := procPin(); id < len(c.parts) {
		*(*int64)(unsafe.Pointer(&c.parts[id].n))++
	} else {
		c.rest.Add(1)
	}
	procUnpin()
}

// Load returns the count, with every Inc that happened before.
func (c *Counter) Load() int64 {
	sum := c.rest.Load()
	for i := range c.parts {
		sum += c.parts[i].n.Load()
	}
	return sum
}

// procPin keeps the goroutine on its processor, and others off it, until procUnpin. It is
// how sync.Pool works, and the runtime has promised to keep both: go.dev/issue/67401.
//
//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// PrefetchAll is Prefetch for every cache line of s.
func PrefetchAll[T any](s []T) {
	if len(s) > 0 {
		prefetchBytes(unsafe.Pointer(&s[0]), uintptr(len(s))*unsafe.Sizeof(s[0]))
	}
}
