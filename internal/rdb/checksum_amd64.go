//go:build !purego

package rdb

import "golang.org/x/sys/cpu"

const (
	foldBlock = 64
	// foldStep bounds one call of assembly, which the collector cannot interrupt.
	foldStep = 1 << 20
)

// A checksum is a remainder, so 16 bytes may be moved on by n bits if they are multiplied by the remainder
// of x^n. These are the factors for their two halves, to move them by a block and by 16 bytes. Each
// is a degree lower, as the product of reversed polynomials comes out shifted by one.
var foldFactors = [4]uint64{power(8*foldBlock + 63), power(8*foldBlock - 1), power(128 + 63), power(128 - 1)}

// power returns the remainder of x^n.
func power(n int) uint64 {
	r := uint64(1) << 63
	for range n {
		r = r>>1 ^ jones*(r&1)
	}
	return r
}

// checksum extends sum by p.
func checksum(sum uint64, p []byte) uint64 {
	for len(p) >= foldBlock && cpu.X86.HasPCLMULQDQ {
		var folded [16]byte
		n := min(len(p)&^(foldBlock-1), foldStep)
		foldCLMUL(&folded, sum, p[:n], &foldFactors)
		sum, p = checksumPortable(0, folded[:]), p[n:]
	}
	return checksumPortable(sum, p)
}

// foldCLMUL finds 16 bytes whose checksum is sum extended by p, which is one or more whole blocks.
//
//go:noescape
func foldCLMUL(folded *[16]byte, sum uint64, p []byte, factors *[4]uint64)
