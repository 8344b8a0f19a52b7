package backlog

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func rest(c Cursor) (all []byte) {
	for p := c.Next(); len(p) > 0; p = c.Next() {
		all = append(all, p...)
	}
	return all
}

func TestAgreesWithOneSlice(t *testing.T) {
	const keep = 3*blockSize + 5
	source := rand.NewChaCha8([32]byte{})
	r, l := rand.New(source), New()
	oldest, _ := l.At(0)
	var model []byte
	for range 100 {
		p := make([]byte, []int{0, 1, 1000, blockSize, 2*blockSize + 1}[r.IntN(5)])
		_, _ = source.Read(p)
		l.Write(p, keep)
		model = append(model, p...)

		require.EqualValues(t, len(model), l.End())
		require.GreaterOrEqual(t, l.End()-l.Start(), min(keep, l.End()))
		require.Less(t, l.End()-l.Start(), int64(keep+blockSize))
		for _, offset := range []int64{l.Start(), l.End(), l.Start() + r.Int64N(l.End()-l.Start()+1)} {
			c, ok := l.At(offset)
			require.True(t, ok)
			require.True(t, bytes.Equal(model[offset:], rest(c)))
		}
		for _, offset := range []int64{l.Start() - 1, l.End() + 1} {
			_, ok := l.At(offset)
			require.False(t, ok)
		}
	}
	require.True(t, bytes.Equal(model, rest(oldest)), "a cursor keeps what the backlog has dropped")
}
