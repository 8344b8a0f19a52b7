package stream

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/packed"
)

// A block is a run of entries. Its bytes are only ever added to.
type block struct {
	data  []byte    // the first entry's field names, then entries
	base  ID        // of the first entry that it ever had
	last  ID        // of the last entry that it ever had
	names int       // the length of the names
	start int       // where the first entry that is left begins
	marks [8]uint16 // where some others do, in order; one that is not after start or is at the end means nothing
	live  int       // entries that are left
	held  int64     // heap bytes under data, whose capacity a clone cuts off
	gen   uint64    // of the stream that may edit this struct, once it is indexed

	// Redis only marks a deleted entry, so it still counts against these.
	slots, weight uint32
}

// markEvery spreads the marks over the 100 entries that a block has by default.
const markEvery = 12

func (b *block) size() int64 { return heap.Size(int(unsafe.Sizeof(*b))) + b.held }

// An Entry is an ID and its fields. It stays valid for ever.
type Entry struct {
	ID ID
	// These stand for a slice and an int, as a struct above 32 bytes is not kept in registers. No block nears 4 GB: see Full.
	data        *byte  // of its block
	fields, end uint32 // the offsets of its count, which its strings follow, and of the next entry
}

func (e Entry) bytes() []byte { return unsafe.Slice(e.data, e.end) }

// Len returns the number of strings in the entry: twice its number of fields.
func (e Entry) Len() int {
	count, _ := uvarint(e.bytes(), int(e.fields))
	return int(count &^ ownNames)
}

// ownNames is set in an entry's count, which is even, if it has names as well as values.
const ownNames = 1

// AppendTo appends the entry's field names and values, in turn, to dst. They stay valid for ever.
func (e Entry) AppendTo(dst []string) []string {
	data := e.bytes()
	count, offset := uvarint(data, int(e.fields))
	var name, value string
	for i, names := count/2, 0; i > 0; i-- {
		if count&ownNames != 0 {
			name, offset = stringAt(data, offset)
		} else {
			name, names = stringAt(data, names)
		}
		value, offset = stringAt(data, offset)
		dst = append(dst, name, value)
	}
	return dst
}

// head decodes the ID of the entry at an offset, and returns the offsets of its fields and of the next entry.
func (b *block) head(offset int) (id ID, fields, next int) {
	size, offset := uvarint(b.data, offset)
	ms, fields := uvarint(b.data, offset)
	seq, fields := uvarint(b.data, fields)
	return ID{b.base.Ms + ms, seq}, fields, offset + int(size)
}

// at returns the entry at an offset, and the offset of the next.
func (b *block) at(offset int) (Entry, int) {
	id, fields, next := b.head(offset)
	return Entry{id, &b.data[0], uint32(fields), uint32(next)}, next
}

// near returns the offset of the last marked entry that is not after id, or of the first entry.
func (b *block) near(id ID) int {
	offset := b.start
	for _, mark := range &b.marks {
		if int(mark) > offset && int(mark) < len(b.data) {
			if marked, _, _ := b.head(int(mark)); id.Less(marked) {
				break
			}
			offset = int(mark)
		}
	}
	return offset
}

// find returns the offset of the first entry from id on, or the end, and whether that entry has id.
func (b *block) find(id ID) (offset int, found bool) {
	for offset = b.near(id); offset < len(b.data); {
		other, _, next := b.head(offset)
		if !other.Less(id) {
			return offset, other == id
		}
		offset = next
	}
	return offset, false
}

// ascend yields the entries from lo to hi, and reports whether to go on to the next block.
func (b *block) ascend(lo, hi ID, yield func(Entry) bool) bool {
	var e Entry
	for offset, _ := b.find(lo); offset < len(b.data); {
		if e, offset = b.at(offset); hi.Less(e.ID) || !yield(e) {
			return false
		}
	}
	return true
}

// descend yields the entries from hi to lo, and reports whether to go on to the previous block.
func (b *block) descend(lo, hi ID, yield func(Entry) bool) bool {
	for from := len(b.data); from > b.start && !hi.Less(b.base); {
		// Entries can only be decoded forwards, so this goes back a mark at a time.
		from = b.near(hi)
		offsets := make([]int, 0, 2*markEvery)
		for offset := from; offset < len(b.data); {
			id, _, next := b.head(offset)
			if hi.Less(id) {
				break
			}
			offsets, offset = append(offsets, offset), next
		}
		var e Entry
		for _, offset := range slices.Backward(offsets) {
			if e, _ = b.at(offset); e.ID.Less(lo) || !yield(e) {
				return false
			}
		}
		hi, _ = e.ID.Prev()
	}
	return true
}

// newBlock returns a block that is ready for its first entry, with room for about so many bytes.
func newBlock(id ID, fields []string, room int) block {
	// A listpack opens with two counts of entries, a count of names, the names and a 0.
	b := block{base: id, weight: uint32(packed.FrameWeight + 3*packed.IntWeight(0) + packed.IntWeight(int64(len(fields)/2)))}
	for i := 0; i < len(fields); i += 2 {
		b.names += stringSize(fields[i])
		b.weight += uint32(packed.Weight(fields[i]))
	}
	b.resize(max(room, b.names))
	for i := 0; i < len(fields); i += 2 {
		b.data = appendString(b.data, fields[i])
	}
	b.start = b.names
	return b
}

func (b *block) hasNames(fields []string) bool {
	offset := 0
	for i := 0; i < len(fields); i += 2 {
		if offset == b.names {
			return false
		}
		name, next := stringAt(b.data, offset)
		if name != fields[i] {
			return false
		}
		offset = next
	}
	return offset == b.names
}

func (b *block) append(id ID, fields []string) {
	// Only the values are stored, unless the names differ from the block's.
	count, first, step := uint64(len(fields)), 1, 2
	weight, items := int64(0), len(fields)/2+3
	if !b.hasNames(fields) {
		count, first, step = count|ownNames, 0, 1
		weight, items = int64(packed.IntWeight(int64(len(fields)/2))), len(fields)+4
	}
	ms := id.Ms - b.base.Ms
	size := uvarintSize(ms) + uvarintSize(id.Seq) + uvarintSize(count)
	for i := first; i < len(fields); i += step {
		size += stringSize(fields[i])
		weight += int64(packed.Weight(fields[i]))
	}
	if need := len(b.data) + uvarintSize(uint64(size)) + size; need > cap(b.data) {
		b.resize(max(need, len(b.data)+len(b.data)/4))
	}
	if i := b.slots/markEvery - 1; b.slots%markEvery == 0 && i < uint32(len(b.marks)) && len(b.data) <= math.MaxUint16 {
		b.marks[i] = uint16(len(b.data))
	}
	data := b.data
	for _, n := range [...]uint64{uint64(size), ms, id.Seq, count} {
		data = binary.AppendUvarint(data, n)
	}
	for i := first; i < len(fields); i += step {
		data = appendString(data, fields[i])
	}
	// In Redis an entry also has flags, both parts of its ID as deltas, and its
	// number of items; and the count of live entries widens as it grows.
	weight += int64(packed.IntWeight(0) + packed.IntWeight(int64(ms)) + packed.IntWeight(int64(id.Seq-b.base.Seq)) +
		packed.IntWeight(int64(items)) + packed.IntWeight(int64(b.live+1)) - packed.IntWeight(int64(b.live)))
	b.data, b.last, b.weight = data, id, b.weight+uint32(weight)
	b.live++
	b.slots++
}

// resize moves the block to a new buffer of at least n bytes.
func (b *block) resize(n int) {
	b.held = heap.Size(n)
	b.data = append(make([]byte, 0, b.held), b.data...)
}

// delete removes the entry at an offset.
func (b *block) delete(offset int) {
	_, _, next := b.head(offset)
	switch b.live--; {
	case offset == b.start:
		b.start = next
	case next == len(b.data):
		b.data = b.data[:offset:offset] // someone may still hold the entry's strings
		for i, mark := range b.marks {
			b.marks[i] = uint16(min(int(mark), offset)) // one past the end would fall inside a later entry
		}
	default:
		for i, mark := range b.marks {
			moved := max(int(mark)-(b.start-b.names), 0)
			if int(mark) > offset {
				moved -= next - offset
			}
			b.marks[i] = uint16(moved)
		}
		b.data = slices.Concat(b.data[:b.names], b.data[b.start:offset], b.data[next:])
		b.start, b.held = b.names, heap.Size(cap(b.data))
	}
}

// check is given the ID of the entry before the block, and returns that of its last.
func (b *block) check(previous ID) (ID, error) {
	if b.live == 0 || !previous.Less(b.base) {
		return previous, errors.New("stream: a block is empty or overlaps the one before")
	}
	n := 0
	for offset := b.start; offset < len(b.data); n++ {
		var e Entry
		if e, offset = b.at(offset); !previous.Less(e.ID) || e.ID.Less(b.base) || b.last.Less(e.ID) {
			return previous, errors.New("stream: entry " + e.ID.String() + " is out of place")
		}
		if _, found := b.find(e.ID); !found {
			return previous, errors.New("stream: a mark hides entry " + e.ID.String())
		}
		previous = e.ID
	}
	if n != b.live {
		return previous, errors.New("stream: a block's entries are miscounted")
	}
	return previous, nil
}

// uvarint returns the number at an offset, and the offset after it. Unlike
// binary.Uvarint it trusts its input, and so is small enough to be inlined.
func uvarint(b []byte, offset int) (n uint64, next int) {
	for shift := uint(0); ; shift += 7 {
		c := b[offset]
		offset++
		if n |= uint64(c&0x7f) << (shift & 63); c < 0x80 {
			return n, offset
		}
	}
}

func uvarintSize(n uint64) int { return (bits.Len64(n|1) + 6) / 7 }
func stringSize(s string) int  { return uvarintSize(uint64(len(s))) + len(s) }

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// stringAt returns a view, which is sound because a block's bytes are never overwritten.
func stringAt(b []byte, offset int) (s string, next int) {
	n, offset := uvarint(b, offset)
	b = b[offset:][:n]
	return unsafe.String(unsafe.SliceData(b), len(b)), offset + len(b)
}
