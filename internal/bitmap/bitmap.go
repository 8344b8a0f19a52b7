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
// A [Piece] is the simpler form, for a string that is not long enough to need pages. The
// pages of a Bitmap may also lie in one, which is then read whole with no copy:
//
//	Piece   │ page 0 │ page 1 │ (was page 2) │ page 3 │
//
// They are edited where they lie, until a reader or a clone has the piece too. After that
// a page that is written leaves it, and once a quarter have, each write moves a group out.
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

	piece  *Piece // that some pages lie in, or nil
	strays int    // how many of its bytes no page uses any more
	moved  int    // how many groups, from the first, are known to have no page in it
}

// Paged returns a bitmap whose pages lie in a piece, which from then on only it may write.
func Paged(piece *Piece) *Bitmap {
	b, words := &Bitmap{length: piece.Len(), piece: piece}, piece.words()
	for len(words) > 0 {
		g := (*group)(nil).copy(0, (len(words)+pageWords-1)/pageWords)
		for pi := range g.pages {
			n := min(len(words), pageWords)
			p := pageOf(words[:n:n])
			p.ones, p.inPiece = int32(count(p.bytes())), true
			g.pages[pi], g.ones, words = p, g.ones+int(p.ones), words[n:]
		}
		b.groups, b.size = append(b.groups, g), b.size+g.size()
	}
	return b
}

// Len returns the length of the string in bytes.
func (b *Bitmap) Len() int { return b.length }

// InOnePiece reports whether the whole string lies in one piece, and so is read with no copy.
func (b *Bitmap) InOnePiece() bool {
	return b.piece != nil && b.strays == 0 && b.length == b.piece.Len()
}

// Lend returns the whole string, which stays valid for ever. It counts as a read.
func (b *Bitmap) Lend() string {
	if b.InOnePiece() {
		return b.piece.Lend()
	}
	return b.Source().String()
}

// Size returns the heap bytes that the bitmap takes.
func (b *Bitmap) Size() int64 {
	size := heap.Size(int(unsafe.Sizeof(*b))) + heap.SizeWithPointers(cap(b.groups)*pointerSize) + b.size
	if b.piece != nil {
		size += heap.Size(int(unsafe.Sizeof(*b.piece))) + b.piece.Size()
	}
	return size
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
		g, p := b.slot(i)
		if len(part) == pageBytes && p.bytes() == nil {
			*p = pageOf(uncleared(pageWords))
			p.gen, b.size = b.gen, b.size+p.size()
		}
		b.own(i, at+len(part))
		copy(p.bytes()[at:], part)
		b.recount(g, p, int(added-removed))
	}
}

// Resize pads the string with zeros, or cuts it, to n bytes.
func (b *Bitmap) Resize(n int) {
	for b.piece != nil && n < b.piece.Len() {
		b.moveGroup()
	}
	if b.piece != nil && b.strays > b.piece.Len()/4 {
		b.moveGroup()
	}
	if n < b.length {
		b.clearFrom(n)
	}
	b.length = n
}

// moveGroup moves the pages of one more group out of the piece, and lets go of the piece after the last.
func (b *Bitmap) moveGroup() {
	for i := b.moved * groupPages; i < (b.moved+1)*groupPages; i++ {
		if p := b.page(i); p != nil && p.inPiece {
			g, p := b.slot(i)
			b.copyPage(p, 0)
			b.recount(g, p, 0)
		}
	}
	if b.moved++; b.moved*groupBytes >= b.piece.Len() {
		b.piece = nil
	}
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
	if p.gen != b.gen || n > len(p.bytes()) || p.inPiece && b.piece.lent.Load() {
		b.copyPage(p, n)
	}
	return g, p
}

func (b *Bitmap) copyPage(p *page, n int) {
	if p.inPiece {
		b.strays += len(p.bytes())
	}
	b.size -= p.size()
	*p = p.copy(b.gen, n)
	b.size += p.size()
}

// recount notes a change in a page's ones, and frees the page if none is left.
func (b *Bitmap) recount(g *group, p *page, delta int) {
	g.ones += delta
	p.ones += int32(delta)
	if p.ones == 0 && !p.inPiece {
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
			case p.ones != int32(p.bits.Count()):
				return fmt.Errorf("bitmap: page %d counts %d ones and has %d", i, p.ones, p.bits.Count())
			case len(bytes.TrimLeft(tail, "\x00")) > 0:
				return fmt.Errorf("bitmap: page %d has ones beyond the string's end", i)
			case p.gen > g.gen || g.gen > b.gen:
				return fmt.Errorf("bitmap: page %d is newer than its owner", i)
			case p.inPiece && (b.piece == nil || gi < b.moved):
				return fmt.Errorf("bitmap: page %d was left in the piece", i)
			}
			ones, size = ones+int(p.ones), size+p.size()
		}
		if ones != g.ones {
			return fmt.Errorf("bitmap: group %d counts %d ones and has %d", gi, g.ones, ones)
		}
	}
	if size != b.size {
		return errors.New("bitmap: the size is not that of the pages")
	}
	return nil
}
