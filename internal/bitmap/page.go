package bitmap

import (
	"unsafe"

	"github.com/bits-and-blooms/bitset"
	"golang.org/x/sys/cpu"

	"github.com/ember/ember/internal/heap"
)

// A page is a size class of the allocator, and one page of a BITOP's result
// stays in the first-level cache while it is counted. The longest string, of
// 512 MB, has 1024 groups.
const (
	pageBytes  = 16 << 10
	pageWords  = pageBytes / 8
	pageBits   = pageBytes * 8
	groupPages = 32
	groupBytes = groupPages * pageBytes
	groupBits  = groupBytes * 8

	// MaxShort is the length up to which a string gains nothing from pages.
	MaxShort = pageBytes

	pointerSize = int(unsafe.Sizeof(uintptr(0)))
)

// A page holds its leading bytes. In memory its words are the string's bytes in
// the string's order, on any machine.
type page struct {
	bits    bitset.BitSet
	gen     uint64
	ones    int32
	inPiece bool // its memory is a part of its bitmap's piece
}

func pageOf(words []uint64) page {
	return page{bits: *bitset.From(words)}
}

// bitIndex turns an offset within a page into the bitset's index, which counts
// from the bottom of a word.
func bitIndex(offset int64) uint {
	if cpu.IsBigEndian {
		return uint(offset) ^ 63
	}
	return uint(offset) ^ 7
}

// bytes returns the page's memory. A nil page has none.
func (p *page) bytes() []byte {
	if p == nil {
		return nil
	}
	return wordBytes(p.bits.Words())
}

func (p *page) size() int64 {
	if p.inPiece {
		return 0
	}
	return heap.Size(len(p.bytes()))
}

// copy returns a copy of at least n bytes. A page that grows does so by a
// quarter or more, so that appending takes linear time.
func (p *page) copy(gen uint64, n int) page {
	old := p.bytes()
	if n > len(old) {
		n = int(heap.Size(max(n, len(old)+len(old)/4)))
	}
	c := pageOf(uncleared(wordsFor(min(max(n, len(old)), pageBytes))))
	clear(c.bytes()[copy(c.bytes(), old):])
	c.ones, c.gen = p.ones, gen
	return c
}

// A group holds its leading pages.
type group struct {
	pages []page
	ones  int
	gen   uint64
}

// size returns the heap bytes of the group without those of its pages' words.
func (g *group) size() int64 {
	if g == nil {
		return 0
	}
	return heap.Size(int(unsafe.Sizeof(*g))) + heap.SizeWithPointers(len(g.pages)*int(unsafe.Sizeof(page{})))
}

// copy returns a copy of g, which may be nil, with at least n pages.
func (g *group) copy(gen uint64, n int) *group {
	if g == nil {
		g = &group{}
	}
	if n > len(g.pages) {
		n = min(max(n, 2*len(g.pages)), groupPages)
	}
	pages := make([]page, max(n, len(g.pages)))
	copy(pages, g.pages)
	return &group{pages: pages, ones: g.ones, gen: gen}
}

func wordsFor(bytes int) int { return (bytes + 7) / 8 }

// clip returns the part of data[from:to] that exists.
func clip(data []byte, from, to int) []byte {
	return data[min(from, len(data)):min(to, len(data))]
}

// wordBytes views words as bytes, which need no alignment and hold no pointers.
func wordBytes(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), len(words)*8)
}

// firstWords views the start of an allocation as n words, which it must hold. Any of 8 bytes or a multiple is aligned for them.
func firstWords(allocation []byte, n int) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(allocation))), n)
}

// uncleared returns n new words, which the caller must fill in.
func uncleared(n int) []uint64 { return firstWords(heap.Uncleared(8*n), n) }

// asBytes views s as bytes, which the caller only reads.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// asString views data as a string, which must not outlive a write to data.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
