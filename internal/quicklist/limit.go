package quicklist

import (
	"math"
	"math/bits"
	"strconv"
)

// A Limit bounds a node, and means what Redis's list-max-listpack-size does: a
// positive one counts elements, and -1 to -5 stand for 4, 8, 16, 32 and 64 KB.
type Limit int

// DefaultLimit is Redis's default, 8 KB.
const DefaultLimit Limit = -2

const (
	listpackFrame  = 7    // a listpack's header and end mark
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
	return weight <= l.bytes()-listpackFrame && count <= l.count()
}

// holdsTwice is holds for half of the limit, which is where a shrinking list is
// packed again. A count then leaves the weight unbounded.
func (l Limit) holdsTwice(weight, count int) bool {
	if l >= 0 {
		return count <= l.count()/2
	}
	return weight <= l.bytes()/2-listpackFrame
}

// weigh returns the bytes that s takes in a Redis listpack.
func weigh(s string) int {
	n := len(s)
	switch {
	case n < 64:
		if n > 0 && s[0] <= '9' && n <= len("-9223372036854775808") {
			return weighShort(s)
		}
		return n + 2
	case n < 4096:
		n += 2
	default:
		n += 5
	}
	// An entry ends in its own size, at seven bits to a byte.
	return n + (bits.Len(uint(n))+6)/7
}

// weighShort weighs a string that a listpack may store as an integer.
func weighShort(s string) int {
	v, ok := canonicalInt(s)
	if !ok {
		return len(s) + 2
	}
	switch width := bits.Len64(uint64(v ^ v>>63)) + 1; {
	case 0 <= v && v <= 127:
		return 2
	case width <= 13:
		return 3
	case width <= 32:
		return 2 + (width+7)/8
	}
	return 10
}

// canonicalInt parses s if it is an int64 written in the one shortest way.
func canonicalInt(s string) (int64, bool) {
	digits := s
	if s[0] == '-' {
		digits = s[1:]
	}
	if digits == "" || digits[0] == '0' {
		return 0, s == "0"
	}
	for i := range len(digits) {
		if digits[i]-'0' > 9 {
			return 0, false // sooner than strconv, whose errors allocate
		}
	}
	v, err := strconv.ParseInt(s, 10, 64)
	return v, err == nil
}
