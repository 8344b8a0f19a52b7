package hll

import "encoding/binary"

// These are the portable kernels, which take eight registers at a time: six
// bytes when packed, and one word when each has a byte.

// mergePortable raises each register to the one in a dense body.
func mergePortable(dst *[registers]byte, body *[denseBody]byte) {
	const tops = 0x8080808080808080
	for i := range registers / 8 {
		in := body[i*6:][:6]
		x := uint64(binary.LittleEndian.Uint32(in)) | uint64(binary.LittleEndian.Uint16(in[4:]))<<32
		x = x&0xffffff | x>>24<<32
		x = x&0x00000fff00000fff | x&0x00fff00000fff000<<4
		x = x&0x003f003f003f003f | x&0x0fc00fc00fc00fc0<<2

		y := binary.LittleEndian.Uint64(dst[i*8:])
		higher := ((x | tops) - y) & tops >> 7 * 0xff
		binary.LittleEndian.PutUint64(dst[i*8:], x&higher|y&^higher)
	}
}

// packPortable writes registers as a dense body.
func packPortable(body *[denseBody]byte, src *[registers]byte) {
	for i := range registers / 8 {
		x := binary.LittleEndian.Uint64(src[i*8:])
		x = x&0x003f003f003f003f | x&0x3f003f003f003f00>>2
		x = x&0x00000fff00000fff | x&0x0fff00000fff0000>>4
		x = x&0xffffff | x>>32<<24
		out := body[i*6:][:6]
		binary.LittleEndian.PutUint32(out, uint32(x))
		binary.LittleEndian.PutUint16(out[4:], uint16(x>>32))
	}
}

// tallyPortable counts registers into an empty histogram. Neighbours are often
// equal, so they go to different tables and need not wait for each other.
func tallyPortable(h *histogram, src *[registers]byte) {
	var parts [4]histogram
	for i := 0; i < registers; i += 4 {
		parts[0][src[i]&63]++
		parts[1][src[i+1]&63]++
		parts[2][src[i+2]&63]++
		parts[3][src[i+3]&63]++
	}
	for value := range h {
		h[value] = parts[0][value] + parts[1][value] + parts[2][value] + parts[3][value]
	}
}
