package quicklist

import (
	"math"

	"github.com/ember/ember/internal/packed"
)

// A Limit bounds a node, and means what Redis's list-max-listpack-size does: a
// positive one counts elements, and -1 to -5 stand for 4, 8, 16, 32 and 64 KB.
type Limit int64

// DefaultLimit is Redis's default, 8 KB.
const DefaultLimit Limit = -2

// StayPacked lets a small list take back whatever it has held. It is outside the 32 bits of Redis's setting.
const StayPacked Limit = math.MinInt64

const (
	entryAllowance = 8    // what Redis assumes that an entry's framing will take
	countedBytes   = 8192 // bounds a node whose Limit is a count
)

// bytes returns the most that a node may weigh. A longer element gets a node of its own.
func (l Limit) bytes() int {
	if l >= 0 {
		return countedBytes
	}
	return 2048 << -max(l, -5)
}

// count returns the most elements that a node may have.
func (l Limit) count() int {
	if l < 0 {
		return math.MaxInt
	}
	return max(int(l), 1)
}

// holds reports whether count entries of the given total weight may share a node.
func (l Limit) holds(weight, count int) bool {
	return weight <= l.bytes()-packed.FrameWeight && count <= l.count()
}

// holdsTwice is holds for half of the limit, which is where a shrinking list is
// packed again. A count then leaves the weight unbounded.
func (l Limit) holdsTwice(weight, count int) bool {
	if l >= 0 {
		return count <= l.count()/2
	}
	return weight <= l.bytes()/2-packed.FrameWeight
}
