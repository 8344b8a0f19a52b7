package hash

import (
	"encoding/binary"
	"iter"
	"unsafe"

	"github.com/ember/ember/internal/packed"
)

// NextDeadline returns the earliest deadline of any field, or 0 if there is none.
func (h *Hash) NextDeadline() int64 {
	switch {
	case h == nil:
	case h.timed && h.small.Len() > 0:
		_, _, deadline, _ := h.timedAt(0)
		return deadline
	case h.large != nil && h.large.deadlines != nil:
		return h.large.deadlines.next
	}
	return 0
}

// LastDeadline returns the deadline after which no field is left, or 0 if some field has none.
func (h *Hash) LastDeadline() int64 {
	switch {
	case h.NextDeadline() == 0:
		return 0
	case h.large == nil:
		stored, _ := h.small.Prev(h.small.End())
		return decode(stored)
	case h.large.deadlines.byTime.Len() < h.Len():
		return 0
	}
	last, _ := h.large.deadlines.byTime.Max()
	return last.deadline
}

// Deadline returns the deadline of field, which is 0 if it has none or is absent.
func (h *Hash) Deadline(field string) int64 {
	if h.NextDeadline() == 0 {
		return 0
	}
	deadline, _ := h.lookUpDeadline(field)
	return deadline
}

// Lifetime is Deadline that also reports whether field is there.
func (h *Hash) Lifetime(field string) (deadline int64, found bool) {
	if h != nil && (h.timed || h.large != nil && h.large.deadlines != nil) {
		if deadline, found = h.lookUpDeadline(field); found || h.timed {
			return deadline, found
		}
	}
	_, found = h.Get(field)
	return 0, found
}

// lookUpDeadline searches a timed listpack, or a schedule.
func (h *Hash) lookUpDeadline(field string) (deadline int64, found bool) {
	var stored string
	if h.large != nil {
		stored, found = h.large.deadlines.byField.Get(field) // a timer starts with its deadline
	} else if _, at, ok := h.findPacked(field); ok {
		_, stored, _ = h.small.NextPair(at)
		found = true
	}
	return decode(stored), found
}

// Deadlines yields the fields that have a deadline, soonest first.
func (h *Hash) Deadlines() iter.Seq2[string, int64] {
	return func(yield func(field string, deadline int64) bool) {
		switch {
		case h.NextDeadline() == 0:
		case h.large != nil:
			for t, field := range h.large.deadlines.byTime.Ascend(firstTimer) {
				if !yield(*field, t.deadline) {
					return
				}
			}
		default:
			for at, end := packed.Pos(0), h.small.End(); at < end; {
				field, _, deadline, next := h.timedAt(at)
				if at = next; deadline == 0 || !yield(field, deadline) {
					return
				}
			}
		}
	}
}

// AllowDeadlines takes a hash from the first form to the second, and reports
// whether it had to. Redis does so as soon as a command asks to set a deadline.
func (h *Hash) AllowDeadlines(p Packing) (changed bool) {
	if h.timed || h.large != nil {
		return false
	}
	const perField = 1 + deadlineSize
	if int64(h.small.Bytes())+int64(h.Len())*perField > packed.MaxBytes {
		h.unpack(h.Len(), 0, p.Salt)
		return true
	}
	var timed packed.List
	timed.Reserve(0, h.small.Bytes()+h.Len()+perField)
	for field, value := range h.All() {
		timed.Append(field, value, "")
	}
	*h = Hash{small: timed, timed: true}
	return true
}

// SetDeadline gives a field that is there a deadline, or with 0 none, and returns the one that it had.
func (h *Hash) SetDeadline(field string, deadline int64, p Packing) (old int64) {
	if deadline == 0 && h.NextDeadline() == 0 {
		return 0
	}
	h.AllowDeadlines(p)
	if h.large == nil && h.small.Bytes() > packed.MaxBytes-deadlineSize {
		h.unpack(h.Len(), 0, p.Salt)
	}
	if h.large != nil {
		return h.large.setDeadline(field, deadline)
	}

	at, _, _ := h.findPacked(field)
	_, value, old, _ := h.timedAt(at)
	if old == 0 && deadline == 0 {
		return 0
	}
	saved := append(make([]byte, 0, 64), value...)
	h.small.Delete(at, 3)
	value = unsafe.String(unsafe.SliceData(saved), len(saved)) // saved is not written again
	if deadline == 0 {
		h.small.Append(field, value, "")
	} else {
		stored := encode(deadline)
		h.small.Insert(h.placeFor(deadline), field, value, string(stored[:]))
	}
	return old
}

// placeFor returns the place before the first field that is not due before deadline.
func (h *Hash) placeFor(deadline int64) packed.Pos {
	at, end := packed.Pos(0), h.small.End()
	for at < end {
		_, _, other, next := h.timedAt(at)
		if other == 0 || other >= deadline {
			break
		}
		at = next
	}
	return at
}

func (h *Hash) timedAt(at packed.Pos) (field, value string, deadline int64, next packed.Pos) {
	field, value, at = h.small.NextPair(at)
	stored, next := h.small.Next(at)
	return field, value, decode(stored), next
}

// A deadline is stored as little-endian bytes, and none as the empty string.
const deadlineSize = 8

func encode(deadline int64) (stored [deadlineSize]byte) {
	binary.LittleEndian.PutUint64(stored[:], uint64(deadline))
	return stored
}

func decode(stored string) int64 {
	if stored == "" {
		return 0
	}
	return int64(binary.LittleEndian.Uint64([]byte(stored[:deadlineSize])))
}
