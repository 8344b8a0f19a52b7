//go:build !purego

package bitmap

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"
)

func TestVectorKernelsMatchPortable(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("no AVX2")
	}
	r := rand.New(rand.NewPCG(1, 1))
	unaligned := func(n int) []byte { return noise(r, n+64)[r.IntN(64):][:n] }
	for range 300 {
		data := unaligned(block * (1 + r.IntN(9)))
		require.Equal(t, countPortable(data), countAVX2(data))
		if cpu.X86.HasAVX512VPOPCNTDQ {
			require.Equal(t, countPortable(data), countAVX512(data))
		}

		n, b := r.IntN(1000), byte(r.IntN(2)*0xff)
		data = append(bytes.Repeat([]byte{b}, n), unaligned(r.IntN(300))...)
		require.Equal(t, leadingPortable(data, b), leading(data, b))

		inputs := make([][]byte, 1+r.IntN(5))
		for i := range inputs {
			inputs[i] = unaligned(n)
		}
		for _, op := range []Op{And, Or, Xor, Diff, One} {
			want, got := make([]byte, n), make([]byte, n)
			foldPortable(op, want, inputs, 0)
			fold(op, got, inputs)
			require.Equal(t, want, got, "op %d", op)
		}
	}
	require.EqualValues(t, 8*(2*countStep+5), count(bytes.Repeat([]byte{0xff}, 2*countStep+5)))
}
