package zset

import (
	"slices"
	"strings"
	"unsafe"
)

// EntryLike is Entry, or a caller's own type with the same fields.
type EntryLike interface {
	~struct {
		Member string
		Score  float64
	}
}

// As returns entries as a slice of another type, without copying. That is sound
// because both types have the same underlying one.
func As[To, From EntryLike](entries []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(entries))), len(entries))
}

// Copy returns the entries of a span, in order or in reverse, in buf if they fit.
// They stay valid for ever.
func (s *Set) Copy(buf []Entry, span Span, reverse bool) []Entry {
	if span.Len() > len(buf) {
		buf = make([]Entry, span.Len())
	}
	entries := buf[:span.Len()]
	if s.Read(entries, span.From); reverse {
		slices.Reverse(entries)
	}
	return Detach(entries)
}

// chunkBytes bounds the memory that one member of a large result keeps alive.
const chunkBytes = 64 << 10

// Detach replaces the members of entries, which may be views, with copies that
// share a few allocations. It returns entries.
func Detach(entries []Entry) []Entry {
	for rest := entries; len(rest) > 0; {
		n, bytes := 0, 0
		for ; n < len(rest) && bytes < chunkBytes; n++ {
			bytes += len(rest[n].Member)
		}
		var chunk strings.Builder
		chunk.Grow(bytes)
		for i := range rest[:n] {
			start := chunk.Len()
			chunk.WriteString(rest[i].Member)
			rest[i].Member = chunk.String()[start:]
		}
		rest = rest[n:]
	}
	return entries
}
