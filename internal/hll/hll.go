// Package hll reads and writes Redis's HyperLogLog strings, byte for byte.
//
// A sketch has 16,384 registers. An element's hash picks one by its low 14 bits
// and offers it one more than the number of trailing zeros of the rest; the
// register keeps the highest offer. The string is a header and a body:
//
//	0      4          5         8                              16
//	"HYLL" │ encoding │ 0, 0, 0 │ cached count, little-endian │ body
//
// The top bit of the cached count marks it as stale. A dense body (encoding 0)
// packs the registers in six bits each, lowest bits first: 12,288 bytes. A
// sparse body (encoding 1) lists them as runs, with each field stored minus one:
//
//	00xxxxxx           1 to 64 zeros
//	01xxxxxx xxxxxxxx  1 to 16,384 zeros
//	1vvvvvxx           the value 1 to 32, 1 to 4 times
//
// The same registers can be written as runs in many ways. Which one Redis has
// depends on the order of the updates, and GET shows it, so a sparse body is
// edited by Redis's rule and never encoded afresh.
//
// Any string can be stored under a key, so nothing here trusts its input. As in
// Redis, damage is reported by the operation that runs into it.
package hll

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/heap"
)

const (
	indexBits = 14
	registers = 1 << indexBits
	maxRank   = 64 - indexBits + 1

	magic      = "HYLL"
	encodingAt = 4
	dense      = 0
	sparse     = 1
	cacheAt    = 8
	staleAt    = HeaderLen - 1
	staleBit   = 0x80
	denseBody  = registers * 6 / 8

	emptySketch = magic + "\x01\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x80" + "\x7f\xff"

	// HeaderLen is the length of the header.
	HeaderLen = 16
)

var (
	// ErrNotSketch is the error for a string without a sketch's header and length.
	ErrNotSketch = errs.Case(errs.WrongType, "the string is not a HyperLogLog", "WRONGTYPE Key is not a valid HyperLogLog string value.")
	// ErrDamaged is the error for runs that do not add up to the registers.
	ErrDamaged = errs.Case(errs.WrongType, "the string is a damaged HyperLogLog", "INVALIDOBJ Corrupted HLL object detected")
)

// CheckHeader returns ErrNotSketch unless a string of the given length that
// starts with prefix passes for a sketch.
func CheckHeader(prefix string, length int) error {
	if len(prefix) < HeaderLen || prefix[:len(magic)] != magic || prefix[encodingAt] > sparse ||
		prefix[encodingAt] == dense && length != HeaderLen+denseBody {
		return ErrNotSketch
	}
	return nil
}

// Stale reports whether the sketch s, whose header is valid, has changed since its count was cached.
func Stale(s string) bool { return s[staleAt]&staleBit != 0 }

// Count estimates how many distinct elements the sketch s has seen, unless it has that cached.
func Count(s string) (int64, error) {
	if err := CheckHeader(s, len(s)); err != nil {
		return 0, err
	}
	if !Stale(s) {
		return int64(binary.LittleEndian.Uint64(asBytes(s[cacheAt:]))), nil
	}
	if s[encodingAt] == dense {
		return countDense(s), nil
	}
	var h histogram
	if err := h.addRuns(asBytes(s[HeaderLen:])); err != nil {
		return 0, err
	}
	return h.estimate(), nil
}

// countDense is a function of its own so that only it needs 16 KB of stack.
//
//go:noinline
func countDense(s string) int64 {
	var u Union
	u.addDense(s)
	return u.Count()
}

// A Sketch is a HyperLogLog string that can be edited in place. It allows many
// readers or one writer.
type Sketch struct {
	data []byte
}

// New returns a sketch of nothing.
func New() *Sketch { return &Sketch{data: clone(emptySketch)} }

// Parse returns a sketch that holds a copy of s, or ErrNotSketch.
func Parse(s string) (*Sketch, error) {
	if err := CheckHeader(s, len(s)); err != nil {
		return nil, err
	}
	return &Sketch{data: clone(s)}, nil
}

// View returns the string, which is valid until the next write.
func (s *Sketch) View() string { return unsafe.String(unsafe.SliceData(s.data), len(s.data)) }

// Len returns the length of the string in bytes.
func (s *Sketch) Len() int { return len(s.data) }

// Size returns the heap bytes that the sketch takes.
func (s *Sketch) Size() int64 { return heap.Size(int(unsafe.Sizeof(*s))) + heap.Size(cap(s.data)) }

// Clone returns an independent copy.
func (s *Sketch) Clone() *Sketch { return &Sketch{data: bytes.Clone(s.data)} }

// Check reports whether the sketch is whole. One that was parsed may not be.
func (s *Sketch) Check() error {
	if err := CheckHeader(s.View(), s.Len()); err != nil || s.data[encodingAt] == dense {
		return err
	}
	return eachValue(s.data[HeaderLen:], func(int, run) {})
}

// Cache returns the cached count, which is negative if it is stale.
func (s *Sketch) Cache() int64 { return int64(binary.LittleEndian.Uint64(s.data[cacheAt:])) }

// SetCache stores n as the count.
func (s *Sketch) SetCache(n int64) { binary.LittleEndian.PutUint64(s.data[cacheAt:], uint64(n)) }

// Add takes in an element and reports whether that changed the sketch. A sparse
// sketch turns dense rather than grow beyond sparseMax bytes. If undo is not
// nil, it learns how to take the change back. An error changes nothing.
func (s *Sketch) Add(element string, sparseMax int, undo *Undo) (changed bool, err error) {
	hash := murmur64A(element)
	index := int(hash % registers)
	rank := byte(bits.TrailingZeros64(hash>>indexBits|1<<(maxRank-1))) + 1
	if s.data[encodingAt] == dense {
		changed = s.raiseDense(index, rank, undo)
	} else if changed, err = s.raiseSparse(new(cursor), index, rank, sparseMax, undo); err != nil {
		return false, err
	}
	if changed {
		s.data[staleAt] |= staleBit
	}
	return changed, nil
}

// raiseDense raises a register of a dense sketch to rank, if it is lower.
func (s *Sketch) raiseDense(index int, rank byte, undo *Undo) bool {
	// The two bytes that end with the register's last: they never overrun.
	end := HeaderLen + (index*6+5)/8 + 1
	pair, shift := s.data[end-2:end], HeaderLen*8+index*6-(end-2)*8
	word := binary.LittleEndian.Uint16(pair)
	if byte(word>>shift)&63 >= rank {
		return false
	}
	undo.savePair(s, end-2)
	binary.LittleEndian.PutUint16(pair, word&^(63<<shift)|uint16(rank)<<shift)
	return true
}

// An Undo holds what some calls of Add on one sketch have overwritten. The zero
// Undo holds nothing.
type Undo struct {
	whole []byte // the sketch as it was, if it was sparse
	pairs []pair
}

// A pair is two bytes of a dense sketch, and their offset.
type pair struct {
	at  uint16
	was [2]byte
}

func (u *Undo) saveWhole(s *Sketch) {
	if u != nil && u.whole == nil {
		u.whole = bytes.Clone(s.data)
	}
}

func (u *Undo) savePair(s *Sketch, at int) {
	if u == nil || u.whole != nil {
		return
	}
	if len(u.pairs) == 0 {
		u.pairs = append(make([]pair, 0, 2), pair{staleAt, [2]byte(s.data[staleAt:])})
	}
	u.pairs = append(u.pairs, pair{uint16(at), [2]byte(s.data[at:])})
}

// Revert takes back the changes that undo has seen, which uses it up.
func (s *Sketch) Revert(undo *Undo) {
	if undo.whole != nil {
		s.data = undo.whole
	}
	for i := len(undo.pairs) - 1; i >= 0; i-- {
		copy(s.data[undo.pairs[i].at:], undo.pairs[i].was[:])
	}
	*undo = Undo{}
}

// clone copies s into a slice whose capacity is all of its allocation.
func clone(s string) []byte { return bytes.Clone(asBytes(s)) }

// asBytes views s as bytes, which the caller only reads.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
