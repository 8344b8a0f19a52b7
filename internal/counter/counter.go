// Package counter counts events on many cores without sharing a cache line.
package counter

import (
	"sync/atomic"
	"unsafe"
)

const stripeBits = 4

// A Counter is a sum kept in several parts. The zero value is zero.
type Counter struct {
	stripes [1 << stripeBits]struct {
		n atomic.Int64
		_ [56]byte
	}
}

// Inc adds one.
func (c *Counter) Inc() {
	// Goroutines have stacks of their own, so the address of a local tells them
	// apart. It is only hashed, never followed.
	var local byte
	stack := uint64(uintptr(unsafe.Pointer(&local))) >> 11
	c.stripes[stack*0x9e3779b97f4a7c15>>(64-stripeBits)].n.Add(1)
}

// Load returns the sum.
func (c *Counter) Load() (sum int64) {
	for i := range c.stripes {
		sum += c.stripes[i].n.Load()
	}
	return sum
}
