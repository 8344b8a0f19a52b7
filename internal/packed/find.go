package packed

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Find looks for s among the entries 0, stride, 2*stride and so on, and returns
// the place and index of the first match, or the end and -1.
func (l *List) Find(s string, stride int) (Pos, int) {
	at, _, i := l.FindFrom(0, s, stride)
	return at, i
}

// FindFrom is Find among the entries after p, which it numbers from 0. It also returns the place after the match.
func (l *List) FindFrom(p Pos, s string, stride int) (at, after Pos, index int) {
	mark := fingerprint(unsafe.Pointer(unsafe.StringData(s)), len(s))
	for i := 0; ; i++ {
		at, skipped := l.nextLike(p, len(s), mark)
		if skipped < 0 {
			return at, at, -1
		}
		var entry string
		entry, p = l.Next(at)
		if i += skipped; entry == s && uint32(i)%uint32(stride) == 0 {
			return at, p, i
		}
	}
}

// nextLike returns the place before the first entry after p that has a length and
// a fingerprint, and how many come before it, or else the end and -1. It makes no call
// and checks no bounds, which takes a third of the instructions. That is sound as
// only this package writes the links, so that they lead from entry to entry.
func (l *List) nextLike(p Pos, size int, mark uint64) (Pos, int) {
	base, end := unsafe.Pointer(unsafe.SliceData(l.buf[l.head:])), l.Bytes()
	at, code, cost := p.offset(), p.left(), Cost(size)
	text := 1 + (cost-1-size)/2 // from the link of such an entry to its text
	for skipped := 0; at < end; skipped++ {
		link := unsafe.Add(base, at)
		code ^= *(*byte)(link)
		step := 1 + int(code)
		if code == longCode {
			step = Cost(0) + 2*lenSize + longLen((*[lenSize]byte)(unsafe.Add(link, 1))[:])
		}
		if step != cost {
			at += step
		} else if fingerprint(unsafe.Add(link, text), size) != mark {
			at += cost // not step, so that the next loads need not wait for these
		} else {
			return makePos(at, code^*(*byte)(link)), skipped
		}
	}
	return makePos(at, code), -1
}

// fingerprint tells most strings of one length apart. They often share a prefix or a suffix, but seldom both.
func fingerprint(text unsafe.Pointer, size int) uint64 {
	switch {
	case size >= 8:
		return word(text) ^ bits.RotateLeft64(word(unsafe.Add(text, size-8)), 29)
	case size > 0:
		return uint64(*(*byte)(text)) | uint64(*(*byte)(unsafe.Add(text, size-1)))<<8
	}
	return 0
}

func word(p unsafe.Pointer) uint64 { return binary.LittleEndian.Uint64((*[8]byte)(p)[:]) }
