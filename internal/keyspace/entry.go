package keyspace

import (
	"encoding/binary"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/ember/ember/internal/heap"
)

// Never is later than every deadline.
const Never = math.MaxInt64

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

// An Entry is a key, its value and its deadline. The struct is only the head of
// one of two allocations. An inline entry is a string, with no pointers in it:
//
//	head (8) | deadline (8, if timed) | key | value
//
// A boxed entry is a box, which points to a Value. The key never changes. Both
// words of the head, and the deadline, are loaded atomically, as readers may hold no lock.
type Entry struct {
	shape uint32
	owner uint32 // of an inline entry: see inline.go
}

// A shape is what an entry is made of.
//
//	31         21 20        10 9    8 7    5 4     0
//	+------------+------------+------+------+-------+
//	| len(value) |  len(key)  | form | kind | flags |
//	+------------+------------+------+------+-------+
type shape uint32

const (
	boxed    shape = 1 << iota
	expiring       // the value is of a type that can have deadlines inside it
	ticking        // and it has some
	timed          // as a number, this is the size of a deadline
	draft

	kindShift, formShift, keyShift, valueShift = 5, 8, 10, 21

	headSize = int(unsafe.Sizeof(Entry{}))
)

func (s shape) keyOffset() int   { return headSize + int(s&timed) }
func (s shape) keyLen() int      { return int(s >> keyShift & (1<<(valueShift-keyShift) - 1)) }
func (s shape) valueLen() int    { return int(s >> valueShift) }
func (s shape) valueOffset() int { return s.keyOffset() + s.keyLen() }

// with returns s with a flag set or cleared.
func (s shape) with(flag shape, on bool) shape {
	if on {
		return s | flag
	}
	return s &^ flag
}

func (e *Entry) load() shape { return shape(atomic.LoadUint32(&e.shape)) }

// Kind returns the type of the value.
func (e *Entry) Kind() Kind { return Kind(e.load() >> kindShift & 7) }

// IsInline reports whether the value is a string held in the entry itself.
func (e *Entry) IsInline() bool { return e.load()&boxed == 0 }

// Key returns the key, which stays valid for ever.
func (e *Entry) Key() string {
	s := e.load()
	if s&boxed != 0 {
		return e.box().key
	}
	return e.text(s.keyOffset(), s.keyLen())
}

// keyOfLen and startsWith are e.Key() == key with no call, around which a lookup would have to save its registers.
func (e *Entry) keyOfLen(n int) (text unsafe.Pointer, ok bool) {
	s := e.load()
	if s&boxed != 0 {
		return unsafe.Pointer(unsafe.StringData(e.box().key)), len(e.box().key) == n
	}
	if s.keyLen() != n || n == 0 { // an empty key could lie past the end of the allocation
		return nil, s.keyLen() == n
	}
	return unsafe.Add(unsafe.Pointer(e), s.keyOffset()), true
}

func startsWith(text unsafe.Pointer, key string) bool {
	n := len(key)
	for ; n >= 8; n -= 8 {
		if binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, n-8))[:]) != binary.LittleEndian.Uint64([]byte(key[n-8:])) {
			return false
		}
	}
	for n > 0 && *(*byte)(unsafe.Add(text, n-1)) == key[n-1] {
		n--
	}
	return n == 0
}

// deadline is sound only for an entry that is timed or boxed. Both have it right after the head.
func (e *Entry) deadline() *uint64 { return (*uint64)(unsafe.Add(unsafe.Pointer(e), headSize)) }

// Deadline returns when the key expires, in Unix milliseconds, or 0 for never.
func (e *Entry) Deadline() int64 {
	if e.load()&timed == 0 {
		return 0
	}
	return int64(atomic.LoadUint64(e.deadline()))
}

// Mortal reports whether Due is anything but Never.
func (e *Entry) Mortal() bool { return e.load()&(timed|ticking) != 0 }

// Due returns when the key or a part of its value next expires, or Never.
func (e *Entry) Due() int64 {
	if !e.Mortal() {
		return Never
	}
	return e.due()
}

func (e *Entry) due() int64 {
	due, s := int64(Never), e.load()
	if s&timed != 0 {
		due = min(e.Deadline(), Never-1) // every deadline gets scheduled, even the last
	}
	if s&ticking != 0 {
		due = min(due, e.box().value.(Expiring).Due())
	}
	return due
}

// Size returns the heap bytes of the entry and its value.
func (e *Entry) Size() int64 {
	s := e.load()
	if s&boxed != 0 {
		return e.box().size
	}
	return heap.Size(s.valueOffset() + s.valueLen())
}
