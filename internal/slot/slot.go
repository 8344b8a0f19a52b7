// Package slot maps keys to the hash slots of a Redis cluster.
package slot

import "strings"

// Count is the number of slots.
const Count = 1 << 14

// Of returns the slot of a key: the checksum of its hash tag, or if it has none of the whole key.
func Of(key string) int {
	if start, end := tag(key); end > start {
		key = key[start:end]
	}
	return int(crc16(key) % Count)
}

// OfPattern returns the slot of every key that a glob pattern matches, if the pattern fixes it.
func OfPattern(pattern string) (slot int, fixed bool) {
	if start, end := tag(pattern); end > start {
		pattern = pattern[:end+1]
	}
	return Of(pattern), !strings.ContainsAny(pattern, `*?[\`)
}

// tag returns the bounds of what is between the first { and the next }. Without those, end is not above start.
func tag(key string) (start, end int) {
	start = strings.IndexByte(key, '{') + 1
	if start == 0 {
		return 0, 0
	}
	return start, start + strings.IndexByte(key[start:], '}')
}

// crc16 is CRC-16/XMODEM. Its polynomial, x^16 + x^12 + x^5 + 1, is sparse enough to divide a byte with shifts.
func crc16(s string) (crc uint16) {
	for i := range len(s) {
		x := crc>>8 ^ uint16(s[i])
		x ^= x >> 4
		crc = crc<<8 ^ x<<12 ^ x<<5 ^ x
	}
	return crc
}
