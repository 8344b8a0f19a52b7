package packed

import (
	"math/bits"

	"github.com/ember/ember/internal/number"
)

// FrameWeight is the bytes of an empty Redis listpack.
const FrameWeight = 7

// Weight returns the bytes that s would take in a Redis listpack. Redis's limits
// on the nodes of lists and streams are in those bytes, and users can see them at work.
func Weight(s string) int {
	n := len(s)
	switch {
	case n < 64:
		if n > 0 && s[0] <= '9' {
			if v, ok := number.ParseInt(s); ok {
				return IntWeight(v)
			}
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

// IntWeight is Weight for an integer.
func IntWeight(v int64) int {
	switch width := bits.Len64(uint64(v^v>>63)) + 1; {
	case 0 <= v && v <= 127:
		return 2
	case width <= 13:
		return 3
	case width <= 32:
		return 2 + (width+7)/8
	}
	return 10
}
