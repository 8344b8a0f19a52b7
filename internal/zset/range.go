package zset

import (
	"iter"
	"math/rand/v2"
	"sort"
)

// Span is the ranks from From up to, but not including, To. One that is passed
// to a set needs 0 <= From <= To <= Len.
type Span struct{ From, To int }

// Len returns the number of ranks in the span.
func (s Span) Len() int { return s.To - s.From }

// ScoreRank returns how many members have less than a score or, with orEqual, no more.
func (s *Set) ScoreRank(score float64, orEqual bool) int {
	switch {
	case s.Small():
		_, rank := s.seek(func(_ string, f float64) bool { return f < score || orEqual && f == score })
		return rank
	case orEqual:
		return s.tree.RankAbove(score)
	}
	return s.tree.Rank(score, "")
}

// LexRank returns how many members sort before member or, with orEqual, not
// after it. That makes sense if members are in order whatever their scores, as
// they are when all scores are equal. Otherwise it returns some valid rank.
func (s *Set) LexRank(member string, orEqual bool) int {
	before := func(m string, _ float64) bool { return m < member || orEqual && m == member }
	if s.Small() || s.Len() == 0 {
		_, rank := s.seek(before)
		return rank
	}
	_, least := s.tree.At(0)
	if _, greatest := s.tree.At(s.Len() - 1); least != greatest {
		return sort.Search(s.Len(), func(rank int) bool { return !before(s.tree.At(rank)) })
	}
	rank := s.tree.Rank(least, member)
	if orEqual && s.index.Has(member) {
		rank++
	}
	return rank
}

// At returns the entry of a rank, which must be below Len.
func (s *Set) At(rank int) (member string, score float64) {
	if s.tree != nil {
		return s.tree.At(rank)
	}
	member, score, _ = s.next(s.small.Seek(2 * rank))
	return member, score
}

// All yields every entry in order.
func (s *Set) All() iter.Seq2[string, float64] { return s.Walk(Span{0, s.Len()}, false) }

// Walk yields the entries of a span, in order or in reverse.
func (s *Set) Walk(span Span, reverse bool) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { s.walk(span, reverse, yield) }
}

func (s *Set) walk(span Span, reverse bool, yield func(string, float64) bool) {
	switch {
	case span.Len() == 0:
	case s.tree != nil && reverse:
		s.tree.Descend(span.From, span.To)(yield)
	case s.tree != nil:
		s.tree.Ascend(span.From, span.To)(yield)
	case reverse:
		pos := s.small.Seek(2 * span.To)
		for range span.Len() {
			var member, score string
			score, pos = s.small.Prev(pos)
			if member, pos = s.small.Prev(pos); !yield(member, decode(score)) {
				return
			}
		}
	default:
		pos := s.small.Seek(2 * span.From)
		for range span.Len() {
			member, score, after := s.next(pos)
			if !yield(member, score) {
				return
			}
			pos = after
		}
	}
}

// Scan calls fn with about count entries and returns the cursor of the next
// page, or 0 after the last. A scan that starts at 0 sees every member that is
// there throughout. A small set is one page, whatever the cursor.
func (s *Set) Scan(cursor uint64, count int, fn func(member string, score float64)) (next uint64) {
	if !s.Small() {
		return s.index.Scan(cursor, count, func(member, score string) { fn(member, decode(score)) })
	}
	for member, score := range s.All() {
		fn(member, score)
	}
	return 0
}

// Sample calls fn with n distinct entries, where n is at most Len. Every choice
// of them has the same chance.
func (s *Set) Sample(r *rand.Rand, n int, fn func(member string, score float64)) {
	if !s.Small() {
		s.index.Sample(r, n, func(member, score string) { fn(member, decode(score)) })
		return
	}
	left := s.Len()
	for member, score := range s.All() {
		if r.IntN(left) < n {
			fn(member, score)
			n--
		}
		left--
	}
}
