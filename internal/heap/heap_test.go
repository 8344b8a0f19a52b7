package heap

import (
	"slices"
	"strings"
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

func TestCopiesOfAnyLengthAreEqualAndShareFewBuffers(t *testing.T) {
	var texts []string
	for i, n := range []int{0, 1, 0, chunkBytes - 2, 1, 1, 3 * chunkBytes, 5, 0} {
		texts = append(texts, strings.Repeat(string(rune('a'+i)), n))
	}
	copies := make([]string, len(texts))
	allocations := testing.AllocsPerRun(1, func() {
		var c Copier
		for _, s := range texts {
			c.Expect(s)
		}
		for i, s := range texts {
			copies[i] = c.Copy(s)
		}
	})
	require.Equal(t, texts, copies)
	require.EqualValues(t, 4, allocations)
}
