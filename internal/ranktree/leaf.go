package ranktree

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

const (
	// A leaf splits at either limit. Of 64 slots an insertion moves six cache
	// lines on average; the byte limit bounds a copy when members are long.
	maxEntries   = 64
	maxLeafBytes = 8 << 10

	// touchBytes is a full leaf of short members.
	touchBytes = 2304

	slotSize = 12

	longMember = 255
	longHeader = 5

	// stride is the step of the first pass of a search. Its loads do not depend
	// on each other as a bisection's do, so their cache misses overlap.
	stride = 8
)

// leaf is a slotted page. Its header lives in the parent, so reaching the
// slots costs no further cache miss.
//
//	buf     | slot 0 | slot 1 | ... free ... | record | record |
//	slot    score (8 bytes), distance of its record from the end of buf (4 bytes)
//	record  length (1 byte; from 255 on, 255 and then 4 bytes), member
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
	if len(member) >= longMember {
		return longHeader + len(member)
	}
	return 1 + len(member)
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

// rest returns the buffer from the record of slot i on.
func (l *leaf) rest(i int) []byte {
	return l.buf[len(l.buf)-int(binary.LittleEndian.Uint32(l.buf[i*slotSize+8:])):]
}

// memberIn returns the member of the record at the start of b.
func memberIn(b []byte) string {
	if b[0] == longMember {
		return view(b[longHeader:][:binary.LittleEndian.Uint32(b[1:])])
	}
	return view(b[1:][:b[0]])
}

// view returns b as a string. That is sound because a record's bytes do not change
// until the tree's next write, which is as long as a view is promised to last. An
// empty slice never points past its buffer, as Go leaves such a pointer at the base.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (l *leaf) member(i int) string { return memberIn(l.rest(i)) }

func (l *leaf) entry(i int) Entry { return Entry{l.member(i), l.score(i)} }

// read fills entries from slot i on.
func (l *leaf) read(entries []Entry, i int) {
	for j := range entries {
		entries[j].Member, entries[j].Score = memberIn(l.rest(i+j)), l.score(i+j)
	}
}

// recordBytes returns the size of the records of the slots from up to to.
func (l *leaf) recordBytes(from, to int) (bytes int) {
	for i := from; i < to; i++ {
		bytes += recordSize(memberIn(l.rest(i)))
	}
	return bytes
}

// touch starts to fetch the leaf, so that the misses of a slot and of its record overlap.
func (l *leaf) touch() { relaxed.PrefetchAll(l.buf[:min(len(l.buf), touchBytes)]) }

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
func (l *leaf) indexOf(k Entry) int {
	i := l.below(k.Score)
	if i+1 < l.len() && l.score(i+1) == k.Score {
		i, _ = l.find(k)
	}
	return i
}

// find returns how many entries sort before k, and whether the next one is k.
func (l *leaf) find(k Entry) (i int, found bool) {
	i, n := l.below(k.Score), l.len()
	if i == n || l.score(i) != k.Score {
		return i, false
	}
	if first := l.member(i); first >= k.Member {
		return i, first == k.Member
	}
	i++
	for end := n; i < end; {
		if mid := (i + end) / 2; l.score(mid) == k.Score && l.member(mid) < k.Member {
			i = mid + 1
		} else {
			end = mid
		}
	}
	return i, i < n && l.entry(i) == k
}

// insert puts k in slot i. There must be room.
func (l *leaf) insert(i int, k Entry) {
	size := recordSize(k.Member)
	l.tail += int32(size)
	record := l.buf[len(l.buf)-int(l.tail):]
	if record[0] = byte(min(len(k.Member), longMember)); record[0] == longMember {
		binary.LittleEndian.PutUint32(record[1:], uint32(len(k.Member)))
	}
	copy(record[size-len(k.Member):], k.Member)

	slots := l.buf[i*slotSize : (l.len()+1)*slotSize]
	if i < l.len() {
		copy(slots[slotSize:], slots)
	}
	binary.LittleEndian.PutUint64(slots, math.Float64bits(k.Score))
	binary.LittleEndian.PutUint32(slots[8:], uint32(l.tail))
	l.n++
}

// remove takes out the slots from up to to, whose records have so many bytes.
func (l *leaf) remove(from, to, bytes int) {
	copy(l.buf[from*slotSize:], l.buf[to*slotSize:l.len()*slotSize])
	l.n -= int32(to - from)
	l.dead += int32(bytes)
}

// extend appends the entries from up to to of src. There must be room.
func (l *leaf) extend(src *leaf, from, to int) {
	slots, tail := l.buf[l.n*slotSize:], int(l.tail)
	copy(slots, src.buf[from*slotSize:to*slotSize])
	for i := range to - from {
		record := src.rest(from + i)
		record = record[:recordSize(memberIn(record))]
		tail += len(record)
		copy(l.buf[len(l.buf)-tail:], record)
		binary.LittleEndian.PutUint32(slots[i*slotSize+8:], uint32(tail))
	}
	l.n, l.tail = l.n+int32(to-from), int32(tail)
}

// slice returns a new leaf of the entries from up to to, with spare bytes free.
func (l *leaf) slice(gen uint64, from, to, spare int) leaf {
	part := newLeaf(gen, (to-from)*slotSize+l.recordBytes(from, to)+spare)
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

// removeEntries takes some, but not all, of the entries out of l. Their records have so many bytes.
func (t *Tree) removeEntries(l *leaf, from, to, bytes int) {
	t.reserve(l, 0)
	l.remove(from, to, bytes)
	if l.live() < len(l.buf)/3-64 {
		t.replace(l, l.copy(t.gen, 0))
	}
}

func (t *Tree) replace(l *leaf, with leaf) {
	t.size += with.size() - l.size()
	*l = with
}
