package zset

import "strings"

// EntryLike is Entry, or a caller's own type with the same fields.
type EntryLike interface {
	~struct {
		Member string
		Score  float64
	}
}

// Copy returns the entries of a span, in order or in reverse. They stay valid for ever.
func Copy[E EntryLike](s *Set, span Span, reverse bool) []E {
	if span.Len() == 0 {
		return nil
	}
	entries := make([]E, 0, span.Len())
	s.walk(span, reverse, func(member string, score float64) bool {
		entries = append(entries, E(Entry{member, score}))
		return true
	})
	return Detach(entries)
}

// chunkBytes bounds the memory that one member of a large result keeps alive.
const chunkBytes = 64 << 10

// Detach replaces the members of entries, which may be views, with copies that
// share a few allocations. It returns entries.
func Detach[E EntryLike](entries []E) []E {
	for rest := entries; len(rest) > 0; {
		n, bytes := 0, 0
		for ; n < len(rest) && bytes < chunkBytes; n++ {
			bytes += len(Entry(rest[n]).Member)
		}
		var chunk strings.Builder
		chunk.Grow(bytes)
		for i := range rest[:n] {
			entry, start := Entry(rest[i]), chunk.Len()
			chunk.WriteString(entry.Member)
			rest[i] = E(Entry{chunk.String()[start:], entry.Score})
		}
		rest = rest[n:]
	}
	return entries
}
