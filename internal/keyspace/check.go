package keyspace

import (
	"errors"
	"fmt"
)

// Check returns an error if one of the shard's invariants is broken.
func (s *Shard) Check() error {
	var bytes int64
	keys := 0
	for db := range s.tables {
		if t := s.tables[db].Load(); t != nil {
			if err := s.checkTable(db, t); err != nil {
				return fmt.Errorf("database %d: %w", db, err)
			}
			bytes, keys = bytes+t.bytes, keys+t.count
		}
	}
	if bytes != s.bytes || keys != s.keys {
		return fmt.Errorf("the shard counts %d bytes and %d keys, and has %d and %d", s.bytes, s.keys, bytes, keys)
	}
	return nil
}

func (s *Shard) checkTable(db int, t *Table) error {
	sum := Table{tally: tally{bytes: t.ownSize(), due: t.due}}
	for start, seg := range t.segments() {
		if seg.bits < t.shift || start%seg.span() != 0 || seg.gen > t.gen {
			return errors.New("a segment is out of place")
		}
		for i := range seg.span() >> t.shift {
			if t.dir[start>>t.shift+i].Load() != seg {
				return errors.New("the directory splits a segment's range")
			}
		}
		sum.bytes += seg.size()
		before := sum.count
		for e := range seg.entries(0) {
			sum.account(e, +1)
			if err := s.checkEntry(db, t, e); err != nil {
				return fmt.Errorf("key %q: %w", e.Key(), err)
			}
		}
		if sum.count-before != seg.count || seg.count > capacity(len(seg.groups)) {
			return errors.New("a segment's count is wrong")
		}
	}
	if sum.tally != t.tally {
		return fmt.Errorf("the tally is %+v and should be %+v", t.tally, sum.tally)
	}
	return nil
}

func (s *Shard) checkEntry(db int, t *Table, e *Entry) error {
	found, seg, at := s.find(db, s.seed.Hash(e.Key()), e.Key())
	if found != e {
		return errors.New("cannot be found")
	}
	if due := e.Due(); due != Never && (seg.dues == nil || max(seg.dues[at.group()], seg.due, t.due) > due) {
		return errors.New("is due before its bounds")
	}
	if inner, ok := e.Value().(Expiring); ok && (inner.Due() != Never) != (e.load()&ticking != 0) {
		return errors.New("is wrong about the deadlines in its value")
	}
	if !e.IsInline() && (e.Draft() || e.box().size != e.box().measure()) {
		return errors.New("was edited and not settled")
	}
	return nil
}
