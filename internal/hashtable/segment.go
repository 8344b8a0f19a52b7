package hashtable

import (
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

const (
	// A segment's slots are at most three quarters full, and take at most 4 KB.
	maxSlots   = 1024
	maxEntries = maxSlots * 3 / 4
	minSlots   = 8

	// maxArena is the allocator's largest small object, and bounds what one write copies.
	maxArena = 32 << 10

	pointerSize = int(unsafe.Sizeof(uintptr(0)))
)

// MaxInline is the most bytes of key and value that an arena holds for one entry.
const MaxInline = 253

// A record in the arena is two bytes of header and a payload:
//
//	len(key)     len(value)    key, value
//	markSpilled  2             index into segment.spilled, little-endian
//	markDead     len(payload)  whatever was there
const (
	headerSize  = 2
	markDead    = 254
	markSpilled = 255
	spilledSize = headerSize + 2
)

// A slot is zero, or a tag of 16 bits, a set bit and a record's offset in 15.
type slot uint32

const (
	slotSize = 4
	slotUsed = 1 << 15
)

func (s slot) tag() uint32 { return uint32(s >> 16) }
func (s slot) offset() int { return int(s & (slotUsed - 1)) }

// A segment is a table with linear probing. A search starts at the slot that is
// as far through the slots as the key's tag is through all tags, so there can be
// any number of slots, and they are resized without reading a key.
type segment struct {
	slots        []slot
	arena        []byte
	depth        uint8
	n            uint16
	dead         uint16 // bytes of dead records
	gen          uint64
	spilled      []pair
	spilledBytes int64 // heap bytes of the strings in spilled
}

type pair struct{ key, value string }

func (p pair) size() int64 { return heap.Size(len(p.key)) + heap.Size(len(p.value)) }

// newSegment returns a segment with room for n records of so many bytes in all.
func newSegment(depth uint8, n, bytes int) *segment {
	return &segment{slots: newSlots(n), arena: newArena(bytes), depth: depth}
}

func newSlots(n int) []slot {
	count := min(max((n*4+2)/3, minSlots), maxSlots)
	return make([]slot, int(heap.Size(count*slotSize))/slotSize)
}

func newArena(bytes int) []byte { return make([]byte, 0, heap.Size(min(bytes, maxArena))) }

func (s *segment) size() int64 {
	return heap.Size(int(unsafe.Sizeof(*s))) + int64(len(s.slots)*slotSize+cap(s.arena)) +
		heap.SizeWithPointers(cap(s.spilled)*int(unsafe.Sizeof(pair{}))) + s.spilledBytes
}

func (s *segment) clone() *segment {
	c := *s
	c.slots = slices.Clone(s.slots)
	c.arena = append(newArena(cap(s.arena)), s.arena...)
	c.spilled = slices.Clone(s.spilled)
	return &c
}

func spills(key, value string) bool { return len(key) > MaxInline-len(value) }

func recordSize(key, value string) int {
	if spills(key, value) {
		return spilledSize
	}
	return headerSize + len(key) + len(value)
}

// live returns the bytes of the records that are not dead.
func (s *segment) live() int { return len(s.arena) - int(s.dead) }

func (s *segment) slotsFull() bool { return int(s.n) >= len(s.slots)*3/4 }

func (s *segment) hasRoom(need int) bool {
	return !s.slotsFull() && len(s.arena)+need <= cap(s.arena)
}

// sparse reports whether s may merge with a sibling that is sparse too. The
// result is at most half full, so it is far from splitting again.
func (s *segment) sparse() bool {
	return s.depth > 0 && s.n <= maxEntries/4 && s.live() <= maxArena/4
}

// wasteful reports whether most of some part of s is unused. The constant terms
// keep a tiny segment from being rebuilt at every deletion.
func (s *segment) wasteful() bool {
	n := int(s.n)
	return cap(s.arena) > 2*s.live()+512 || len(s.slots) > 6*n+32 || len(s.spilled) > 2*n+8
}

func (s *segment) tag(hash uint64) uint32 { return uint32(hash << (s.depth & 63) >> 48) }

// home returns the slot where the search for a tag starts.
func (s *segment) home(tag uint32) int { return int(tag * uint32(len(s.slots)) >> 16) }

func (s *segment) next(i int) int {
	if i++; i == len(s.slots) {
		return 0
	}
	return i
}

// probe returns the first slot from i on that has the tag or is empty.
func (s *segment) probe(i int, tag uint32) int {
	for s.slots[i] != 0 && s.slots[i].tag() != tag {
		i = s.next(i)
	}
	return i
}

// find returns key's slot, or else the empty slot that it would take.
func (s *segment) find(hash uint64, key string) (i int, found bool) {
	tag := s.tag(hash)
	for i = s.home(tag); ; i = s.next(i) {
		if i = s.probe(i, tag); s.slots[i] == 0 {
			return i, false
		}
		// A record often runs into the next cache line, which would be missed only after this one.
		offset := s.slots[i].offset()
		relaxed.Prefetch(unsafe.Pointer(&s.arena[min(offset+cacheLine-1, len(s.arena)-1)]))
		if s.keyAt(offset) == key {
			return i, true
		}
	}
}

// vacancy returns the empty slot that a new entry with the tag takes.
func (s *segment) vacancy(tag uint32) int {
	i := s.home(tag)
	for s.slots[i] != 0 {
		i = s.next(i)
	}
	return i
}

// view returns b as a string. The package comment says how long that holds.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (s *segment) spilledAt(offset int) *pair {
	return &s.spilled[binary.LittleEndian.Uint16(s.arena[offset+headerSize:])]
}

func (s *segment) keyAt(offset int) string {
	n := int(s.arena[offset])
	if n == markSpilled {
		return s.spilledAt(offset).key
	}
	return view(s.arena[offset+headerSize:][:n])
}

func (s *segment) at(offset int) (key, value string) {
	k, v := int(s.arena[offset]), int(s.arena[offset+1])
	if k == markSpilled {
		p := s.spilledAt(offset)
		return p.key, p.value
	}
	payload := view(s.arena[offset+headerSize:][:k+v])
	return payload[:k], payload[k:]
}

func (s *segment) payloadSize(offset int) int {
	k, v := int(s.arena[offset]), int(s.arena[offset+1])
	if k > MaxInline {
		return v
	}
	return k + v
}

// records yields the offset of each live record.
func (s *segment) records(yield func(offset int) bool) {
	for offset := 0; offset < len(s.arena); offset += headerSize + s.payloadSize(offset) {
		if s.arena[offset] != markDead && !yield(offset) {
			return
		}
	}
}

func (s *segment) appendInline(key, value string) (offset int) {
	offset = len(s.arena)
	s.arena = s.arena[:offset+headerSize+len(key)+len(value)]
	record := s.arena[offset:]
	record[0], record[1] = byte(len(key)), byte(len(value))
	copy(record[headerSize:], key)
	if value != "" {
		copy(record[headerSize+len(key):], value)
	}
	return offset
}

// appendSpilled keeps key and value themselves, not copies.
func (s *segment) appendSpilled(key, value string) (offset int) {
	offset = len(s.arena)
	s.arena = append(s.arena, markSpilled, spilledSize-headerSize)
	s.arena = binary.LittleEndian.AppendUint16(s.arena, uint16(len(s.spilled)))
	p := pair{key, value}
	s.spilled = append(s.spilled, p)
	s.spilledBytes += p.size()
	return offset
}

// link points the empty slot i at a new record.
func (s *segment) link(i int, hash uint64, offset int) {
	s.slots[i] = slot(s.tag(hash)<<16 | slotUsed | uint32(offset))
	s.n++
}

// overwrite changes a record's value if the record keeps its size and kind.
func (s *segment) overwrite(offset int, value string) bool {
	key, old := s.at(offset)
	switch {
	case spills(key, old) && spills(key, value):
		s.spilledBytes += heap.Size(len(value)) - heap.Size(len(old))
		s.spilledAt(offset).value = strings.Clone(value)
	case len(old) == len(value):
		copy(s.arena[offset+headerSize+len(key):], value)
	default:
		return false
	}
	return true
}

// remove deletes the entry in a slot. Later entries of the same run move back
// into the hole, so there are no tombstones to lengthen searches.
func (s *segment) remove(hole int) {
	offset := s.slots[hole].offset()
	if s.arena[offset] == markSpilled {
		p := s.spilledAt(offset)
		s.spilledBytes -= p.size()
		*p = pair{}
	}
	size := s.payloadSize(offset)
	s.arena[offset], s.arena[offset+1] = markDead, byte(size)
	s.dead += uint16(headerSize + size)
	s.n--

	for i := s.next(hole); s.slots[i] != 0; i = s.next(i) {
		if s.distance(s.home(s.slots[i].tag()), i) >= s.distance(hole, i) {
			s.slots[hole] = s.slots[i]
			hole = i
		}
	}
	s.slots[hole] = 0
}

// distance returns how many steps of a search lead from one slot to another.
func (s *segment) distance(from, to int) int {
	d := to - from
	if d < 0 {
		d += len(s.slots)
	}
	return d
}

// grow enlarges the slots by half if they are full. If the arena lacks need
// bytes, it moves the live records to one with a quarter to spare.
func (s *segment) grow(need int) {
	if s.slotsFull() {
		old := s.slots
		s.slots = newSlots(int(s.n) * 3 / 2)
		for _, used := range old {
			if used != 0 {
				s.slots[s.vacancy(used.tag())] = used
			}
		}
	}
	if len(s.arena)+need > cap(s.arena) {
		size := s.live() + need
		s.moveTo(newArena(size + size/4))
	}
}

// moveTo copies the live records to an empty arena, a run at a time, and hashes no
// key: each old record is left its new offset for a header, which no view covers.
func (s *segment) moveTo(arena []byte) {
	if s.dead == 0 {
		s.arena = append(arena, s.arena...)
		return
	}
	for start, end := 0, 0; start < len(s.arena); start = end {
		for end < len(s.arena) && s.arena[end] != markDead {
			end += headerSize + s.payloadSize(end)
		}
		shift := len(arena) - start
		arena = append(arena, s.arena[start:end]...)
		for start < end {
			next := start + headerSize + s.payloadSize(start)
			binary.LittleEndian.PutUint16(s.arena[start:], uint16(start+shift))
			start = next
		}
		if end < len(s.arena) {
			end += headerSize + s.payloadSize(end)
		}
	}
	for i, old := range s.slots {
		moved := old&^(slotUsed-1) | slot(binary.LittleEndian.Uint16(s.arena[old.offset():]))
		s.slots[i] = moved & -slot(oneIf(old != 0))
	}
	s.arena, s.dead = arena, 0
}
