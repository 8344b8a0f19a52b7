package stream

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/packed"
)

// A block is a run of entries. Its bytes are only ever added to.
type block struct {
	data  []byte // the first entry's field names, then entries
	base  ID     // of the first entry that it ever had
	last  ID     // of the last entry that it ever had
	names int    // the length of the names
	start int    // where the first entry that is left begins
	live  int    // entries that are left
	held  int64  // heap bytes under data, whose capacity a clone cuts off

	// Redis only marks a deleted entry, so it still counts against these.
	slots  int
	weight int64
}

func blockLess(a, b block) bool { return a.base.Less(b.base) }

// An Entry is an ID and its fields. It stays valid for ever.
type Entry struct {
	ID     ID
	names  []byte // the block's field names
	fields []byte // the count, then the strings
}

// Len returns the number of strings in the entry: twice its number of fields.
func (e Entry) Len() int {
	count, _ := uvarint(e.fields)
	return int(count &^ ownNames)
}

// ownNames is set in an entry's count, which is even, if it has names as well as values.
const ownNames = 1

// AppendTo appends the entry's field names and values, in turn, to dst. They stay valid for ever.
func (e Entry) AppendTo(dst []string) []string {
	count, rest := uvarint(e.fields)
	var name, value string
	for range count / 2 {
		if count&ownNames != 0 {
			name, rest = cutString(rest)
		} else {
			name, e.names = cutString(e.names)
		}
		value, rest = cutString(rest)
		dst = append(dst, name, value)
	}
	return dst
}

// at decodes the entry at an offset, and returns the offset of the next.
func (b *block) at(offset int) (e Entry, next int) {
	size, rest := uvarint(b.data[offset:])
	next = len(b.data) - len(rest) + int(size)
	ms, rest := uvarint(rest[:size])
	seq, rest := uvarint(rest)
	return Entry{ID{b.base.Ms + ms, seq}, b.data[:b.names], rest}, next
}

// seek returns the offset of the first entry from id on, or the end.
func (b *block) seek(id ID) (offset int) {
	for offset = b.start; offset < len(b.data); {
		e, next := b.at(offset)
		if !e.ID.Less(id) {
			break
		}
		offset = next
	}
	return offset
}

// ascend yields the entries from lo to hi, and reports whether to go on to the next block.
func (b *block) ascend(lo, hi ID, yield func(Entry) bool) bool {
	var e Entry
	for offset := b.seek(lo); offset < len(b.data); {
		if e, offset = b.at(offset); hi.Less(e.ID) || !yield(e) {
			return false
		}
	}
	return true
}

// descend yields the entries from hi to lo, and reports whether to go on to the previous block.
func (b *block) descend(lo, hi ID, yield func(Entry) bool) bool {
	offsets := make([]int, 0, 128)
	for offset := b.start; offset < len(b.data); {
		e, next := b.at(offset)
		if hi.Less(e.ID) {
			break
		}
		offsets, offset = append(offsets, offset), next
	}
	for _, offset := range slices.Backward(offsets) {
		if e, _ := b.at(offset); e.ID.Less(lo) || !yield(e) {
			return false
		}
	}
	return true
}

// newBlock returns a block that is ready for its first entry, with room for about so many bytes.
func newBlock(id ID, fields []string, room int) block {
	// A listpack opens with two counts of entries, a count of names, the names and a 0.
	b := block{base: id, weight: int64(packed.FrameWeight + 3*packed.IntWeight(0) + packed.IntWeight(int64(len(fields)/2)))}
	for i := 0; i < len(fields); i += 2 {
		b.names += stringSize(fields[i])
		b.weight += int64(packed.Weight(fields[i]))
	}
	b.resize(max(room, b.names))
	for i := 0; i < len(fields); i += 2 {
		b.data = appendString(b.data, fields[i])
	}
	b.start = b.names
	return b
}

func (b *block) hasNames(fields []string) bool {
	names, name := b.data[:b.names], ""
	for i := 0; i < len(fields); i += 2 {
		if len(names) == 0 {
			return false
		}
		if name, names = cutString(names); name != fields[i] {
			return false
		}
	}
	return len(names) == 0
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
	b.data, b.last, b.weight = data, id, b.weight+weight
	b.live++
	b.slots++
}

// resize moves the block to a new buffer of at least n bytes.
func (b *block) resize(n int) {
	b.held = heap.Size(n)
	b.data = append(make([]byte, 0, b.held), b.data...)
}

// delete removes the entry with that ID, and reports whether it was there.
func (b *block) delete(id ID) bool {
	offset := b.seek(id)
	if offset == len(b.data) {
		return false
	}
	e, next := b.at(offset)
	if e.ID != id {
		return false
	}
	if b.live--; offset == b.start {
		b.start = next
		return true
	}
	b.data = slices.Concat(b.data[:b.names], b.data[b.start:offset], b.data[next:])
	b.start, b.held = b.names, heap.Size(cap(b.data))
	return true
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
		previous = e.ID
	}
	if n != b.live {
		return previous, errors.New("stream: a block's entries are miscounted")
	}
	return previous, nil
}

func uvarint(b []byte) (uint64, []byte) {
	if b[0] < 0x80 {
		return uint64(b[0]), b[1:]
	}
	n, size := binary.Uvarint(b)
	return n, b[size:]
}

func uvarintSize(n uint64) int { return (bits.Len64(n|1) + 6) / 7 }
func stringSize(s string) int  { return uvarintSize(uint64(len(s))) + len(s) }

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// cutString returns a view, which is sound because a block's bytes are never overwritten.
func cutString(b []byte) (string, []byte) {
	n, b := uvarint(b)
	return unsafe.String(unsafe.SliceData(b), n), b[n:]
}
