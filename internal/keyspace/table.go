package keyspace

import (
	"iter"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

// A Table holds one database's keys in one shard.
type Table struct {
	dir   []atomic.Pointer[segment] // never resized: a new table replaces this one
	shift uint8                     // a directory slot covers 1<<shift positions
	gen   uint64
	few   [3]atomic.Pointer[segment] // is dir, if that is so small, and fills the cache line that readers need
	tally
	_ [24]byte
}

type tally struct {
	count      int
	timed      int   // keys that have a deadline
	bytes      int64 // the table, its segments and its entries
	timedBytes int64 // the entries that have a deadline
	due        int64 // no entry is due before this
}

func newTable(shift uint8, gen uint64, t tally) *Table {
	table := &Table{shift: shift, gen: gen, tally: t}
	if n := 1 << (positionBits - shift); n <= len(table.few) {
		table.dir = table.few[:n]
	} else {
		table.dir = make([]atomic.Pointer[segment], n)
	}
	return table
}

func (t *Table) ownSize() int64 {
	size := heap.Size(int(unsafe.Sizeof(*t)))
	if len(t.dir) > len(t.few) {
		size += heap.SizeWithPointers(len(t.dir) * int(unsafe.Sizeof(t.dir[0])))
	}
	return size
}

// resized returns a copy of t with another directory size, which no segment may be finer than.
func (t *Table) resized(shift uint8, gen uint64) *Table {
	c := newTable(shift, gen, t.tally)
	for i := range c.dir {
		c.dir[i].Store(t.segment(uint32(i) << shift))
	}
	c.bytes += c.ownSize() - t.ownSize()
	return c
}

func (t *Table) segment(position uint32) *segment { return t.dir[position>>(t.shift&31)].Load() }

// point makes s the segment for the range that holds position.
func (t *Table) point(position uint32, s *segment) {
	first := position &^ (s.span() - 1) >> t.shift
	for i := range s.span() >> t.shift {
		t.dir[first+i].Store(s)
	}
}

// segments yields each segment once, with its first position.
func (t *Table) segments() iter.Seq2[uint32, *segment] {
	return func(yield func(uint32, *segment) bool) {
		for position := uint32(0); position < positions; {
			s := t.segment(position)
			if !yield(position, s) {
				return
			}
			position += s.span()
		}
	}
}

// account adds an entry to the tally, or with a sign of -1 takes it out, and returns the change in bytes.
func (t *Table) account(e *Entry, sign int) int64 {
	sh, bytes := e.load(), int64(sign)*e.Size()
	relaxed.PublishInt(&t.count, t.count+sign)
	t.timed += sign * int(sh&timed/timed)
	t.addBytes(sh, bytes)
	return bytes
}

// transient returns about how many bytes would go with the keys that have a deadline.
func (t *Table) transient() int64 {
	if t.timed == t.count {
		return t.bytes
	}
	return t.timedBytes
}

func (t *Table) addBytes(sh shape, n int64) {
	t.bytes += n
	t.timedBytes += n * int64(sh&timed/timed)
}

// rebuild replaces the old segments, which make up the range around position,
// with one or two that have 1<<bits positions each. The directory is fine enough.
func (t *Table) rebuild(seed Seed, era Era, position uint32, bits uint8, old ...*segment) {
	// Gathering first lets the processor fetch many entries at once.
	type hashed struct {
		entry *Entry
		hash  uint64
		mark  uint32
	}
	all := make([]hashed, 0, maxGroups*groupSlots)
	for _, s := range old {
		t.bytes -= s.size()
		for e, mark := range s.entries(era) {
			if all = append(all, hashed{entry: e}); mark != nil {
				all[len(all)-1].mark = mark.Load()
			}
		}
	}
	for i := range all {
		all[i].hash = uint64(all[i].entry.load())
	}

	whole := max(bits, old[0].bits)
	start := position >> whole << whole
	var counts [2]int
	for i := range all {
		all[i].hash = seed.Hash(all[i].entry.Key())
		counts[(positionOf(all[i].hash)-start)>>bits]++
	}
	var parts [2]*segment
	for i := range 1 << (whole - bits) {
		parts[i] = newSegment(groupsFor(counts[i]), bits, t.gen, era)
	}
	for _, h := range all {
		s := parts[(positionOf(h.hash)-start)>>bits]
		at := s.insert(h.hash, h.entry)
		if h.mark != 0 {
			relaxed.Store(s.mark(era, at), h.mark)
		}
		if due := h.entry.Due(); due != Never {
			s.schedule(at.group(), due)
		}
	}
	for i, s := range parts[:1<<(whole-bits)] {
		t.bytes += s.size()
		t.point(start+uint32(i)<<bits, s)
	}
}

// grown makes room in the full segment at position, and returns the table to use from now on.
func (t *Table) grown(seed Seed, era Era, position uint32) *Table {
	s := t.segment(position)
	// Keys that crowd one range would double the directory at every split, so
	// it may not have more slots than the table has keys: the segment grows instead.
	canSplit := s.bits > t.shift || int(positionBits-t.shift) < bits.Len(uint(t.count))-1
	if len(s.groups) < maxGroups || !canSplit {
		t.rebuild(seed, era, position, s.bits, s)
		return t
	}
	if s.bits == t.shift {
		t = t.resized(t.shift-1, t.gen)
	}
	t.rebuild(seed, era, position, s.bits-1, s)
	return t
}

// shrunk gives back memory around the sparse segment at position, and returns the table to use from now on.
func (t *Table) shrunk(seed Seed, era Era, position uint32) *Table {
	s, merged := t.segment(position), false
	for s.bits < positionBits {
		buddy := t.segment(position ^ s.span())
		if buddy.bits != s.bits || s.count+buddy.count > capacity(maxGroups)/2 {
			break
		}
		t.rebuild(seed, era, position, s.bits+1, s, buddy)
		s, merged = t.segment(position), true
	}
	if !merged {
		if groupsFor(s.count) < len(s.groups) {
			t.rebuild(seed, era, position, s.bits, s)
		}
		return t
	}
	finest := s.bits
	for _, other := range t.segments() {
		if finest = min(finest, other.bits); finest == t.shift {
			return t
		}
	}
	return t.resized(finest, t.gen)
}
