package keyspace

import (
	"errors"
	"fmt"
)

// Check returns an error if one of the shard's invariants is broken.
func (s *Shard) Check() error {
	var bytes, timed int64
	for db := range s.tables {
		if t := s.tables[db].Load(); t != nil {
			if err := t.check(s.seed); err != nil {
				return fmt.Errorf("database %d: %w", db, err)
			}
			bytes, timed = bytes+t.bytes, timed+t.transient()
		}
	}
	if bytes != s.bytes || timed != s.timed {
		return fmt.Errorf("the shard counts %d bytes, %d of them timed, and has %d and %d", s.bytes, s.timed, bytes, timed)
	}
	return nil
}

func (t *Table) check(seed Seed) error {
	sum := Table{tally: tally{bytes: t.ownSize(), due: t.due}}
	for start, s := range t.segments() {
		if s.bits < t.shift || start%s.span() != 0 || s.gen > t.gen {
			return errors.New("a segment is out of place")
		}
		for i := range s.span() >> t.shift {
			if t.dir[start>>t.shift+i].Load() != s {
				return errors.New("the directory splits a segment's range")
			}
		}
		sum.bytes += s.size()
		before := sum.count
		for e := range s.entries(0) {
			sum.account(e, +1)
			if err := t.checkEntry(seed.Hash(e.Key()), s, e); err != nil {
				return fmt.Errorf("key %q: %w", e.Key(), err)
			}
		}
		if sum.count-before != s.count || s.count > capacity(len(s.groups)) {
			return errors.New("a segment's count is wrong")
		}
	}
	if sum.tally != t.tally {
		return fmt.Errorf("the tally is %+v and should be %+v", t.tally, sum.tally)
	}
	return nil
}

func (t *Table) checkEntry(hash uint64, s *segment, e *Entry) error {
	found, g, _ := t.segment(positionOf(hash)).find(hash, e.Key())
	if found != e {
		return errors.New("cannot be found")
	}
	if due := e.Due(); due != Never && (s.dues == nil || max(s.dues[g], s.due, t.due) > due) {
		return errors.New("is due before its bounds")
	}
	if !e.IsInline() && (e.draft || e.box().size != e.box().measure()) {
		return errors.New("was edited and not settled")
	}
	return nil
}
