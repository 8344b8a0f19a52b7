package keyspace

import (
	"math"
	"strings"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

// Never is later than every deadline.
const Never = math.MaxInt64

// MaxInline is the most that a key and a string may total in an inline entry.
// A new deadline or name copies an inline entry, which stays cheap at this size.
const MaxInline = 2000

// A Kind is one of Redis's data types.
type Kind uint8

// The kinds of value.
const (
	String Kind = iota
	List
	Set
	ZSet
	Hash
	Stream
)

// String returns the name that TYPE gives the kind.
func (k Kind) String() string {
	return [...]string{"string", "list", "set", "zset", "hash", "stream"}[k]
}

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

// An Entry is a key, its value and its deadline. The struct is only the head of
// one of two allocations. An inline entry is a string, with no pointers in it:
//
//	head (8) | deadline (8, if timed) | key | value
//
// A boxed entry is a box, which points to a Value. The key, the deadline and an
// inline value never change: a new entry replaces the old one.
type Entry struct {
	kind     Kind
	flags    flags
	form     uint8
	draft    bool
	keyLen   uint16
	valueLen uint16
}

type flags uint8

const (
	timed flags = 1 << iota
	boxed
	expiring
)

const (
	headSize     = int(unsafe.Sizeof(Entry{}))
	deadlineSize = 8
)

type box struct {
	Entry
	deadline int64 // at the same offset as in an inline entry
	key      string
	value    Value
	gen      uint64 // the generation that may edit value, or 0 for none
	size     int64  // what the table has counted for this entry
}

// NewInline returns an entry with copies of key and value, which total at most
// MaxInline bytes. The form is the caller's to define. A deadline of 0 is none.
func NewInline(key, value string, form uint8, deadline int64) *Entry {
	head := Entry{form: form, keyLen: uint16(len(key)), valueLen: uint16(len(value))}
	if deadline != 0 {
		head.flags = timed
	}
	// Words keep the head and the deadline aligned, and hold no pointers.
	size := head.inlineSize()
	words := make([]int64, (size+7)/8)
	if deadline != 0 {
		words[1] = deadline
	}
	start := unsafe.Pointer(unsafe.SliceData(words))
	// The entries after next will most likely be just past this one. Fetching that
	// memory now keeps their writers from waiting for it with the shard locked.
	relaxed.PrefetchToWrite(uintptr(start) + uintptr(2*size+64))
	text := unsafe.Slice((*byte)(start), size)[head.keyOffset():]
	copy(text[copy(text, key):], value)
	e := (*Entry)(start)
	*e = head
	return e
}

// NewBoxed returns an entry with a copy of key, whose value the shard owns.
func (s *Shard) NewBoxed(key string, value Value, deadline int64) *Entry {
	b := box{Entry: Entry{kind: value.Kind(), flags: boxed}, key: strings.Clone(key), value: value, gen: s.gen}
	if _, ok := value.(Expiring); ok {
		b.flags |= expiring
	}
	return b.with(deadline)
}

// with moves a copy of b to the heap, with the given deadline.
func (b box) with(deadline int64) *Entry {
	b.deadline = deadline
	b.flags &^= timed
	if deadline != 0 {
		b.flags |= timed
	}
	b.size = b.measure()
	return &b.Entry
}

func (b *box) measure() int64 {
	return heap.SizeWithPointers(int(unsafe.Sizeof(*b))) + heap.Size(len(b.key)) + b.value.Size()
}

// box is sound only for a boxed entry, whose head is the first field of a box.
func (e *Entry) box() *box { return (*box)(unsafe.Pointer(e)) }

func (e *Entry) keyOffset() int { return headSize + int(e.flags&timed)*deadlineSize }

func (e *Entry) inlineSize() int { return e.keyOffset() + int(e.keyLen) + int(e.valueLen) }

// text views bytes of an inline entry, which never change. An empty view could
// point past the end of the allocation, so there is none.
func (e *Entry) text(offset, length int) string {
	if length == 0 {
		return ""
	}
	return unsafe.String((*byte)(unsafe.Add(unsafe.Pointer(e), offset)), length)
}

// Kind returns the type of the value.
func (e *Entry) Kind() Kind { return e.kind }

// Key returns the key, which stays valid for ever.
func (e *Entry) Key() string {
	if e.flags&boxed != 0 {
		return e.box().key
	}
	return e.text(e.keyOffset(), int(e.keyLen))
}

// IsInline reports whether the value is a string held in the entry itself.
func (e *Entry) IsInline() bool { return e.flags&boxed == 0 }

// Inline returns the value of an inline entry, which stays valid for ever.
func (e *Entry) Inline() string { return e.text(e.keyOffset()+int(e.keyLen), int(e.valueLen)) }

// Form returns the form given to NewInline.
func (e *Entry) Form() uint8 { return e.form }

// Value returns the value of a boxed entry, or nil for an inline one.
func (e *Entry) Value() Value {
	if e.IsInline() {
		return nil
	}
	return e.box().value
}

// Deadline returns when the key expires, in Unix milliseconds, or 0 for never.
func (e *Entry) Deadline() int64 {
	if e.flags&timed == 0 {
		return 0
	}
	// Both layouts have the deadline right after the head.
	return *(*int64)(unsafe.Add(unsafe.Pointer(e), headSize))
}

// Mortal reports whether Due could be anything but Never.
func (e *Entry) Mortal() bool { return e.flags&(timed|expiring) != 0 }

// Due returns when the key or a part of its value next expires, or Never.
func (e *Entry) Due() int64 {
	if !e.Mortal() {
		return Never
	}
	return e.due()
}

func (e *Entry) due() int64 {
	due := int64(Never)
	if e.flags&timed != 0 {
		due = min(e.Deadline(), Never-1) // every deadline gets scheduled, even the last
	}
	if e.flags&expiring != 0 {
		due = min(due, e.box().value.(Expiring).Due())
	}
	return due
}

// Size returns the heap bytes of the entry and its value.
func (e *Entry) Size() int64 {
	if e.IsInline() {
		return heap.Size(e.inlineSize())
	}
	return e.box().size
}

// Rebox returns a boxed entry with the value of e, which is boxed too, under another key or deadline.
func (e *Entry) Rebox(key string, deadline int64) *Entry {
	b := *e.box()
	if key != b.key {
		b.key = strings.Clone(key)
	}
	return b.with(deadline)
}

// Shared returns an entry like e whose value nobody may edit, so that two keys can hold it.
func (e *Entry) Shared() *Entry {
	if e.IsInline() {
		return e
	}
	b := *e.box()
	b.gen, b.draft = 0, false
	return &b.Entry
}

// Draft reports the mark left by SetDraft.
func (e *Entry) Draft() bool { return e.draft }

// SetDraft marks an entry that the shard owns as made by the open transaction, or clears the mark.
func (e *Entry) SetDraft(draft bool) { e.draft = draft }
