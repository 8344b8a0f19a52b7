package keyspace

import (
	"sync/atomic"
	"unsafe"

	"github.com/ember/ember/internal/relaxed"
)

// In a large table a lookup is two cache misses, one after the other. These methods start
// each without waiting for it, so that other work can overlap it. Like Get, they need no lock.

// Large reports whether a lookup in a database is likely to wait for memory, so that they are worth their cost.
func (s *Shard) Large(db int) bool {
	t := s.tables[db].Load()
	return t != nil && len(t.dir) > 1
}

// Expect starts to fetch the group and the marks of a hash.
func (s *Shard) Expect(db int, hash uint64) {
	if t := s.tables[db].Load(); t != nil {
		seg := t.segment(positionOf(hash))
		home := seg.home(positionOf(hash))
		relaxed.Prefetch(unsafe.Pointer(&seg.groups[home]))
		if seg.marks != nil {
			relaxed.Prefetch(unsafe.Pointer(&seg.marks[home]))
		}
	}
}

// ExpectEntry waits for the group of a hash, and starts to fetch the entry that most likely has it, or else the group to be searched next.
func (s *Shard) ExpectEntry(db int, hash uint64) {
	if t := s.tables[db].Load(); t != nil {
		seg := t.segment(positionOf(hash))
		home := seg.home(positionOf(hash))
		g := &seg.groups[home]
		control := atomic.LoadUint64(&g.control)
		if m := matches(control, tagsOf(hash)); m != 0 {
			relaxed.Prefetch(atomic.LoadPointer(&g.slots[firstSlot(m)]))
		} else if control >= overflowOne {
			relaxed.Prefetch(unsafe.Pointer(&seg.groups[seg.next(home)]))
		}
	}
}
