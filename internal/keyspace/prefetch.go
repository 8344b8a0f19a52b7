package keyspace

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/ember/ember/internal/relaxed"
)

// coldKeys is the size from which a shard's groups are not likely to be in the cache.
const coldKeys = 1000

// Large reports whether a lookup is likely to wait for memory, so that Expect is worth its cost.
func (s *Shard) Large() bool { return s.keys >= coldKeys }

// Expect starts to fetch the group and the marks of a hash, so that other work can overlap the wait.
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

// ExpectEntry starts to fetch the entry that most likely has a hash. It waits for the group.
func (s *Shard) ExpectEntry(db int, hash uint64) {
	if t := s.tables[db].Load(); t != nil {
		seg := t.segment(positionOf(hash))
		g := &seg.groups[seg.home(positionOf(hash))]
		if m := matches(g.control, tagsOf(hash)); m != 0 {
			relaxed.Prefetch(g.slots[firstSlot(m)])
		}
	}
}

// PrefetchSize is how many lookups one Prefetch holds.
const PrefetchSize = 32

// A Prefetch brings into the cache what some coming lookups will need. In a
// large table a lookup is two cache misses, one after the other; here each step
// is taken for all the keys in one loop, so that their misses overlap. Like Find,
// it needs no lock. The zero value is empty.
type Prefetch struct {
	n        int
	hashes   [PrefetchSize]uint64
	segments [PrefetchSize]*segment
}

// Add notes one of at most PrefetchSize lookups.
func (p *Prefetch) Add(s *Shard, db int, hash uint64) {
	if t := s.tables[db].Load(); t != nil {
		p.hashes[p.n], p.segments[p.n] = hash, t.segment(positionOf(hash))
		p.n++
	}
}

// Run touches each key's first group, and the entry there that is most likely its own.
func (p *Prefetch) Run() {
	var (
		groups   [PrefetchSize]*group
		controls [PrefetchSize]uint64
		entries  [PrefetchSize]*Entry
		touched  uint32
	)
	for i, s := range p.segments[:p.n] {
		home := s.home(positionOf(p.hashes[i]))
		groups[i] = &s.groups[home]
		controls[i] = atomic.LoadUint64(&groups[i].control)
		if s.marks != nil {
			touched |= s.marks[home][0].Load()
		}
	}
	found := 0
	for i, g := range groups[:p.n] {
		if m := matches(controls[i], tagsOf(p.hashes[i])); m != 0 {
			entries[found] = (*Entry)(atomic.LoadPointer(&g.slots[firstSlot(m)]))
			found++
		}
	}
	for _, e := range entries[:found] {
		if e != nil {
			touched |= uint32(e.load())
		}
	}
	runtime.KeepAlive(touched) // or the compiler would drop the loads
}
