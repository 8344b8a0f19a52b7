package zset

import (
	"slices"
	"unsafe"

	"github.com/ember/ember/internal/heap"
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

// Detach replaces the members of entries, which may be views, with copies. It returns entries.
func Detach(entries []Entry) []Entry {
	var c heap.Copier
	for i := range entries {
		c.Expect(entries[i].Member)
	}
	for i := range entries {
		entries[i].Member = c.Copy(entries[i].Member)
	}
	return entries
}
