package zset

import (
	"errors"
	"fmt"
	"math"
)

// Check returns an error if an invariant of the set is broken.
func (s *Set) Check() error {
	if s == nil {
		return nil
	}
	if err := s.small.Check(); err != nil {
		return err
	}
	if s.small.Len()%2 != 0 {
		return errors.New("zset: a member has no score")
	}
	if s.tree != nil {
		if err := errors.Join(s.tree.Check(), s.index.Check()); err != nil {
			return err
		}
		if s.small.Len() > 0 || s.tree.Len() != s.index.Len() {
			return errors.New("zset: the parts differ in length")
		}
	}
	var last *Entry
	for member, score := range s.All() {
		if found, ok := s.Score(member); !ok || math.IsNaN(score) || math.Float64bits(found) != math.Float64bits(score) {
			return fmt.Errorf("zset: %q is listed with %v but found with %v", member, score, found)
		}
		entry := Entry{Member: member, Score: score}
		if last != nil && Compare(*last, entry) >= 0 {
			return fmt.Errorf("zset: %q is out of order", member)
		}
		last = &entry
	}
	return nil
}
