package keyspace

import (
	"strings"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

// A Value is what a boxed entry holds.
type Value interface {
	Kind() Kind
	// Size returns the heap bytes of the value.
	Size() int64
}

// An Expiring value has deadlines inside it, as a hash has for its fields.
type Expiring interface {
	// Due returns the earliest of them, or Never.
	Due() int64
}

type box struct {
	Entry
	expiry int64 // where an inline entry has its deadline
	key    string
	value  Value
	gen    uint64 // the generation that may edit value, or 0 for none
	size   int64  // what the table has counted for this entry
}

// NewBoxed returns an entry with a copy of key, whose value the shard owns.
func (s *Shard) NewBoxed(key string, value Value, deadline int64) *Entry {
	sh := boxed | shape(value.Kind())<<kindShift
	if inner, ok := value.(Expiring); ok {
		sh = (sh | expiring).with(ticking, inner.Due() != Never)
	}
	b := &box{Entry: Entry{shape: uint32(sh)}, key: strings.Clone(key), value: value, gen: s.gen}
	return b.finish(deadline)
}

// finish gives a new box its deadline and its size.
func (b *box) finish(deadline int64) *Entry {
	b.shape, b.expiry = uint32(shape(b.shape).with(timed, deadline != 0)), deadline
	b.size = b.measure()
	return &b.Entry
}

func (b *box) measure() int64 {
	return heap.SizeWithPointers(int(unsafe.Sizeof(*b))) + heap.Size(len(b.key)) + b.value.Size()
}

// box is sound only for a boxed entry, whose head is the first field of a box.
func (e *Entry) box() *box { return (*box)(unsafe.Pointer(e)) }

// Value returns the value of a boxed entry, or nil for an inline one.
func (e *Entry) Value() Value {
	if e.IsInline() {
		return nil
	}
	return e.box().value
}

// Rebox returns a boxed entry with the value of e, which is boxed too, under another key or deadline.
func (e *Entry) Rebox(key string, deadline int64) *Entry {
	b := *e.box()
	if key != b.key {
		b.key = strings.Clone(key)
	}
	return b.finish(deadline)
}

// Shared returns an entry like e, which is boxed, whose value nobody may edit, so that two keys can hold it.
func (e *Entry) Shared() *Entry {
	b := *e.box()
	b.gen, b.shape = 0, b.shape&^uint32(draft)
	return &b.Entry
}

// Draft reports the mark left by SetDraft.
func (e *Entry) Draft() bool { return e.load()&draft != 0 }

// SetDraft marks a boxed entry that the shard owns as made by the open transaction, or clears the mark.
func (e *Entry) SetDraft(on bool) { e.flag(draft, on) }

func (e *Entry) flag(flag shape, on bool) {
	relaxed.Publish32(&e.shape, uint32(e.load().with(flag, on)))
}

// Owns reports whether the value of a boxed entry may be edited in place.
func (s *Shard) Owns(e *Entry) bool { return !e.IsInline() && e.box().gen == s.gen }

// Edited takes note of the size and the deadlines of a stored entry whose value
// was edited in place, and returns when it is due.
func (s *Shard) Edited(db int, hash uint64, e *Entry) (due int64) {
	b, sh := e.box(), e.load()
	if size := b.measure(); size != b.size {
		s.bytes += size - b.size
		s.own(db).addBytes(sh, size-b.size)
		b.size = size
	}
	if sh&expiring == 0 {
		return Never
	}
	if due = b.value.(Expiring).Due(); due != Never || sh&ticking != 0 {
		e.flag(ticking, due != Never)
	}
	if due != Never {
		t := s.own(db)
		_, _, at := s.find(db, hash, b.key)
		s.schedule(t, s.ownSegment(t, positionOf(hash)), at.group(), due)
	}
	return due
}
