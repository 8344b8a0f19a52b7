package ranktree

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"github.com/ember/ember/internal/heap"
)

const (
	// A leaf splits at either limit. Of 64 slots an insertion moves six cache
	// lines on average; the byte limit bounds a copy when members are long.
	maxEntries   = 64
	maxLeafBytes = 8 << 10

	slotSize = 12

	// stride is the step of the first pass of a search. Its loads do not depend
	// on each other as a bisection's do, so their cache misses overlap.
	stride = 8
)

// leaf is a slotted page. Its header lives in the parent, so reaching the
// slots costs no further cache miss.
//
//	buf     | slot 0 | slot 1 | ... free ... | record | record |
//	slot    score (8 bytes), distance of its record from the end of buf (4 bytes)
//	record  length (uvarint), member
//
// Slots are in order; records are in order of arrival, and a deleted one stays
// until the leaf is next copied.
type leaf struct {
	buf  []byte
	gen  uint64
	n    int32
	tail int32 // bytes of records, deleted ones included
	dead int32 // bytes of deleted records
}

func recordSize(member string) int {
	return (bits.Len(uint(len(member))|1)+6)/7 + len(member)
}

func entrySize(member string) int { return slotSize + recordSize(member) }

func newLeaf(gen uint64, bytes int) leaf {
	return leaf{buf: make([]byte, heap.Size(bytes)), gen: gen}
}

func (l *leaf) len() int    { return int(l.n) }
func (l *leaf) size() int64 { return int64(len(l.buf)) }
func (l *leaf) live() int   { return int(l.n*slotSize + l.tail - l.dead) }
func (l *leaf) free() int   { return len(l.buf) - int(l.n*slotSize+l.tail) }

// admits reports whether the leaf may take an entry of so many bytes without a split.
func (l *leaf) admits(bytes int) bool {
	return l.n == 0 || l.n < maxEntries && l.live()+bytes <= maxLeafBytes
}

func (l *leaf) score(i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(l.buf[i*slotSize:]))
}

func (l *leaf) member(i int) string {
	record := l.buf[len(l.buf)-int(binary.LittleEndian.Uint32(l.buf[i*slotSize+8:])):]
	n, width := uint64(record[0]), 1
	if n == 0 {
		return "" // a view would point past the allocation
	}
	if n >= 0x80 {
		n, width = binary.Uvarint(record)
	}
	// Sound because a record's bytes do not change until the tree's next write,
	// which is as long as a view is promised to last.
	return unsafe.String(&record[width], int(n))
}

func (l *leaf) key(i int) key { return key{l.score(i), l.member(i)} }

// below returns how many entries have less than a score.
func (l *leaf) below(score float64) (i int) {
	n := l.len()
	for j := stride - 1; j < n; j += stride {
		i += stride * one(l.score(j) < score)
	}
	for j, end := i, min(i+stride-1, n); j < end; j++ {
		i += one(l.score(j) < score)
	}
	return i
}

// indexOf returns the slot of k, which is in the leaf. If no other entry has
// its score, that saves the cache miss of reading the member.
func (l *leaf) indexOf(k key) int {
	i := l.below(k.score)
	if i+1 < l.len() && l.score(i+1) == k.score {
		i, _ = l.find(k)
	}
	return i
}

// find returns how many entries sort before k, and whether the next one is k.
func (l *leaf) find(k key) (i int, found bool) {
	i, n := l.below(k.score), l.len()
	if i == n || l.score(i) != k.score {
		return i, false
	}
	if first := l.member(i); first >= k.member {
		return i, first == k.member
	}
	i++
	for end := n; i < end; {
		if mid := (i + end) / 2; l.score(mid) == k.score && l.member(mid) < k.member {
			i = mid + 1
		} else {
			end = mid
		}
	}
	return i, i < n && l.key(i) == k
}

// insert puts k in slot i. There must be room.
func (l *leaf) insert(i int, k key) {
	l.tail += int32(recordSize(k.member))
	record := l.buf[len(l.buf)-int(l.tail):]
	copy(record[binary.PutUvarint(record, uint64(len(k.member))):], k.member)

	slots := l.buf[i*slotSize : (l.len()+1)*slotSize]
	copy(slots[slotSize:], slots)
	binary.LittleEndian.PutUint64(slots, math.Float64bits(k.score))
	binary.LittleEndian.PutUint32(slots[8:], uint32(l.tail))
	l.n++
}

// remove takes out the slots from up to to.
func (l *leaf) remove(from, to int) {
	for i := from; i < to; i++ {
		l.dead += int32(recordSize(l.member(i)))
	}
	copy(l.buf[from*slotSize:], l.buf[to*slotSize:l.len()*slotSize])
	l.n -= int32(to - from)
}

// extend appends the entries from up to to of src. There must be room.
func (l *leaf) extend(src *leaf, from, to int) {
	for i := from; i < to; i++ {
		l.insert(l.len(), src.key(i))
	}
}

// slice returns a new leaf of the entries from up to to, with spare bytes free.
func (l *leaf) slice(gen uint64, from, to, spare int) leaf {
	for i := from; i < to; i++ {
		spare += entrySize(l.member(i))
	}
	part := newLeaf(gen, spare)
	part.extend(l, from, to)
	return part
}

// copy returns a new leaf of the same entries, with spare bytes free.
func (l *leaf) copy(gen uint64, spare int) leaf {
	c := newLeaf(gen, l.live()+spare)
	if l.dead > 0 {
		c.extend(l, 0, l.len())
		return c
	}
	c.n, c.tail = l.n, l.tail
	copy(c.buf, l.buf[:l.n*slotSize])
	copy(c.buf[len(c.buf)-int(l.tail):], l.buf[len(l.buf)-int(l.tail):])
	return c
}

// reserve makes l the tree's own, with at least so many bytes free.
func (t *Tree) reserve(l *leaf, bytes int) {
	if l.gen != t.gen || l.free() < bytes {
		// An eighth more, and the rounding to a size class, make a copy due
		// every seven insertions or so, and leave a leaf nine tenths full.
		t.replace(l, l.copy(t.gen, bytes+min(l.live(), maxLeafBytes)/8))
	}
}

// removeEntries takes some, but not all, of the entries out of l.
func (t *Tree) removeEntries(l *leaf, from, to int) {
	t.reserve(l, 0)
	l.remove(from, to)
	if l.live() < len(l.buf)/3 {
		t.replace(l, l.copy(t.gen, 0))
	}
}

func (t *Tree) replace(l *leaf, with leaf) {
	t.size += with.size() - l.size()
	*l = with
}
