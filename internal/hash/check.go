package hash

import (
	"errors"
	"fmt"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/packed"
)

// Check reports the first broken invariant.
func (h *Hash) Check() error {
	switch {
	case h == nil:
		return nil
	case h.large == nil:
		return h.checkPacked()
	case h.timed || h.small.Len() > 0:
		return errors.New("hash: both packed and a table")
	}
	if err := h.large.values.Check(); err != nil || h.large.deadlines == nil {
		return err
	}
	return h.large.checkSchedule()
}

func (h *Hash) checkPacked() error {
	if err := h.small.Check(); err != nil {
		return err
	}
	if h.small.Len()%h.stride() != 0 {
		return errors.New("hash: the last field is incomplete")
	}
	seen := make(map[string]bool, h.Len())
	var previous uint64
	for at := packed.Pos(0); at < h.small.End(); at = h.small.Skip(at, h.stride()) {
		field, _ := h.small.Next(at)
		if seen[field] {
			return fmt.Errorf("hash: field %q is there twice", field)
		}
		if seen[field] = true; h.timed {
			_, _, deadline, _ := h.timedAt(at)
			rank := uint64(deadline - 1) // puts no deadline last
			if rank < previous {
				return fmt.Errorf("hash: field %q is out of order", field)
			}
			previous = rank
		}
	}
	return nil
}

func (l *large) checkSchedule() error {
	s := l.deadlines
	if err := errors.Join(s.byField.Check(), s.byTime.Check()); err != nil {
		return err
	}
	bytes := s.byTime.Bytes()
	for t, field := range s.byTime.Ascend(firstTimer) {
		if stored, _ := s.byField.Get(*field); decodeTimer(stored) != t || !l.values.Has(*field) {
			return fmt.Errorf("hash: the timer of field %q is stale", *field)
		}
		bytes += heap.Size(len(*field))
	}
	first, field := s.byTime.Min()
	if field == nil || first.deadline != s.next || s.byField.Len() != s.byTime.Len() || bytes != s.owner.Bytes {
		return errors.New("hash: the schedule's totals are wrong")
	}
	return nil
}
