package zset

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A score is stored as its big-endian bits. A small set drops trailing zero
// bytes, which leaves two or three of a small whole number. The hash table
// keeps all eight, so that a new score overwrites the old in place.
const scoreSize = 8

func encode(buf *[scoreSize]byte, score float64) []byte {
	binary.BigEndian.PutUint64(buf[:], math.Float64bits(score))
	return buf[:]
}

func encodeShort(buf *[scoreSize]byte, score float64) []byte {
	if score == 0 {
		return nil
	}
	return encode(buf, score)[:scoreSize-bits.TrailingZeros64(math.Float64bits(score))/8]
}

func decode(encoded string) float64 {
	if len(encoded) == scoreSize {
		return math.Float64frombits(binary.BigEndian.Uint64([]byte(encoded)))
	}
	var x uint64
	for i := range len(encoded) {
		x |= uint64(encoded[i]) << ((56 - 8*i) & 63)
	}
	return math.Float64frombits(x)
}
