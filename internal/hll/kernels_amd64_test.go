//go:build !purego

package hll

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"
)

func TestVectorKernelsMatchPortable(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, limit := range []int{1, 2, 7, 33, 64} {
		var a, b [registers]byte
		for i := range a {
			a[i], b[i] = byte(r.IntN(limit)), byte(r.IntN(limit))
		}
		var wantBody, body [denseBody]byte
		packPortable(&wantBody, &a)
		pack(&body, &a)
		require.Equal(t, wantBody, body)

		var wantTally, tallied histogram
		tallyPortable(&wantTally, &a)
		tally(&tallied, &a)
		require.Equal(t, wantTally, tallied)

		want, best, avx2 := b, b, b
		mergePortable(&want, &body)
		merge(&best, &body)
		require.Equal(t, want, best)
		if cpu.X86.HasAVX2 {
			mergeAVX2(&avx2, &body)
			require.Equal(t, want, avx2)
		}
	}
}
