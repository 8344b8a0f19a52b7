package keyspace

import (
	"sync/atomic"
	"unsafe"

	"github.com/ember/ember/internal/relaxed"
)

// A Mark is a word beside an entry's slot, in which eviction records its use.
// Entries are shared with forks, so it cannot be in them. It follows its key
// through resizes and overwrites, and readers update it without a lock.
type Mark = atomic.Uint32

// An Era tells one meaning of marks from another: a fork's from its parent's,
// or one policy's from the next. Marks of another era read as absent. In era 0 there are none.
type Era uint64

// groupMarks has a spare word, so that it never straddles a cache line.
type groupMarks [groupSlots + 1]Mark

const groupMarksSize = int(unsafe.Sizeof(groupMarks{}))

// mark returns the mark of a slot, or nil if the segment has none of that era.
func (s *segment) mark(era Era, at spot) *Mark {
	if s.era != era || era == 0 {
		return nil
	}
	return &s.marks[at.group()][at.slot()]
}

// resetMarks gives a segment that nobody can see yet zeroed marks.
func (s *segment) resetMarks(era Era) {
	s.era, s.marks = era, nil
	if era != 0 {
		s.marks = make([]groupMarks, len(s.groups))
	}
}

// copyMarks is resetMarks, keeping the marks that from has of that era.
func (s *segment) copyMarks(era Era, from *segment) {
	if s.resetMarks(era); from.era == era {
		for g := range s.marks {
			for slot := range groupSlots {
				relaxed.Store(&s.marks[g][slot], from.marks[g][slot].Load())
			}
		}
	}
}

// Era returns the era of the marks that the shard makes.
func (s *Shard) Era() Era { return s.era }

// SetEra gives the shard's keys zeroed marks of a new era. Unless shared is set,
// a segment that is shared with a fork gets them only when it is next written.
func (s *Shard) SetEra(era Era, shared bool) {
	s.era = era
	s.moves++
	for db := range s.tables {
		if t := s.tables[db].Load(); t == nil || t.gen != s.gen && !shared {
			continue
		}
		t := s.own(db)
		for position, old := range t.segments() {
			if old.gen == s.gen || shared {
				seg := *old // the groups stay where they are, and whose they are
				seg.resetMarks(era)
				s.substitute(t, position, old, &seg)
			}
		}
	}
}

// A Candidate is an entry that could be evicted, and the value of its mark.
type Candidate struct {
	Entry *Entry
	Mark  uint32
}

func (s *Shard) candidate(seg *segment, g, slot int) Candidate {
	c := Candidate{Entry: seg.groups[g].entry(slot)}
	if mark := seg.mark(s.era, spotOf(g, slot)); mark != nil {
		c.Mark = mark.Load()
	}
	return c
}

// Recall returns an entry whose key has the position and the tag of hash, if there is one, and then makes p its place.
func (s *Shard) Recall(p *Place, db int, hash uint64) (c Candidate) {
	t := s.tables[db].Load()
	if t == nil {
		return c
	}
	seg := t.segment(positionOf(hash))
	g := seg.home(positionOf(hash))
	for range seg.groups {
		group := &seg.groups[g]
		for m := matches(group.control, tagsOf(hash)); m != 0; m &= m - 1 {
			e, at := group.entry(firstSlot(m)), spotOf(g, firstSlot(m))
			if e == nil {
				continue
			}
			if own := s.seed.Hash(e.Key()); positionOf(own) == positionOf(hash) {
				p.Entry, p.Mark, p.Hash, p.DB, p.segment, p.spot, p.moves = e, seg.mark(s.era, at), own, db, seg, at, s.moves
				return s.candidate(seg, g, at.slot())
			}
		}
		if group.control < overflowOne {
			break
		}
		g = seg.next(g)
	}
	return c
}

// Sample visits about n entries of a database, the ones from the position of
// hash on, or all that it has. With timedOnly, they are those with a deadline.
func (s *Shard) Sample(db int, hash uint64, n int, timedOnly bool, visit func(Candidate)) {
	t := s.tables[db].Load()
	if t == nil {
		return
	}
	if n = min(n, t.count); timedOnly {
		n = min(n, t.timed)
	}
	position := positionOf(hash)
	seg := t.segment(position)
	for g := seg.home(position); n > 0; g++ {
		if g == len(seg.groups) {
			position = (position&^(seg.span()-1) + seg.span()) % positions
			seg, g = t.segment(position), 0
		}
		if timedOnly && seg.due == Never {
			g = len(seg.groups) - 1
			continue
		}
		if timedOnly && seg.dues[g] == Never {
			continue
		}
		for full := seg.groups[g].control & highBits; full != 0; full &= full - 1 {
			if c := s.candidate(seg, g, firstSlot(full)); !timedOnly || c.Entry.load()&timed != 0 {
				visit(c)
				n--
			}
		}
	}
}
