package zset

import (
	"iter"
	"slices"
	"strings"

	"github.com/ember/ember/internal/hashtable"
	"github.com/ember/ember/internal/ranktree"
)

// Sort puts entries in the order of a set.
func Sort(entries []Entry) { slices.SortFunc(entries, Compare) }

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

// Values yields each of the entries.
func Values(entries []Entry) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, e := range entries {
			if !yield(e.Member, e.Score) {
				return
			}
		}
	}
}

// Build returns a set of entries that are distinct and in order, in linear
// time. It is small if the limits allow. It walks the entries more than once.
func Build(entries iter.Seq2[string, float64], limits Limits, salt uint64) *Set {
	var n, longest int
	var text, bytes int64
	for member := range entries {
		n, longest = n+1, max(longest, len(member))
		text, bytes = text+int64(len(member)), bytes+cost(member)
	}
	if !limits.admit(n, longest, bytes) {
		return newLarge(entries, n, int(text/int64(max(n, 1))), salt)
	}
	s := new(Set)
	s.Reserve(entries)
	for member, score := range entries {
		var buf [scoreSize]byte
		s.small.Append(member, string(encodeShort(&buf, score)))
	}
	return s
}

// Slice returns a new set of the members of a span. Redis adds them one by one,
// perhaps in reverse, to a set that starts small unless it was sized for them
// all. So a -0 becomes 0 if it is added before the set turns large.
func (s *Set) Slice(span Span, reverse, sized bool, limits Limits, salt uint64) *Set {
	early := 0
	if !sized || span.Len() <= limits.Entries {
		for member := range s.Walk(span, reverse) {
			if !limits.admit(early+1, len(member), 0) {
				break
			}
			early++
		}
	}
	return Build(func(yield func(string, float64) bool) {
		i := 0
		s.walk(span, false, func(member string, score float64) bool {
			if i++; score == 0 && (!reverse && i <= early || reverse && i > span.Len()-early) {
				score = 0
			}
			return yield(member, score)
		})
	}, limits, salt)
}

// newLarge returns a large set of entries, with room for n members of about a length.
func newLarge(entries iter.Seq2[string, float64], n, length int, salt uint64) *Set {
	s := &Set{tree: ranktree.Build(entries), index: hashtable.New(salt, n, length+scoreSize)}
	for member, score := range entries {
		var buf [scoreSize]byte
		s.index.Add(member, string(encode(&buf, score)))
	}
	return s
}
