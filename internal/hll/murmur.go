package hll

import "encoding/binary"

// murmur64A is Austin Appleby's MurmurHash64A, with Redis's seed.
func murmur64A(s string) uint64 {
	const (
		seed  = 0xadc83b19
		prime = 0xc6a4a7935bd1e995
		shift = 47
	)
	data := asBytes(s)
	h := seed ^ uint64(len(data))*prime
	for ; len(data) >= 8; data = data[8:] {
		k := binary.LittleEndian.Uint64(data) * prime
		h = (h ^ (k^k>>shift)*prime) * prime
	}
	if len(data) > 0 {
		for i, b := range data {
			h ^= uint64(b) << (8 * i)
		}
		h *= prime
	}
	h = (h ^ h>>shift) * prime
	return h ^ h>>shift
}
