package keyspace

import (
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

// MaxInline is the most that a key and a string may total in an inline entry.
// A new name copies an inline entry, and so may an edit, which stays cheap at this size.
const MaxInline = 2000

// The owner of an inline entry is the generation that made it, above one bit that says that its value is lent.
//
// A reader gets a view of the value, not a copy, and may keep it for ever. Until the
// first does, nobody can tell whether a write made a new entry or edited this one, so
// it is edited: a counter, a small bitmap or a key that is only written makes no garbage.
//
// A reader with no lock sets the bit and then checks that no writer has come by. A
// writer takes the lock and then tests the bit. All four are atomic, so one sees the other.
const (
	lent = 1
	// nobody owns the entries of a generation that is too high for the word.
	nobody = math.MaxUint32
)

func (s *Shard) owner() uint32 { return uint32(min(s.gen<<1, nobody)) }

// NewInline returns an entry with a copy of key, and its value of so many zeros, to be
// filled in before the shard is unlocked. They total at most MaxInline bytes. The form
// is the caller's to define, below 4. A deadline of 0 is none.
//
// Lending a value costs a reader a fence, so one that is not likely to be edited starts out lent.
func (s *Shard) NewInline(key string, length int, form uint8, deadline int64, willEdit bool) (*Entry, []byte) {
	sh := (shape(form)<<formShift | shape(len(key))<<keyShift | shape(length)<<valueShift).with(timed, deadline != 0)
	size := int(heap.Size(sh.valueOffset() + length))
	// Words keep the head and the deadline aligned, and hold no pointers.
	start := unsafe.Pointer(unsafe.SliceData(make([]uint64, size/8)))
	// The entries after next will most likely be just past this one. Fetching that
	// memory now keeps their writers from waiting for it with the shard locked.
	relaxed.PrefetchToWrite(uintptr(start) + uintptr(2*size+64))
	e := (*Entry)(start)
	if e.shape, e.owner = uint32(sh), s.owner(); !willEdit {
		e.owner |= lent
	}
	if deadline != 0 {
		*e.deadline() = uint64(deadline)
	}
	text := e.bytes(sh)
	copy(text[sh.keyOffset():], key)
	return e, text[sh.valueOffset():]
}

// bytes is all of an inline entry that has the shape s.
func (e *Entry) bytes(s shape) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(e)), s.valueOffset()+s.valueLen())
}

// text views bytes of an inline entry. An empty view could point past the end of the allocation, so there is none.
func (e *Entry) text(offset, length int) string {
	if length == 0 {
		return ""
	}
	return unsafe.String((*byte)(unsafe.Add(unsafe.Pointer(e), offset)), length)
}

// Borrow returns the value of an inline entry, which is valid until the next write.
func (e *Entry) Borrow() string {
	s := e.load()
	return e.text(s.valueOffset(), s.valueLen())
}

// Lend returns the value of an inline entry, which then stays valid for ever.
func (e *Entry) Lend() string {
	e.lend()
	return e.Borrow()
}

func (e *Entry) lend() {
	if !e.Lent() {
		atomic.OrUint32(&e.owner, lent)
	}
}

// Glimpse is IsInline, Lend and Deadline for a caller with no lock, who must afterwards check that there has been no writer.
func (e *Entry) Glimpse() (value string, deadline int64, inline bool) {
	s := e.load()
	if s&boxed != 0 {
		return "", 0, false
	}
	if e.lend(); s&timed != 0 {
		deadline = int64(atomic.LoadUint64(e.deadline()))
	}
	return e.text(s.valueOffset(), s.valueLen()), deadline, true
}

// Lent reports whether the value of an inline entry can no longer change.
func (e *Entry) Lent() bool { return atomic.LoadUint32(&e.owner)&lent != 0 }

// Form returns the form of an inline entry.
func (e *Entry) Form() uint8 { return uint8(e.load() >> formShift & 3) }

// Reopen gives the entry at p the length, form and deadline that NewInline would, if it can be
// edited and has just the room for that. It returns the value, in which any new bytes are not zeros.
func (s *Shard) Reopen(p *Place, length int, form uint8, deadline int64) (value []byte, ok bool) {
	e := p.Entry
	old := e.load()
	if old&boxed != 0 || e.Lent() || atomic.LoadUint32(&e.owner) != s.owner() || (old&timed != 0) != (deadline != 0) {
		return nil, false
	}
	start := old.valueOffset()
	if length != old.valueLen() && heap.Size(start+length) != heap.Size(start+old.valueLen()) {
		return nil, false
	}
	next := old&(1<<valueShift-1)&^(3<<formShift) | shape(form)<<formShift | shape(length)<<valueShift
	relaxed.Publish32(&e.shape, uint32(next))
	if deadline != 0 {
		s.reschedule(p, deadline)
	}
	return e.bytes(next)[start:], true
}

// Retime changes the deadline of the entry at p, if it has one and is the shard's own.
func (s *Shard) Retime(p *Place, deadline int64) bool {
	e := p.Entry
	owned := s.Owns(e) || e.IsInline() && atomic.LoadUint32(&e.owner)&^lent == s.owner()
	if !owned || deadline == 0 || e.load()&timed == 0 {
		return false
	}
	s.reschedule(p, deadline)
	return true
}

// reschedule needs no copy of the segment: the generation that made the entry put it there.
func (s *Shard) reschedule(p *Place, deadline int64) {
	old := p.Entry.Deadline()
	relaxed.Publish64(p.Entry.deadline(), uint64(deadline))
	if deadline < old {
		s.schedule(s.tables[p.DB].Load(), p.segment, p.spot.group(), min(deadline, Never-1))
	}
}
