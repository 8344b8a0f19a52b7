package heap

import "unsafe"

// chunkBytes is the size of the buffers that copies share, and so about the most that keeping one of them retains.
const chunkBytes = 64 << 10

// A Copier copies many strings in few allocations. Tell it of them all first, and then copy each.
type Copier struct {
	left int64 // bytes that are expected and not yet in an earlier buffer
	buf  []byte
	used int
}

// Expect announces that s will be copied.
func (c *Copier) Expect(s string) { c.left += int64(len(s)) }

// Copy returns a copy of s.
func (c *Copier) Copy(s string) string {
	if s == "" {
		return ""
	}
	if len(c.buf)-c.used < len(s) {
		c.left -= int64(c.used)
		c.buf, c.used = Uncleared(max(len(s), int(min(c.left, chunkBytes)))), 0
	}
	room := c.buf[c.used:]
	c.used += len(s)
	return unsafe.String(&room[0], copy(room, s)) // these bytes are not written again
}
