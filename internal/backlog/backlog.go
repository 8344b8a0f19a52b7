// Package backlog holds the recent part of a stream of bytes, for readers that each go at their own pace.
//
// The bytes are in a chain of blocks that is linked forwards only. The backlog points at the oldest block that
// it promises to keep, and each cursor at its own, so readers share one copy, and the collector frees what all
// of them have passed.
//
// Nothing here locks. Bytes never change once they are written, so what [Cursor.Next] returned may be read
// after the caller's lock is released.
package backlog

const blockSize = 64 << 10

type block struct {
	start int64 // the offset of data[0]
	data  []byte
	next  *block
}

func (b *block) end() int64 { return b.start + int64(len(b.data)) }

// A Backlog is the tail of a stream that starts at offset 0.
type Backlog struct{ first, last *block }

// New returns an empty backlog.
func New() *Backlog {
	b := new(block)
	return &Backlog{b, b}
}

// Start returns the offset of the oldest byte that is kept.
func (l *Backlog) Start() int64 { return l.first.start }

// End returns the number of bytes ever written.
func (l *Backlog) End() int64 { return l.last.end() }

// Write appends p, and then drops the blocks that lie wholly before the newest keep bytes.
func (l *Backlog) Write(p []byte, keep int64) {
	for len(p) > 0 {
		b := l.last
		if len(b.data) == cap(b.data) {
			b.next = &block{start: b.end(), data: make([]byte, 0, blockSize)}
			b, l.last = b.next, b.next
		}
		n := min(len(p), cap(b.data)-len(b.data))
		b.data, p = append(b.data, p[:n]...), p[n:]
	}
	for l.first != l.last && l.End()-l.first.end() >= keep {
		l.first = l.first.next
	}
}

// A Cursor is a reader's place. It keeps alive all that it has yet to read.
type Cursor struct {
	block  *block
	offset int64
}

// At returns a cursor at an offset, unless that is not between Start and End.
func (l *Backlog) At(offset int64) (Cursor, bool) {
	if offset < l.Start() || offset > l.End() {
		return Cursor{}, false
	}
	b := l.first
	for offset > b.end() {
		b = b.next
	}
	return Cursor{b, offset}, true
}

// Offset returns how many bytes of the stream come before c.
func (c *Cursor) Offset() int64 { return c.offset }

// Next returns the next bytes, or none at the end, and moves past them.
func (c *Cursor) Next() []byte {
	if c.offset == c.block.end() && c.block.next != nil {
		c.block = c.block.next
	}
	p := c.block.data[c.offset-c.block.start:]
	c.offset += int64(len(p))
	return p[:len(p):len(p)]
}
