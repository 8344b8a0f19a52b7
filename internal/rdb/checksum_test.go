package rdb

import (
	"hash/crc64"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChecksumIsTheStandardLibrarysWithoutItsInversions(t *testing.T) {
	require.Equal(t, uint64(0xe9c6d914c4b8d9ca), checksum(0, []byte("123456789")))

	source, table, data := rand.NewChaCha8([32]byte{}), crc64.MakeTable(jones), make([]byte, 3<<20)
	_, _ = source.Read(data)
	for n := range 400 {
		sum, p := source.Uint64(), data[n%16:][:n]
		if n == 0 {
			p = data[1:]
		}
		want := ^crc64.Update(^sum, table, p)
		require.Equal(t, want, checksum(sum, p))
		require.Equal(t, want, checksumPortable(sum, p))
	}
}
