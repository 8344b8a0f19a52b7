package hash

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/ember/ember/internal/hashtable"
	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/ordered"
)

// A schedule holds the deadlines of a large hash. It is never empty.
type schedule struct {
	byField *hashtable.Table // of encoded timers
	byTime  ordered.Map[timer, string]
	owner   ordered.Owner // of byTime; its bytes include the fields there
	next    int64         // the least deadline
	serial  uint64        // of the last timer
}

// A timer is a deadline, and a number that orders those with the same one by
// arrival. So a search compares no fields, and a new timer usually goes last.
type timer struct {
	deadline int64
	serial   uint64
}

var firstTimer = timer{deadline: math.MinInt64}

// Less reports whether t comes before u.
func (t timer) Less(u timer) bool { return t.lead(u) != 0 }

// lead is Less as 1 or 0, with no branch.
func (t timer) lead(u timer) int {
	const sign = 1 << 63
	_, borrow := bits.Sub64(t.serial, u.serial, 0)
	_, borrow = bits.Sub64(uint64(t.deadline)^sign, uint64(u.deadline)^sign, borrow)
	return int(borrow)
}

// Search returns how many of sorted come before t, and whether the next is t.
func (t timer) Search(sorted []timer) (index int, found bool) {
	for n := len(sorted); n > 0; n /= 2 {
		half := n - n/2
		index += half & -sorted[index+half-1].lead(t)
	}
	return index, index < len(sorted) && sorted[index] == t
}

const timerSize = deadlineSize + 8

func (t timer) encode() (stored [timerSize]byte) {
	binary.LittleEndian.PutUint64(stored[:], uint64(t.deadline))
	binary.LittleEndian.PutUint64(stored[deadlineSize:], t.serial)
	return stored
}

// decodeTimer returns the zero timer for the empty string.
func decodeTimer(stored string) timer {
	if stored == "" {
		return timer{}
	}
	return timer{decode(stored), binary.LittleEndian.Uint64([]byte(stored[deadlineSize:]))}
}

func (s *schedule) size() int64 {
	if s == nil {
		return 0
	}
	return heap.Size(int(unsafe.Sizeof(*s))) + s.byField.Size() + s.owner.Bytes
}

func (s *schedule) clone() *schedule {
	if s == nil {
		return nil
	}
	c := *s
	c.byField = s.byField.Clone()
	c.owner.Gen++
	return &c
}

func (l *large) setDeadline(field string, deadline int64) (old int64) {
	if l.deadlines == nil {
		if deadline == 0 {
			return 0
		}
		// With the same salt, fields that came in the values' order would crowd one segment after another.
		l.deadlines = &schedule{byField: hashtable.New(^l.salt, 0, 0), next: deadline}
	}
	if old = l.deadlines.set(field, deadline); l.deadlines.byTime.Len() == 0 {
		l.deadlines = nil
	}
	return old
}

func (s *schedule) set(field string, deadline int64) (old int64) {
	place := s.byField.Find(field)
	t := decodeTimer(place.Value())
	if old = t.deadline; old == deadline {
		return old
	}
	var kept string
	if old != 0 {
		kept, _ = s.byTime.Delete(&s.owner, t)
	} else {
		kept = strings.Clone(field)
		s.owner.Bytes += heap.Size(len(field))
	}
	if deadline != 0 {
		s.serial++
		t = timer{deadline, s.serial}
		stored := t.encode()
		s.byField.Put(place, field, string(stored[:]))
		s.byTime.Set(&s.owner, t, kept)
	} else {
		s.byField.Remove(place)
		s.owner.Bytes -= heap.Size(len(field))
	}
	if old == s.next || deadline != 0 && deadline < s.next {
		first, _ := s.byTime.Min()
		s.next = first.deadline
	}
	return old
}
