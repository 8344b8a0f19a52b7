package bitmap

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strings"

	"github.com/ember/ember/internal/heap"
)

// A Source is a string to read, in whichever form it is kept. The zero Source
// is the empty string. All that lies beyond a Source's end reads as zeros.
type Source struct {
	flat     string
	paged    *Bitmap
	borrowed bool
}

// Flat returns s as a Source.
func Flat(s string) Source { return Source{flat: s} }

// Borrowed returns a Source over a view of memory that will later be edited.
// Unlike with [Flat], [Source.Slice] returns a copy.
func Borrowed(view string) Source { return Source{flat: view, borrowed: true} }

// Source returns b as a Source.
func (b *Bitmap) Source() Source { return Source{paged: b} }

// Bitmap returns the bitmap that s reads, or nil if it has no pages.
func (s Source) Bitmap() *Bitmap { return s.paged }

// Len returns the length in bytes.
func (s Source) Len() int {
	if s.paged != nil {
		return s.paged.length
	}
	return len(s.flat)
}

// page returns the leading bytes of page i. The rest of the page is zeros.
func (s Source) page(i int) []byte {
	start := i * pageBytes
	if s.paged != nil {
		return clip(s.paged.page(i).bytes(), 0, max(s.paged.length-start, 0))
	}
	return clip(asBytes(s.flat), start, start+pageBytes)
}

// String returns the whole string, which stays valid for ever.
func (s Source) String() string { return s.Slice(0, s.Len()) }

// View returns the whole string, which is valid only until the next write.
func (s Source) View() string {
	if s.paged != nil && s.paged.InOnePiece() {
		return s.paged.piece.View()
	}
	s.borrowed = false
	return s.String()
}

// Slice returns the bytes from start up to end, which stay valid for ever. It
// needs 0 <= start <= end <= Len.
func (s Source) Slice(start, end int) string {
	switch {
	case start == end:
		return ""
	case s.borrowed:
		return strings.Clone(s.flat[start:end])
	case s.paged == nil:
		return s.flat[start:end]
	}
	data := heap.Uncleared(end - start)
	s.fill(data, start)
	return asString(data)
}

// fill copies the bytes at offset into dst.
func (s Source) fill(dst []byte, offset int) {
	for len(dst) > 0 {
		at := offset % pageBytes
		n := min(len(dst), pageBytes-at)
		clear(dst[copy(dst, clip(s.page(offset/pageBytes), at, at+n)):n])
		dst, offset = dst[n:], offset+n
	}
}

// Chunks yields, in order and with their offsets, pieces of the string outside
// which it is all zeros. They are views, valid until the next write.
func (s Source) Chunks() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i*pageBytes < s.Len(); i++ {
			if data := s.page(i); len(data) > 0 && !yield(i*pageBytes, asString(data)) {
				return
			}
		}
	}
}

// Bit returns the bit at offset.
func (s Source) Bit(offset int64) bool {
	data, at := s.page(int(offset/pageBits)), int(offset%pageBits/8)
	return at < len(data) && data[at]&(0x80>>(offset%8)) != 0
}

// Field returns the 1 to 64 bits at offset as an unsigned number.
func (s Source) Field(offset int64, width int) uint64 {
	var data [9]byte
	s.fill(data[:], int(offset/8))
	shift := offset % 8
	return (binary.BigEndian.Uint64(data[:])<<shift | uint64(data[8])>>(8-shift)) >> (64 - width)
}

// WithField appends to buf the bytes that the 1 to 64 bits at offset touch, as
// they would be if those bits held the low bits of value. They belong at byte
// offset/8.
func (s Source) WithField(buf []byte, offset int64, width int, value uint64) []byte {
	var data [9]byte
	s.fill(data[:], int(offset/8))
	shift := int(offset % 8)
	flips := (s.Field(offset, width) ^ value) << (64 - width)
	binary.BigEndian.PutUint64(data[:], binary.BigEndian.Uint64(data[:])^flips>>shift)
	data[8] ^= byte(flips << (8 - shift))
	return append(buf, data[:(shift+width+7)/8]...)
}

// stretch returns the length in bits and the count of the group or page (unit
// is its size in bits) that starts at bit from and lies wholly before bit to.
// The length is 0 if there is no such thing, or if s keeps no counts.
func (s Source) stretch(from, to, unit int64) (length, ones int64) {
	if s.paged == nil || from%unit != 0 || (from+unit > to && to < int64(s.paged.length)*8) {
		return 0, 0
	}
	if unit == groupBits {
		if g := s.paged.group(int(from / groupBits)); g != nil {
			ones = int64(g.ones)
		}
	} else if p := s.paged.page(int(from / pageBits)); p != nil {
		ones = int64(p.ones)
	}
	return min(unit, to-from), ones
}

// Count returns the number of ones from bit from up to bit to. It needs
// 0 <= from and to <= 8*Len.
func (s Source) Count(from, to int64) (total int64) {
	if s.paged == nil {
		return countBits(asBytes(s.flat), from, to)
	}
	for from < to {
		n, ones := s.stretch(from, to, groupBits)
		if n == 0 {
			n, ones = s.stretch(from, to, pageBits)
		}
		if n == 0 {
			at := from % pageBits
			n = min(to-from, pageBits-at)
			ones = countBits(s.page(int(from/pageBits)), at, at+n)
		}
		from, total = from+n, total+ones
	}
	return total
}

// countBits counts the ones of data from bit from up to bit to, or to its end.
func countBits(data []byte, from, to int64) int64 {
	to = min(to, int64(len(data))*8)
	if from >= to {
		return 0
	}
	first, last := from/8, (to-1)/8
	before, after := data[first]&^(0xff>>(from%8)), data[last]&(0x7f>>((to-1)%8))
	return count(data[first:last+1]) - int64(bits.OnesCount8(before)+bits.OnesCount8(after))
}

// Find returns the offset of the first bit equal to on from bit from up to bit
// to, or -1. It needs 0 <= from and to <= 8*Len.
func (s Source) Find(on bool, from, to int64) int64 {
	lacks := func(n, ones int64) bool { return n > 0 && (on && ones == 0 || !on && ones == n) }
	for from < to {
		if n, ones := s.stretch(from, to, groupBits); lacks(n, ones) {
			from += n
			continue
		}
		at := from % pageBits
		n := min(to-from, pageBits-at)
		if !lacks(s.stretch(from, to, pageBits)) {
			if found := findBit(s.page(int(from/pageBits)), on, at, at+n); found < at+n {
				return from - at + found
			}
		}
		from += n
	}
	return -1
}

// findBit returns the offset of the first bit equal to on from bit from up to
// bit to, in data followed by zeros. It returns to or more if there is none.
func findBit(data []byte, on bool, from, to int64) int64 {
	var other byte
	if !on {
		other = 0xff
	}
	data = clip(data, 0, int((to+7)/8))
	at := int(from / 8)
	if at < len(data) {
		found := (data[at] ^ other) & (0xff >> (from % 8))
		if found == 0 {
			at += 1 + leading(data[at+1:], other)
			if at < len(data) {
				found = data[at] ^ other
			}
		}
		if found != 0 {
			return int64(at)*8 + int64(bits.LeadingZeros8(found))
		}
	}
	if on {
		return to
	}
	return max(from, int64(len(data))*8)
}
