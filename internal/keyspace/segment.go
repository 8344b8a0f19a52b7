package keyspace

import (
	"iter"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

const (
	groupSlots = 7
	maxGroups  = 127

	lowBits  = 0x0001010101010101 // the low bit of each tag
	highBits = 0x0080808080808080 // the high bit, set in the tag of a full slot

	// The top byte of a group's control word counts the keys that overflowed
	// past it. Once it saturates it stays so until the segment is rebuilt.
	overflowOne = 1 << 56
	overflowMax = 0xff << 56
)

// A group is one cache line. Its words are plain, not atomic types, so that a
// segment can be copied at full speed before anyone can see it.
type group struct {
	control uint64
	_       [8 - unsafe.Sizeof(uintptr(0))]byte // keeps control 8-aligned on 32-bit machines
	slots   [groupSlots]unsafe.Pointer          // each is nil or an *Entry
}

func tagOf(hash uint64) uint64 { return hash&0x7f | 0x80 }

// tagsOf has the tag in every slot's byte.
func tagsOf(hash uint64) uint64 { return tagOf(hash) * lowBits }

// matches has the high bit set in each byte of control that holds the tag, and rarely in one above such a byte.
func matches(control, tags uint64) uint64 {
	x := control ^ tags
	return (x - lowBits) &^ x & highBits
}

func firstSlot(mask uint64) int { return bits.TrailingZeros64(mask) >> 3 }

// A spot is a group of a segment, and a slot in it.
type spot uint

func spotOf(g, slot int) spot { return spot(g<<3 | slot) }
func (p spot) group() int     { return int(p >> 3) }
func (p spot) slot() int      { return int(p & 7) }

func (g *group) entry(slot int) *Entry { return (*Entry)(g.slots[slot]) }

// segmentSizes are the numbers of groups that fill one of the allocator's size
// classes. The step from 95 to 127 keeps a large table at least 58% full.
var segmentSizes = [...]int{1, 2, 4, 8, 15, 31, 63, 95, maxGroups}

// aligned starts its groups on a cache line, after the 8-byte header that the
// allocator puts before an object of more than 512 bytes.
type aligned[Groups any] struct {
	_      [56]byte
	groups Groups
}

func newGroups(n int) []group {
	switch n {
	case 15:
		return new(aligned[[15]group]).groups[:]
	case 31:
		return new(aligned[[31]group]).groups[:]
	case 63:
		return new(aligned[[63]group]).groups[:]
	case 95:
		return new(aligned[[95]group]).groups[:]
	case maxGroups:
		return new(aligned[[maxGroups]group]).groups[:]
	}
	return make([]group, n)
}

// capacity is the number of keys at which n groups are full: seven eighths of their slots.
func capacity(n int) int { return n * groupSlots * 7 / 8 }

// groupsFor returns the size of a segment that holds keys and has room for more.
func groupsFor(keys int) int {
	for _, n := range segmentSizes {
		if keys+keys/8 < capacity(n) {
			return n
		}
	}
	if keys < capacity(maxGroups) {
		return maxGroups
	}
	return keys / 3
}

// A segment holds the keys of one range of positions.
type segment struct {
	groups []group
	bits   uint8 // the range has 1<<bits positions
	skip   uint8 // 32 - bits
	era    Era
	marks  []groupMarks // beside groups, unless era is 0
	// The fields above fill the cache line that readers need.
	count int
	gen   uint64
	due   int64   // no entry is due before this
	dues  []int64 // the same for each group; nil until an entry has a deadline
	_     [16]byte
}

func newSegment(groups int, bits uint8, gen uint64, era Era) *segment {
	s := &segment{groups: newGroups(groups), bits: bits, skip: 32 - bits, gen: gen, due: Never}
	s.resetMarks(era)
	return s
}

func (s *segment) clone(gen uint64, era Era) *segment {
	c := *s
	c.gen, c.groups, c.dues = gen, newGroups(len(s.groups)), slices.Clone(s.dues)
	copy(c.groups, s.groups)
	c.copyMarks(era, s)
	return &c
}

func (s *segment) size() int64 {
	return heap.Size(int(unsafe.Sizeof(*s))) + heap.SizeWithPointers(len(s.groups)*int(unsafe.Sizeof(group{}))) +
		heap.Size(len(s.marks)*groupMarksSize) + heap.Size(len(s.dues)*8)
}

func (s *segment) span() uint32 { return 1 << (s.bits & 31) }

// home returns the first group in which a key at position may be.
func (s *segment) home(position uint32) int {
	return int(uint64(position<<(s.skip&31)) * uint64(len(s.groups)) >> 32)
}

func (s *segment) next(g int) int {
	if g++; g == len(s.groups) {
		return 0
	}
	return g
}

// insert adds an entry whose key is absent, and returns its place.
func (s *segment) insert(hash uint64, e *Entry) spot {
	s.count++
	for g := s.home(positionOf(hash)); ; g = s.next(g) {
		group := &s.groups[g]
		if free := ^group.control & highBits; free != 0 {
			slot := firstSlot(free)
			relaxed.PublishPointer(&group.slots[slot], unsafe.Pointer(e))
			relaxed.Publish64(&group.control, group.control|tagOf(hash)<<(slot*8))
			return spotOf(g, slot)
		}
		if group.control < overflowMax {
			relaxed.Publish64(&group.control, group.control+overflowOne)
		}
	}
}

func (s *segment) replace(at spot, e *Entry) {
	relaxed.PublishPointer(&s.groups[at.group()].slots[at.slot()], unsafe.Pointer(e))
}

func (s *segment) remove(hash uint64, at spot) {
	g, slot := at.group(), at.slot()
	s.count--
	group := &s.groups[g]
	relaxed.Publish64(&group.control, group.control&^(0xff<<(slot*8)))
	relaxed.PublishPointer(&group.slots[slot], nil)
	for passed := s.home(positionOf(hash)); passed != g; passed = s.next(passed) {
		if group := &s.groups[passed]; group.control < overflowMax {
			relaxed.Publish64(&group.control, group.control-overflowOne)
		}
	}
}

// schedule notes that an entry in group g is due at the given time, and returns the bytes that this allocated.
func (s *segment) schedule(g int, due int64) (grown int64) {
	if s.dues == nil {
		s.dues = slices.Repeat([]int64{Never}, len(s.groups))
		grown = heap.Size(len(s.dues) * 8)
	}
	if due < s.dues[g] {
		s.dues[g], s.due = due, min(s.due, due)
	}
	return grown
}

// entries yields each entry, with its mark in the given era or nil.
func (s *segment) entries(era Era) iter.Seq2[*Entry, *Mark] {
	return func(yield func(*Entry, *Mark) bool) {
		for g := range s.groups {
			group := &s.groups[g]
			for full := group.control & highBits; full != 0; full &= full - 1 {
				if slot := firstSlot(full); !yield(group.entry(slot), s.mark(era, spotOf(g, slot))) {
					return
				}
			}
		}
	}
}
