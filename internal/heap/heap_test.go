package heap

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Growing an empty slice reveals the allocator's rounding as spare capacity.
func TestSizeMatchesTheAllocator(t *testing.T) {
	for n := 33; n < 3*maxSmall; n += 1 + n/200 {
		require.EqualValues(t, cap(slices.Grow([]byte(nil), n)), Size(n), "%d bytes", n)

		words := n/wordSize + 1
		usable := int64(cap(slices.Grow([]*byte(nil), words))) * wordSize
		require.Contains(t, []int64{usable, usable + headerSize}, SizeWithPointers(words*wordSize), "%d words", words)
	}
}
