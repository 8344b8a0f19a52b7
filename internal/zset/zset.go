// Package zset is the sorted set: distinct members, each with a score, ordered
// by score and then by member.
//
// A small set is one packed list of members and scores in order, which Redis
// calls a listpack. A large one, Redis's skiplist, is a hash table from member
// to score beside a counted tree of the pairs. Both hold the member's bytes.
// That costs less than a shared string and two pointers to it while members are
// short, and it leaves the collector nothing to trace.
//
// A range of any kind is first turned into ranks. Reading, counting, limiting
// and deleting are then written once, and an offset costs no walk.
//
// Whatever visits many entries reads them a batch at a time, so that a loop
// makes no call for each and the cache misses of its lookups overlap.
//
// As in Redis, a large set never turns small again, and a small one stores -0
// as 0. A score must not be NaN.
//
// A Set allows many readers or one writer, and a nil Set reads as empty. The
// members that it hands out are views, valid until its next write, and must not
// be passed to that write.
package zset

import (
	"iter"
	"unsafe"

	"github.com/ember/ember/internal/hashtable"
	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/packed"
	"github.com/ember/ember/internal/ranktree"
)

// Set is a sorted set. The zero value is empty and small.
type Set struct {
	small packed.List
	tree  *ranktree.Tree // nil while small
	index *hashtable.Table
}

// Entry is a member with its score.
type Entry = ranktree.Entry

// Limits say how far a set stays small.
type Limits struct {
	Entries     int
	MemberBytes int
}

// Len returns the number of members.
func (s *Set) Len() int {
	switch {
	case s == nil:
		return 0
	case s.tree == nil:
		return s.small.Len() / 2
	}
	return s.tree.Len()
}

// Small reports whether the set is packed.
func (s *Set) Small() bool { return s == nil || s.tree == nil }

// Encoding returns Redis's name for the set's form.
func (s *Set) Encoding() string {
	if s.Small() {
		return "listpack"
	}
	return "skiplist"
}

// Size returns the bytes that the set takes on the heap.
func (s *Set) Size() int64 {
	header := heap.Size(int(unsafe.Sizeof(*s)))
	switch {
	case s == nil:
		return 0
	case s.tree == nil:
		return header + s.small.Size()
	}
	return header + s.tree.Size() + s.index.Size()
}

// Clone returns a set with the same members. s must not be written while the clone lives.
func (s *Set) Clone() *Set {
	if s.tree == nil {
		return &Set{small: s.small.Clone()}
	}
	return &Set{tree: s.tree.Clone(), index: s.index.Clone()}
}

// Place is the result of looking a member up. It is valid until the next write.
type Place struct {
	Score float64 // 0 unless Found
	Found bool

	pos   packed.Pos
	place hashtable.Place
}

// Find looks a member up, for reading and then [Set.Put] or [Set.Remove].
// It is inlined, so the place is filled in on the caller's stack and never copied.
func (s *Set) Find(member string) *Place {
	p := new(Place)
	s.find(p, member)
	return p
}

func (s *Set) find(p *Place, member string) {
	switch {
	case s == nil:
	case s.tree != nil:
		place := s.index.Find(member)
		p.Score, p.Found, p.place = decode(place.Value()), place.Found(), place
	default:
		var i int
		if p.pos, i = s.small.Find(member, 2); i >= 0 {
			_, p.Score, _ = s.next(p.pos)
			p.Found = true
		}
	}
}

// Score returns a member's score.
func (s *Set) Score(member string) (score float64, ok bool) {
	if s.Small() {
		_, score, ok = s.Rank(member)
		return score, ok
	}
	value, ok := s.index.Get(member)
	return decode(value), ok
}

// Rank returns how many members come before member, and its score.
func (s *Set) Rank(member string) (rank int, score float64, ok bool) {
	switch {
	case s == nil:
	case s.tree != nil:
		if score, ok = s.Score(member); ok {
			rank = s.tree.RankOf(score, member)
		}
	default:
		if pos, i := s.small.Find(member, 2); i >= 0 {
			_, score, _ = s.next(pos)
			rank, ok = i/2, true
		}
	}
	return rank, score, ok
}

// Admits reports whether the set can take a new member without [Set.Expand].
func (s *Set) Admits(member string, limits Limits) bool {
	return s.tree != nil || limits.admit(s.Len()+1, len(member), int64(s.small.Bytes())+cost(member))
}

func (l Limits) admit(entries, longest int, bytes int64) bool {
	return entries <= l.Entries && longest <= l.MemberBytes && bytes <= packed.MaxBytes
}

// cost returns the most that a member and its score add to a small set.
func cost(member string) int64 { return int64(packed.Cost(len(member)) + packed.Cost(scoreSize)) }

func exactCost(member string, score float64) int64 {
	var buf [scoreSize]byte
	return int64(packed.Cost(len(member)) + packed.Cost(len(encodeShort(&buf, score))))
}

// Reserve makes room in a small set for entries that are about to be put.
func (s *Set) Reserve(entries iter.Seq2[string, float64]) {
	var bytes int64
	for member, score := range entries {
		bytes += exactCost(member, score)
	}
	if bytes > 0 && bytes <= packed.MaxBytes {
		s.small.Reserve(0, int(bytes))
	}
}

// Expand makes a small set large. Its hash table has a salt, and room for n
// members of about a length.
func (s *Set) Expand(n, length int, salt uint64) {
	*s = *newLarge(s.views(Span{0, s.Len()}), n, length, salt)
}

// Put gives a score to member, whose place is p.
func (s *Set) Put(p *Place, member string, score float64) {
	var buf [scoreSize]byte
	if s.tree != nil {
		s.index.Put(p.place, member, string(encode(&buf, score)))
		if p.Found {
			if s.uncached() {
				s.tree.Touch(score, member)
			}
			s.tree.Delete(p.Score, member)
		}
		s.tree.Insert(score, member)
		return
	}
	encoded := string(encodeShort(&buf, score))
	pos := s.small.End()
	if s.Len() > 0 { // entries often come in order
		if last, f, _ := s.next(s.small.Skip(pos, -2)); f > score || f == score && last >= member {
			pos, _ = s.seek(score, member)
		}
	}
	if p.Found && (pos == p.pos || pos == s.small.Skip(p.pos, 2)) {
		s.small.Replace(s.small.Skip(p.pos, 1), encoded)
		return
	}
	// The later edit goes first, which keeps the earlier place valid.
	if p.Found && p.pos > pos {
		s.small.Delete(p.pos, 2)
	}
	s.small.Insert(pos, member, encoded)
	if p.Found && p.pos < pos {
		s.small.Delete(p.pos, 2)
	}
}

// Remove deletes member, which was found at p.
func (s *Set) Remove(p *Place, member string) {
	if s.tree == nil {
		s.small.Delete(p.pos, 2)
		return
	}
	s.index.Remove(p.place)
	s.tree.Delete(p.Score, member)
}

// RemoveRange deletes the members of a span.
func (s *Set) RemoveRange(span Span) {
	if s.tree == nil {
		s.small.Delete(s.small.Seek(2*span.From), 2*span.Len())
		return
	}
	if span.Len() == 1 {
		s.index.Delete(s.At(span.From).Member)
	} else {
		s.unindex(span)
	}
	n := s.Len()
	s.tree.DeleteRange(span.From, span.To)

	// What is popped is usually popped again, so look up the next few together.
	if left := s.Len(); s.uncached() && left/batchSize != n/batchSize && (span.From == 0 || span.To == n) {
		var next [batchSize]Entry
		s.tree.Read(next[:], min(span.From, left-batchSize))
		s.prefetchBatch(next[:])
	}
}

// unindex deletes the members of a span from the hash table alone.
func (s *Set) unindex(span Span) {
	var buf [batchSize]Entry
	for ; span.From < span.To; span.From += batchSize {
		batch := buf[:min(batchSize, span.Len())]
		s.tree.Read(batch, span.From)
		s.prefetchBatch(batch)
		for _, e := range batch {
			s.index.Delete(e.Member)
		}
	}
}

// next returns the entry after a place in a small set, and the place after that.
func (s *Set) next(pos packed.Pos) (member string, score float64, after packed.Pos) {
	member, encoded, after := s.small.NextPair(pos)
	return member, decode(encoded), after
}

// seek returns the place and rank of the first entry of a small set that is not before a pair.
func (s *Set) seek(score float64, member string) (pos packed.Pos, rank int) {
	for n := s.Len(); rank < n; rank++ {
		m, encoded, after := s.small.NextPair(pos)
		if f := decode(encoded); f > score || f == score && m >= member {
			break
		}
		pos = after
	}
	return pos, rank
}
