//go:build !purego

package hll

import "golang.org/x/sys/cpu"

// The vector kernels touch no byte outside the arrays that they are given.

func hasAVX512() bool { return cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI }

func merge(dst *[registers]byte, body *[denseBody]byte) {
	switch {
	case hasAVX512():
		mergeAVX512(dst, body)
	case cpu.X86.HasAVX2:
		mergeAVX2(dst, body)
	default:
		mergePortable(dst, body)
	}
}

func pack(body *[denseBody]byte, src *[registers]byte) {
	if hasAVX512() {
		packAVX512(body, src)
	} else {
		packPortable(body, src)
	}
}

// tally counts four values in a pass, until every register has been counted. A
// real sketch has few values above twenty or so.
func tally(h *histogram, src *[registers]byte) {
	if !hasAVX512() {
		tallyPortable(h, src)
		return
	}
	for value, left := 0, int32(registers); left > 0; value += 4 {
		counts := (*[4]int32)(h[value:])
		tallyAVX512(counts, src, value)
		left -= counts[0] + counts[1] + counts[2] + counts[3]
	}
}

//go:noescape
func mergeAVX512(dst *[registers]byte, body *[denseBody]byte)

//go:noescape
func mergeAVX2(dst *[registers]byte, body *[denseBody]byte)

//go:noescape
func packAVX512(body *[denseBody]byte, src *[registers]byte)

// tallyAVX512 counts the registers that hold each of four values from first on.
//
//go:noescape
func tallyAVX512(counts *[4]int32, src *[registers]byte, first int)
