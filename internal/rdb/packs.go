package rdb

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/ember/ember/internal/number"
)

// This file has the three forms in which Redis packs a small collection into one string.
//
//	intset     width (4 bytes) | count (4) | integers, ascending
//	listpack   size (4) | count (2) | entry, then its own size ... | FF
//	ziplist    size (4) | last entry's offset (4) | count (2) | the previous size, then entry ... | FF

const (
	listpackHead = 6
	ziplistHead  = 10
	packEnd      = 0xff
	// uncounted stands in a header for a count that does not fit.
	uncounted = math.MaxUint16
)

func unsigned(s string) int64 { return signed(s) & (1<<(8*len(s)) - 1) }

// intset appends the members of one.
func (in *input) intset(items []string) []string {
	s := in.blob()
	if len(s) < 8 {
		in.corrupt("an intset is malformed")
		return items
	}
	width, count := unsigned(s[:4]), unsigned(s[4:8])
	if s = s[8:]; width != 2 && width != 4 && width != 8 || width*count != int64(len(s)) {
		in.corrupt("an intset is malformed")
		return items
	}
	for ; s != ""; s = s[width:] {
		items = append(items, in.decimal(signed(s[:width])))
	}
	return items
}

// A packEntry is the head of an entry, and how many bytes follow it.
type packEntry struct {
	head, size int64
	isInt      bool
	n          int64 // an integer that the head holds
}

// body returns what follows the head of the entry that s starts with, and false if s is too short.
func (in *input) body(s string, e packEntry) (text string, ok bool) {
	if e.head == 0 || e.size > min(int64(len(s))-e.head, maxString) {
		return "", false
	}
	switch text = s[e.head : e.head+e.size]; {
	case !e.isInt:
		return text, true
	case e.size > 0:
		e.n = signed(text)
	}
	return in.decimal(e.n), true
}

// unframe returns the entries of a listpack or a ziplist, and their count.
func unframe(s string, head int) (entries string, count int, ok bool) {
	if len(s) <= head || unsigned(s[:4]) != int64(len(s)) || s[len(s)-1] != packEnd {
		return "", 0, false
	}
	return s[head : len(s)-1], int(unsigned(s[head-2 : head])), true
}

// listpack appends the entries of one.
func (in *input) listpack(items []string) []string {
	s, count, ok := unframe(in.blob(), listpackHead)
	start := len(items)
	for ok && s != "" {
		e := listpackEntry(s)
		var text string
		if text, ok = in.body(s, e); ok {
			items = append(items, text)
			s, ok = afterEntry(s, e.head+e.size)
		}
	}
	if !ok || count != uncounted && count != len(items)-start {
		in.corrupt("a listpack is malformed")
	}
	return items
}

func listpackEntry(s string) packEntry {
	switch b := int64(s[0]); {
	case b < 0x80:
		return packEntry{head: 1, isInt: true, n: b}
	case b < 0xc0:
		return packEntry{head: 1, size: b & 0x3f}
	case len(s) < 2:
	case b < 0xe0:
		return packEntry{head: 2, isInt: true, n: (b<<8 | int64(s[1])) << 51 >> 51}
	case b < 0xf0:
		return packEntry{head: 2, size: b&0x0f<<8 | int64(s[1])}
	case b == 0xf0 && len(s) >= 5:
		return packEntry{head: 5, size: unsigned(s[1:5])}
	case b >= 0xf1 && b <= 0xf3:
		return packEntry{head: 1, isInt: true, size: b - 0xf1 + 2}
	case b == 0xf4:
		return packEntry{head: 1, isInt: true, size: 8}
	}
	return packEntry{}
}

// backLength returns the bytes in which a listpack repeats an entry's size, 7 bits in each.
func backLength(size int64) int { return (bits.Len64(uint64(size)) + 6) / 7 }

// disputed reports whether an entry has one of the three sizes that just fill two, three or four such bytes. Redis up
// to 8.6 and Valkey up to 9.0 put a zero before those, later ones do not, and each takes the other's form for damage.
func disputed(size int64) bool { return size == 1<<14-1 || size == 1<<21-1 || size == 1<<28-1 }

// afterEntry returns what follows the entry of that size at the start of s, and false if it does not end with its size.
func afterEntry(s string, size int64) (rest string, ok bool) {
	var told int64
	n := backLength(size)
	if s = s[size:]; disputed(size) && s != "" && s[0] == 0 {
		n++
	}
	if n > len(s) {
		return "", false
	}
	for i := range n {
		told = told<<7 | int64(s[i]&0x7f)
	}
	return s[n:], told == size
}

// ziplist appends the entries of one.
func (in *input) ziplist(items []string) []string {
	s, count, ok := unframe(in.blob(), ziplistHead)
	start := len(items)
	for ok && s != "" {
		previous := 1
		if s[0] == 0xfe {
			previous = 5
		}
		if ok = previous < len(s); !ok {
			break
		}
		s = s[previous:]
		e := ziplistEntry(s)
		var text string
		if text, ok = in.body(s, e); ok {
			items, s = append(items, text), s[e.head+e.size:]
		}
	}
	if !ok || count != uncounted && count != len(items)-start {
		in.corrupt("a ziplist is malformed")
	}
	return items
}

func ziplistEntry(s string) packEntry {
	e := packEntry{head: 1, isInt: true}
	switch b := int64(s[0]); {
	case b < 0x40:
		return packEntry{head: 1, size: b}
	case b < 0x80 && len(s) >= 2:
		return packEntry{head: 2, size: b&0x3f<<8 | int64(s[1])}
	case b == 0x80 && len(s) >= 5:
		return packEntry{head: 5, size: int64(binary.BigEndian.Uint32([]byte(s[1:5])))}
	case b == 0xfe:
		e.size = 1
	case b == 0xc0:
		e.size = 2
	case b == 0xf0:
		e.size = 3
	case b == 0xd0:
		e.size = 4
	case b == 0xe0:
		e.size = 8
	case b >= 0xf1 && b <= 0xfd:
		e.n = b - 0xf1
	default:
		return packEntry{}
	}
	return e
}

// A packer builds the entries of a listpack.
type packer struct {
	buf   []byte
	count int
	// padded chooses the older form for a disputed size, and disputed says that there was one.
	padded, disputed bool
}

func (p *packer) reset() { p.buf, p.count = p.buf[:0], 0 }

func (p *packer) text(s string) {
	if n, isInt := number.ParseInt(s); isInt {
		p.int(n)
		return
	}
	start := len(p.buf)
	switch n := len(s); {
	case n < 1<<6:
		p.buf = append(p.buf, 0x80|byte(n))
	case n < 1<<12:
		p.buf = append(p.buf, 0xe0|byte(n>>8), byte(n))
	default:
		p.buf = binary.LittleEndian.AppendUint32(append(p.buf, 0xf0), uint32(n))
	}
	p.buf = append(p.buf, s...)
	p.close(start)
}

func (p *packer) int(n int64) {
	start := len(p.buf)
	switch {
	case 0 <= n && n < 1<<7:
		p.buf = append(p.buf, byte(n))
	case within(n, 13):
		p.buf = append(p.buf, 0xc0|byte(n>>8)&0x1f, byte(n))
	case within(n, 16):
		p.buf = append(p.buf, 0xf1, byte(n), byte(n>>8))
	case within(n, 24):
		p.buf = append(p.buf, 0xf2, byte(n), byte(n>>8), byte(n>>16))
	case within(n, 32):
		p.buf = binary.LittleEndian.AppendUint32(append(p.buf, 0xf3), uint32(n))
	default:
		p.buf = binary.LittleEndian.AppendUint64(append(p.buf, 0xf4), uint64(n))
	}
	p.close(start)
}

// within reports whether n fits a signed integer of so many bits.
func within(n int64, width int) bool { return n<<(64-width)>>(64-width) == n }

// close ends the entry that began at start with its size, in groups of 7 bits that are read backwards.
func (p *packer) close(start int) {
	size := len(p.buf) - start
	n := backLength(int64(size))
	if disputed(int64(size)) {
		if p.disputed = true; p.padded {
			n++
		}
	}
	var more byte
	for i := n - 1; i >= 0; i-- {
		p.buf, more = append(p.buf, byte(size>>(7*i))&0x7f|more), 0x80
	}
	p.count++
}
