// Package bitmap holds a long string that is edited in place, and reads any
// string as bits.
//
// Bits are in Redis's order: bit 0 is the top bit of byte 0.
//
// A [Bitmap] cuts its string into pages of 16 KB, and its pages into groups:
//
//	Bitmap ─ groups ─┬─ group ─ pages ─┬─ bitset, count of ones
//	                 ├─ nil            ├─ (empty)
//	                 └─ group ...      └─ ...
//
// Whatever is missing reads as zeros: a group, a page, or the end of a page,
// which is only as long as its writes have needed. So one bit at offset 2^32-1
// costs one page and a directory of 8 KB. Pages and groups count their ones;
// counting a range reads only the two pages at its ends, and a search steps
// over all that cannot match.
//
// Groups and pages carry the generation that owns them. A clone shares them
// all, and copies each when it first writes to it.
//
// Everything that reads takes a [Source], which is a plain string or a Bitmap.
package bitmap

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/ember/ember/internal/heap"
)

// A Bitmap is a string of bytes that can be edited in place. It allows many
// readers or one writer. The zero Bitmap is the empty string.
type Bitmap struct {
	groups []*group
	length int
	size   int64 // heap bytes of the groups and their pages
	gen    uint64

	// whole is the string that the pages are cut from, from Counted until the
	// first write.
	whole string
}

// New returns a bitmap that holds a copy of s.
func New(s string) *Bitmap {
	b := new(Bitmap)
	b.Write(0, s)
	return b
}

// Counted returns a bitmap that holds a copy of s in one piece. Until it is
// first written it reads back with no copy, as a plain string does, and yet
// knows the count of every page.
func Counted(s string) *Bitmap {
	words := make([]uint64, wordsFor(len(s)))
	data := wordBytes(words)
	b := &Bitmap{length: len(s), size: heap.Size(len(data)), whole: asString(data[:len(s)])}
	for i := 0; i*pageBytes < len(s); i++ {
		p := pageOf(words[i*pageWords : min((i+1)*pageWords, len(words))])
		copy(p.bytes(), s[i*pageBytes:])
		p.ones = int(count(p.bytes()))
		g, slot := b.slot(i)
		*slot = p
		g.ones += p.ones
	}
	return b
}

// Len returns the length of the string in bytes.
func (b *Bitmap) Len() int { return b.length }

// InOnePiece reports whether b came from [Counted] and has not been written.
func (b *Bitmap) InOnePiece() bool { return b.whole != "" }

// Size returns the heap bytes that the bitmap takes.
func (b *Bitmap) Size() int64 {
	return heap.Size(int(unsafe.Sizeof(*b))) + heap.SizeWithPointers(cap(b.groups)*pointerSize) + b.size
}

// Clone returns a copy that shares its pages with b, which must not be written
// while the copy lives.
func (b *Bitmap) Clone() *Bitmap {
	c := *b
	c.groups = slices.Clone(b.groups)
	c.gen++
	return &c
}

// SetBit sets or clears a bit, growing the string to hold it, and returns what
// the bit was.
func (b *Bitmap) SetBit(offset int64, on bool) (was bool) {
	at := int(offset / 8)
	b.Resize(max(b.length, at+1))
	i, bit := at/pageBytes, bitIndex(offset%pageBits)
	if p := b.page(i); (p != nil && p.bits.Test(bit)) == on {
		return on
	}
	g, p := b.own(i, at%pageBytes+1)
	p.bits.SetTo(bit, on)
	if on {
		b.recount(g, p, +1)
	} else {
		b.recount(g, p, -1)
	}
	return !on
}

// Write copies s to the given byte offset, growing the string to hold it.
func (b *Bitmap) Write(offset int, s string) {
	b.Resize(max(b.length, offset+len(s)))
	for data := asBytes(s); len(data) > 0; {
		i, at := offset/pageBytes, offset%pageBytes
		part := data[:min(len(data), pageBytes-at)]
		offset, data = offset+len(part), data[len(part):]

		added, removed := count(part), count(clip(b.page(i).bytes(), at, at+len(part)))
		if added == 0 && removed == 0 {
			continue
		}
		g, p := b.own(i, at+len(part))
		copy(p.bytes()[at:], part)
		b.recount(g, p, int(added-removed))
	}
}

// Resize pads the string with zeros, or cuts it, to n bytes.
func (b *Bitmap) Resize(n int) {
	if b.whole != "" {
		b.split()
	}
	if n < b.length {
		b.clearFrom(n)
	}
	b.length = n
}

// split gives each page of a Counted bitmap memory of its own. Copying pages one
// by one as they are written would leave the last of them pinning the whole.
func (b *Bitmap) split() {
	whole := b.whole
	*b = Bitmap{gen: b.gen}
	b.Write(0, whole)
}

// clearFrom zeroes every byte from offset on.
func (b *Bitmap) clearFrom(offset int) {
	for i := offset / pageBytes; i*pageBytes < b.length; i++ {
		at := max(offset-i*pageBytes, 0)
		if removed := count(clip(b.page(i).bytes(), at, pageBytes)); removed > 0 {
			g, p := b.own(i, 0)
			clear(p.bytes()[at:])
			b.recount(g, p, -int(removed))
		}
	}
	keep := min((offset+groupBytes-1)/groupBytes, len(b.groups))
	for _, g := range b.groups[keep:] {
		b.size -= g.size()
	}
	if keep < len(b.groups) {
		b.groups = slices.Clone(b.groups[:keep])
	}
}

// page returns page i, or nil if there is none.
func (b *Bitmap) page(i int) *page {
	if g := b.group(i / groupPages); g != nil && i%groupPages < len(g.pages) {
		return &g.pages[i%groupPages]
	}
	return nil
}

// group returns group i, or nil if there is none.
func (b *Bitmap) group(i int) *group {
	if i < len(b.groups) {
		return b.groups[i]
	}
	return nil
}

// slot returns the place of page i, in a group that b may write.
func (b *Bitmap) slot(i int) (*group, *page) {
	gi, pi := i/groupPages, i%groupPages
	if gi >= len(b.groups) {
		b.groups = append(b.groups, make([]*group, gi+1-len(b.groups))...)
	}
	g := b.groups[gi]
	if g == nil || g.gen != b.gen || pi >= len(g.pages) {
		b.size -= g.size()
		g = g.copy(b.gen, pi+1)
		b.size += g.size()
		b.groups[gi] = g
	}
	return g, &g.pages[pi]
}

// own returns page i, at least n bytes long, for writing.
func (b *Bitmap) own(i, n int) (*group, *page) {
	g, p := b.slot(i)
	if p.gen != b.gen || n > len(p.bytes()) {
		b.size -= p.size()
		*p = p.copy(b.gen, n)
		b.size += p.size()
	}
	return g, p
}

// recount notes a change in a page's ones, and frees the page if none is left.
func (b *Bitmap) recount(g *group, p *page, delta int) {
	g.ones += delta
	p.ones += delta
	if p.ones == 0 {
		b.size -= p.size()
		*p = page{}
	}
}

// Check reports the first broken invariant.
func (b *Bitmap) Check() error {
	var size int64
	for gi, g := range b.groups {
		if g == nil {
			continue
		}
		size += g.size()
		ones := 0
		for pi := range g.pages {
			p, i := &g.pages[pi], gi*groupPages+pi
			tail := clip(p.bytes(), max(b.length-i*pageBytes, 0), pageBytes)
			switch {
			case p.ones != int(p.bits.Count()):
				return fmt.Errorf("bitmap: page %d counts %d ones and has %d", i, p.ones, p.bits.Count())
			case len(bytes.TrimLeft(tail, "\x00")) > 0:
				return fmt.Errorf("bitmap: page %d has ones beyond the string's end", i)
			case p.gen > g.gen || g.gen > b.gen:
				return fmt.Errorf("bitmap: page %d is newer than its owner", i)
			}
			ones += p.ones
			if b.whole == "" {
				size += p.size()
			}
		}
		if ones != g.ones {
			return fmt.Errorf("bitmap: group %d counts %d ones and has %d", gi, g.ones, ones)
		}
	}
	if size+heap.Size(wordsFor(len(b.whole))*8) != b.size {
		return errors.New("bitmap: the size is not that of the pages")
	}
	return nil
}
