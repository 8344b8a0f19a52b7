package zset

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/hashtable"
	"github.com/ember/ember/internal/radix"
	"github.com/ember/ember/internal/ranktree"
)

// Sorted returns entries in the order of a set: as they are if they have it, and else in a new slice.
func Sorted(entries []Entry) []Entry {
	if slices.IsSortedFunc(entries, Compare) {
		return entries
	}
	order := slices.Grow(make([]radix.Item, 0, radix.Few), len(entries))
	for i := range entries {
		order = append(order, radix.Item{Key: radix.Float(entries[i].Score), Index: i})
	}
	radix.Sort(order, len(order), radix.Order{Text: func(i int) string { return entries[i].Member }})
	sorted := make([]Entry, len(entries))
	for i, item := range order {
		sorted[i] = entries[item.Index]
	}
	return sorted
}

// Compare orders two entries by score, and then by member.
func Compare(a, b Entry) int {
	switch {
	case a.Score < b.Score:
		return -1
	case a.Score > b.Score:
		return 1
	}
	return strings.Compare(a.Member, b.Member)
}

// Build returns a set of entries that are distinct and in order, in linear
// time. It is small if the limits allow.
func Build(entries []Entry, limits Limits, salt uint64) *Set {
	var longest int
	var text, bytes int64
	for _, e := range entries {
		longest = max(longest, len(e.Member))
		text, bytes = text+int64(len(e.Member)), bytes+exactCost(e.Member, e.Score)
	}
	n := len(entries)
	if !limits.admit(n, longest, bytes) {
		return newLarge(entries, n, int(text/int64(max(n, 1))), salt)
	}
	s := new(Set)
	if n > 0 {
		s.small.Reserve(0, int(bytes))
	}
	for _, e := range entries {
		var buf [scoreSize]byte
		s.small.PushBack(e.Member)
		s.small.PushBack(string(encodeShort(&buf, e.Score)))
	}
	return s
}

// Slice returns a new set of the members of a span. Redis adds them one by one,
// perhaps in reverse, to a set that starts small unless it was sized for them
// all. So a -0 becomes 0 if it is added before the set turns large.
func (s *Set) Slice(span Span, reverse, sized bool, limits Limits, salt uint64) *Set {
	entries := slices.Grow(make([]Entry, 0, batchSize), span.Len())[:span.Len()]
	s.Read(entries, span.From)
	if !sized || len(entries) <= limits.Entries {
		for i := range entries {
			e := &entries[i]
			if reverse {
				e = &entries[len(entries)-1-i]
			}
			if !limits.admit(i+1, len(e.Member), 0) {
				break
			}
			if e.Score == 0 {
				e.Score = 0
			}
		}
	}
	return Build(entries, limits, salt)
}

// newLarge returns a large set of entries, with room for n members of about a length.
func newLarge(entries []Entry, n, length int, salt uint64) *Set {
	s := &Set{tree: ranktree.Build(entries), index: hashtable.New(salt, n, length+scoreSize)}
	for from := 0; from < len(entries); from += batchSize {
		batch := entries[from:min(from+batchSize, len(entries))]
		s.prefetchBatch(batch)
		for _, e := range batch {
			var buf [scoreSize]byte
			s.index.Add(e.Member, string(encode(&buf, e.Score)))
		}
	}
	return s
}
