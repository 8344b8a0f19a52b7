package rdb

import (
	"encoding/binary"
	"hash/crc64"
)

// jones is the polynomial of the checksum, with its bits reversed.
const jones = 0x95ac9329ac4bc9b5

// sumTables[k][b] is the checksum of the byte b and k zeros. The standard library keeps such
// tables only for its own polynomials: for another it goes a byte at a time, or builds them on each call.
var sumTables = func() (t [8]crc64.Table) {
	t[0] = *crc64.MakeTable(jones)
	for k := 1; k < len(t); k++ {
		for b, sum := range &t[k-1] {
			t[k][b] = t[0][byte(sum)] ^ sum>>8
		}
	}
	return t
}()

// checksumPortable extends sum by p.
func checksumPortable(sum uint64, p []byte) uint64 {
	t := &sumTables
	for ; len(p) >= 8; p = p[8:] {
		x := sum ^ binary.LittleEndian.Uint64(p)
		sum = t[7][byte(x)] ^ t[6][byte(x>>8)] ^ t[5][byte(x>>16)] ^ t[4][byte(x>>24)] ^
			t[3][byte(x>>32)] ^ t[2][byte(x>>40)] ^ t[1][byte(x>>48)] ^ t[0][x>>56]
	}
	for _, b := range p {
		sum = t[0][byte(sum)^b] ^ sum>>8
	}
	return sum
}
