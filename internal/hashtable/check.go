package hashtable

import (
	"errors"
	"fmt"
)

// Check returns an error if an invariant of the table does not hold.
func (t *Table) Check() error {
	if len(t.dir) != 1<<t.depth {
		return fmt.Errorf("hashtable: directory of %d at depth %d", len(t.dir), t.depth)
	}
	for i, s := range t.dir {
		if s.depth > t.depth || s != t.dir[i&^(t.span(s.depth)-1)] {
			return fmt.Errorf("hashtable: directory element %d is outside its segment's run", i)
		}
	}
	totals := Table{depth: t.depth}
	for s := range t.segments(0, len(t.dir)) {
		if err := t.checkSegment(s); err != nil {
			return fmt.Errorf("hashtable: %w", err)
		}
		totals.count(s, 1)
	}
	if totals.n != t.n || totals.bytes != t.bytes || totals.deepest != t.deepest || totals.widest > t.widest {
		return errors.New("hashtable: the totals are not those of the segments")
	}
	if t.deepest == 0 {
		return errors.New("hashtable: the directory is deeper than every segment")
	}
	return nil
}

func (t *Table) checkSegment(s *segment) error {
	if s.gen > t.gen {
		return errors.New("a segment is of a later generation than its table")
	}
	if int(s.n) > len(s.slots)*3/4 || len(s.slots) > maxSlots || cap(s.arena) > maxArena {
		return errors.New("a segment is over its limits")
	}
	var used, records, live int
	var spilledBytes int64
	for _, slot := range s.slots {
		if slot != 0 {
			used++
		}
	}
	for offset := range s.records {
		key, value := s.at(offset)
		if p := t.Find(key); p.segment != s || !p.found || s.slots[p.slot].offset() != offset {
			return fmt.Errorf("a search for %q does not lead to its record", key)
		}
		if spills(key, value) {
			spilledBytes += pair{key, value}.size()
		}
		records++
		live += recordSize(key, value)
	}
	if used != int(s.n) || records != used || live != s.live() || spilledBytes != s.spilledBytes {
		return errors.New("a segment's counts are not those of its records")
	}
	return nil
}
