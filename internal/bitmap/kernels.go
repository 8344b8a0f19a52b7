package bitmap

import (
	"encoding/binary"
	"math/bits"
)

// These are the portable kernels. Each has a vector twin, which leaves to it the
// few bytes that do not fill a block.

// countPortable returns the number of ones in data.
func countPortable(data []byte) (ones int64) {
	for ; len(data) >= 8; data = data[8:] {
		ones += int64(bits.OnesCount64(binary.LittleEndian.Uint64(data)))
	}
	for _, b := range data {
		ones += int64(bits.OnesCount8(b))
	}
	return ones
}

// leadingPortable returns how many bytes at the start of data equal b.
func leadingPortable(data []byte, b byte) int {
	n, word := 0, uint64(b)*0x0101010101010101
	for n+8 <= len(data) && binary.LittleEndian.Uint64(data[n:]) == word {
		n += 8
	}
	for n < len(data) && data[n] == b {
		n++
	}
	return n
}

// foldPortable sets dst[from:] to And, Or, Xor, Diff or One of the inputs. None
// of them is shorter than dst, and dst itself may be one of them.
func foldPortable(op Op, dst []byte, inputs [][]byte, from int) {
	for ; from+8 <= len(dst); from += 8 {
		word, twice := binary.LittleEndian.Uint64(inputs[0][from:]), uint64(0)
		for _, in := range inputs[1:] {
			word, twice = step(op, word, twice, binary.LittleEndian.Uint64(in[from:]))
		}
		binary.LittleEndian.PutUint64(dst[from:], word&^twice)
	}
	for ; from < len(dst); from++ {
		word, twice := uint64(inputs[0][from]), uint64(0)
		for _, in := range inputs[1:] {
			word, twice = step(op, word, twice, uint64(in[from]))
		}
		dst[from] = byte(word &^ twice)
	}
}

// step takes one more input into a result that is word without twice.
func step(op Op, word, twice, in uint64) (uint64, uint64) {
	switch op {
	case And:
		return word & in, 0
	case Or:
		return word | in, 0
	case Xor:
		return word ^ in, 0
	case Diff:
		return word &^ in, 0
	}
	return word | in, twice | word&in
}
