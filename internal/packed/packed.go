// Package packed keeps a sequence of strings in one byte slice. It is the small
// form of hashes, sets and sorted sets, and the node of a list.
//
// # Layout
//
// Entries alternate with one-byte links:
//
//	+------+---------+------+---------+------+- - -+------+
//	| link | entry 0 | link | entry 1 | link |     | link |
//	+------+---------+------+---------+------+- - -+------+
//
// Every entry has a code, which is its length if that is under 255. A link is
// the XOR of the codes on its two sides, with 0 beyond either end. A walker
// knows the code that it has just passed, so the same byte gives it the next
// length whichever way it goes. Redis's listpack spends a second byte on each
// entry for the way back.
//
// A string of 255 bytes or more has the code 255, and its entry carries the
// real length, as four little-endian bytes, both before and after it.
//
// Spare room may lie at either end of the buffer, so that a list can serve as
// a deque without moving its contents on every push and pop.
//
// # Views
//
// Strings that are read from a List are views of its buffer, valid until the
// next write, unless the method says that it copies. A string that is written
// must not be a view of the same List.
package packed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"unsafe"
)

// MaxBytes is the most that a List may hold. Callers move to a large structure
// before they pass it, as Redis does at the same size.
const MaxBytes = 1 << 30

const (
	longCode = 255
	lenSize  = 4 // of each of the two lengths around a long string
)

// A List is a sequence of strings. The zero List is empty. Copying the struct
// shares the buffer; Clone does not.
type List struct {
	buf  []byte // the contents are buf[head:]; it is nil or ends in a link
	head int32
	n    int32
}

// A Pos is a place before an entry, or the end. The zero Pos is the start, and
// a later place is a greater Pos. It stays valid across edits at or after it.
type Pos int64

// A Pos is the offset of a link together with the code on the link's left.
func makePos(offset int, left byte) Pos { return Pos(offset)<<8 | Pos(left) }
func (p Pos) offset() int               { return int(p >> 8) }
func (p Pos) left() byte                { return byte(p) }

// Cost returns the bytes that a string of n bytes adds to a List.
func Cost(n int) int {
	if n >= longCode {
		return 1 + n + 2*lenSize
	}
	return 1 + n
}

// Len returns the number of entries.
func (l *List) Len() int { return int(l.n) }

// Bytes returns the sum of the entries' costs.
func (l *List) Bytes() int { return max(len(l.buf)-int(l.head)-1, 0) }

// Size returns the heap bytes of the buffer, without the List itself.
func (l *List) Size() int64 { return int64(cap(l.buf)) } // which is always a size class

// End returns the place after the last entry.
func (l *List) End() Pos {
	if l.n == 0 {
		return 0
	}
	return makePos(l.Bytes(), l.buf[len(l.buf)-1])
}

// Next returns the entry after p, which must not be the end, and the place after it.
func (l *List) Next(p Pos) (string, Pos) {
	b, at := l.buf[l.head:], p.offset()+1
	code := b[at-1] ^ p.left()
	if code == longCode {
		n := longLen(b[at:])
		return view(b[at+lenSize:][:n]), makePos(at+n+2*lenSize, code)
	}
	return view(b[at:][:code]), makePos(at+int(code), code)
}

// NextPair is Next for two entries.
func (l *List) NextPair(p Pos) (first, second string, after Pos) {
	b := l.buf[int(l.head)+p.offset():]
	if m := b[0] ^ p.left(); m != longCode {
		if n := b[1+int(m)] ^ m; n != longCode {
			both := view(b[:2+int(m)+int(n)])
			return both[1:][:m], both[2+int(m):], makePos(p.offset()+len(both), n)
		}
	}
	first, p = l.Next(p)
	second, p = l.Next(p)
	return first, second, p
}

// Prev returns the entry before p, which must not be the start, and the place before it.
func (l *List) Prev(p Pos) (string, Pos) {
	b, end, code := l.buf[l.head:], p.offset(), p.left()
	n, pad := int(code), 0
	if code == longCode {
		n, pad = longLen(b[end-lenSize:]), lenSize
	}
	link := end - n - 2*pad - 1
	return view(b[end-pad-n : end-pad]), makePos(link, b[link]^code)
}

// Skip returns the place n entries after p, or before it if n is negative.
func (l *List) Skip(p Pos, n int) Pos {
	b, at, code := l.buf[l.head:], p.offset(), p.left()
	// Over entries of one length the links are 0. The inner loops cross such a
	// run without making each step wait for the load before it.
	for n > 0 {
		code ^= b[at]
		if code == longCode {
			at, n = at+Cost(longLen(b[at+1:])), n-1
			continue
		}
		step := 1 + int(code)
		for at, n = at+step, n-1; n > 0 && b[at] == 0; n-- {
			at += step
		}
	}
	for ; n < 0; code ^= b[at] {
		if code == longCode {
			at, n = at-Cost(longLen(b[at-lenSize:])), n+1
			continue
		}
		step := 1 + int(code)
		for at, n = at-step, n+1; n < 0 && b[at] == 0; n++ {
			at -= step
		}
	}
	return makePos(at, code)
}

// Seek returns the place before entry i, walking from the nearer end. Seek(Len()) is the end.
func (l *List) Seek(i int) Pos {
	if i <= l.Len()/2 {
		return l.Skip(0, i)
	}
	return l.Skip(l.End(), i-l.Len())
}

// At returns entry i.
func (l *List) At(i int) string {
	s, _ := l.Next(l.Seek(i))
	return s
}

// All yields the entries from first to last.
func (l *List) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		var s string
		for p, end := Pos(0), l.End(); p < end; {
			if s, p = l.Next(p); !yield(s) {
				return
			}
		}
	}
}

// AppendCopies appends the n entries after p to dst. They are copies, valid for
// ever, and share one allocation.
func (l *List) AppendCopies(dst []string, p Pos, n int) []string {
	if n == 0 {
		return dst
	}
	end := l.End()
	if p != 0 || n != l.Len() {
		end = l.Skip(p, n)
	}
	return appendEntries(dst, slices.Clone(l.buf[l.head:][p.offset():end.offset()]), p.left())
}

// AppendViews appends all the entries to dst.
func (l *List) AppendViews(dst []string) []string {
	return appendEntries(dst, l.buf[l.head:][:l.Bytes()], 0)
}

// appendEntries appends views of the entries in b, which starts at a link with code on its left, and ends with an entry.
func appendEntries(dst []string, b []byte, code byte) []string {
	for rest := view(b); rest != ""; {
		if code ^= rest[0]; code == longCode {
			n := longLen(b[len(b)-len(rest)+1:])
			dst, rest = append(dst, rest[1+lenSize:][:n]), rest[Cost(n):]
		} else {
			dst, rest = append(dst, rest[1:][:code]), rest[1+int(code):]
		}
	}
	return dst
}

// Check reports the first broken invariant.
func (l *List) Check() error {
	if l.head < 0 || int(l.head) >= max(len(l.buf), 1) {
		return fmt.Errorf("packed: head %d is outside a buffer of %d bytes", l.head, len(l.buf))
	}
	b, at, n := l.buf[l.head:], 0, 0
	var code byte
	for ; at < len(b)-1; n++ {
		code ^= b[at]
		if code != longCode {
			at += 1 + int(code)
			continue
		}
		rest := b[at+1:]
		if len(rest) < 2*lenSize {
			return fmt.Errorf("packed: entry %d is cut short", n)
		}
		size := longLen(rest)
		if size < longCode || size > len(rest)-2*lenSize || longLen(rest[lenSize+size:]) != size {
			return fmt.Errorf("packed: entry %d has a bad length", n)
		}
		at += Cost(size)
	}
	if len(b) > 0 && (at != len(b)-1 || b[at] != code) {
		return errors.New("packed: the links do not close")
	}
	if n != l.Len() {
		return fmt.Errorf("packed: %d entries are counted as %d", n, l.n)
	}
	return nil
}

func longLen(b []byte) int { return int(binary.LittleEndian.Uint32(b)) }

// view returns b as a string. That is sound as long as callers drop the string
// before the next write, as the package's doc requires of them. An empty slice
// never points past its buffer, as Go leaves such a pointer at the base.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
