package zset

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ember/ember/internal/packed"
)

// Span is the ranks from From up to, but not including, To. One that is passed
// to a set needs 0 <= From <= To <= Len.
type Span struct{ From, To int }

// Len returns the number of ranks in the span.
func (s Span) Len() int { return s.To - s.From }

// ScoreRank returns how many members have less than a score or, with orEqual, no more.
func (s *Set) ScoreRank(score float64, orEqual bool) int {
	if orEqual {
		if math.IsInf(score, 1) {
			return s.Len()
		}
		score = math.Nextafter(score, math.Inf(1))
	}
	if !s.Small() {
		return s.tree.ScoreRank(score)
	}
	_, rank := s.seek(score, "")
	return rank
}

// LexRank returns how many members sort before member or, with orEqual, not
// after it. That makes sense if members are in order whatever their scores, as
// they are when all scores are equal. Otherwise it returns some valid rank.
func (s *Set) LexRank(member string, orEqual bool) int {
	var rank int
	var found bool
	if s.Small() || s.Len() == 0 {
		for pos, n := packed.Pos(0), s.Len(); rank < n; rank++ {
			var m string
			if m, _, pos = s.small.NextPair(pos); m >= member {
				found = m == member
				break
			}
		}
	} else if least, greatest := s.tree.Scores(); least == greatest {
		rank, found = s.tree.Rank(least, member)
	} else {
		rank = s.tree.MemberRank(member)
		found = rank < s.Len() && s.At(rank).Member == member
	}
	if found && orEqual {
		rank++
	}
	return rank
}

// Read fills entries with those from a rank on. There must be so many.
func (s *Set) Read(entries []Entry, from int) {
	switch {
	case len(entries) == 0:
	case s.tree != nil:
		s.tree.Read(entries, from)
	default:
		s.readSmall(entries, s.small.Seek(2*from))
	}
}

// readSmall fills entries from a place in a small set on, and returns the place after them.
func (s *Set) readSmall(entries []Entry, pos packed.Pos) packed.Pos {
	for i := range entries {
		var encoded string
		entries[i].Member, encoded, pos = s.small.NextPair(pos)
		entries[i].Score = decode(encoded)
	}
	return pos
}

// At returns the entry of a rank, which must be below Len.
func (s *Set) At(rank int) Entry {
	var one [1]Entry
	s.Read(one[:], rank)
	return one[0]
}

// views returns the entries of a span.
func (s *Set) views(span Span) []Entry {
	entries := make([]Entry, span.Len())
	s.Read(entries, span.From)
	return entries
}

// batchSize is how many entries are read at a time from a large set. A uint32 has a bit for each.
const batchSize = 32

// All yields every entry in order.
func (s *Set) All() iter.Seq2[string, float64] { return s.Walk(Span{0, s.Len()}) }

// Walk yields the entries of a span in order.
func (s *Set) Walk(span Span) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) { s.walk(span, yield) }
}

// walk reports whether it got to the end.
func (s *Set) walk(span Span, yield func(string, float64) bool) bool {
	var buf [batchSize]Entry
	var pos packed.Pos
	if s.Small() && span.From > 0 {
		pos = s.small.Seek(2 * span.From)
	}
	for ; span.From < span.To; span.From += batchSize {
		batch := buf[:min(batchSize, span.Len())]
		if s.tree != nil {
			s.tree.Read(batch, span.From)
		} else {
			pos = s.readSmall(batch, pos)
		}
		for _, e := range batch {
			if !yield(e.Member, e.Score) {
				return false
			}
		}
	}
	return true
}

// Backward yields every entry, last first.
func (s *Set) Backward() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		var buf [batchSize]Entry
		for to := s.Len(); to > 0; to -= batchSize {
			batch := buf[:min(batchSize, to)]
			s.Read(batch, to-len(batch))
			for _, e := range slices.Backward(batch) {
				if !yield(e.Member, e.Score) {
					return
				}
			}
		}
	}
}

// Within yields the entries of each run of scores in turn: from its first score up to, but not including, its second.
func (s *Set) Within(runs [][2]float64) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		var buf [batchSize]Entry
		if s.Small() {
			all := slices.Grow(buf[:0], s.Len())[:s.Len()]
			s.Read(all, 0)
			for _, run := range runs {
				for _, e := range all {
					if e.Score >= run[1] {
						break
					}
					if e.Score >= run[0] && !yield(e.Member, e.Score) {
						return
					}
				}
			}
			return
		}
		for _, run := range runs {
			if !s.walk(Span{s.tree.ScoreRank(run[0]), s.tree.ScoreRank(run[1])}, yield) {
				return
			}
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
