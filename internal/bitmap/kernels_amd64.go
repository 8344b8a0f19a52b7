//go:build !purego

package bitmap

import "golang.org/x/sys/cpu"

// The vector kernels take a positive number of whole blocks, and touch no byte
// outside the slices that they are given.
const block = 128

// countStep bounds one call of assembly, which the collector cannot interrupt.
const countStep = 1 << 20

func count(data []byte) (ones int64) {
	for len(data) >= block && cpu.X86.HasAVX2 {
		n := min(len(data)&^(block-1), countStep)
		if cpu.X86.HasAVX512VPOPCNTDQ {
			ones += countAVX512(data[:n])
		} else {
			ones += countAVX2(data[:n])
		}
		data = data[n:]
	}
	return ones + countPortable(data)
}

func leading(data []byte, b byte) (n int) {
	if len(data) >= block && cpu.X86.HasAVX2 {
		n = leadingAVX2(data[:len(data)&^(block-1)], b)
	}
	return n + leadingPortable(data[n:], b)
}

// fold has no AVX-512 form, as it waits for memory even with AVX2.
func fold(op Op, dst []byte, inputs [][]byte) {
	n := 0
	if len(dst) >= block && cpu.X86.HasAVX2 {
		n = len(dst) &^ (block - 1)
		switch op {
		case And:
			andAVX2(dst[:n], inputs)
		case Or:
			orAVX2(dst[:n], inputs)
		case Xor:
			xorAVX2(dst[:n], inputs)
		case Diff:
			diffAVX2(dst[:n], inputs)
		default:
			oneAVX2(dst[:n], inputs)
		}
	}
	foldPortable(op, dst, inputs, n)
}

//go:noescape
func countAVX512(data []byte) int64

//go:noescape
func countAVX2(data []byte) int64

// leadingAVX2 returns the offset of the first block with a byte that is not b.
//
//go:noescape
func leadingAVX2(data []byte, b byte) int

//go:noescape
func andAVX2(dst []byte, inputs [][]byte)

//go:noescape
func orAVX2(dst []byte, inputs [][]byte)

//go:noescape
func xorAVX2(dst []byte, inputs [][]byte)

//go:noescape
func diffAVX2(dst []byte, inputs [][]byte)

//go:noescape
func oneAVX2(dst []byte, inputs [][]byte)
