package server

import (
	"crypto/rand"
	"encoding/hex"
)

// randomID returns 40 hexadecimal digits.
func randomID() string { return randomHex(40) }

func randomHex(digits int) string {
	b := make([]byte, (digits+1)/2)
	_, _ = rand.Read(b) // it never fails
	return hex.EncodeToString(b)[:digits]
}
