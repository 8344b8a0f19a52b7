package heap

import (
	"strings"
	"unsafe"
)

// Uncleared returns n bytes of a new allocation, which hold whatever they did before, for a
// caller that overwrites every one. Clearing a large buffer costs as much as filling it.
func Uncleared(n int) []byte {
	// Only a Builder gets such memory from the runtime. This one is dropped, so nothing else sees its string change.
	var b strings.Builder
	b.Grow(n)
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), n)
}
