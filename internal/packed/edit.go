package packed

import (
	"encoding/binary"
	"slices"

	"github.com/ember/ember/internal/heap"
)

// Clone returns a copy with a buffer of its own, and the same spare room.
func (l *List) Clone() List {
	if l.n == 0 {
		return List{}
	}
	return List{slices.Clone(l.buf[:cap(l.buf)])[:len(l.buf):cap(l.buf)], l.head, l.n}
}

// Append adds values at the end.
func (l *List) Append(values ...string) { l.Insert(l.End(), values...) }

// Insert adds values at p.
func (l *List) Insert(p Pos, values ...string) {
	l.splice(p, p, values)
	l.n += int32(len(values))
}

// Replace overwrites the entry after p with s.
func (l *List) Replace(p Pos, s string) {
	old, next := l.Next(p)
	if len(old) == len(s) {
		put(l.buf[int(l.head)+p.offset():], p.left(), s)
		return
	}
	l.splice(p, next, []string{s})
	l.shrink()
}

// Delete removes the n entries after p.
func (l *List) Delete(p Pos, n int) {
	l.splice(p, l.Skip(p, n), nil)
	l.n -= int32(n)
	l.shrink()
}

// DeleteFunc goes through the entries in groups of stride, removes each group
// for which drop returns true, and returns how many groups that was. It takes
// one pass. drop is given the place before a group and may read only that group.
func (l *List) DeleteFunc(stride int, drop func(Pos) bool) (dropped int) {
	b, end := l.buf[l.head:], l.End()
	var kept Pos
	for p := Pos(0); p < end; {
		next := l.Skip(p, stride)
		if drop(p) {
			dropped++
		} else {
			link := b[p.offset()] ^ p.left() ^ kept.left()
			size := copy(b[kept.offset():], b[p.offset():next.offset()])
			b[kept.offset()] = link
			kept = makePos(kept.offset()+size, next.left())
		}
		p = next
	}
	if dropped > 0 {
		b[kept.offset()] = kept.left()
		l.buf = l.buf[:int(l.head)+kept.offset()+1]
		l.n -= int32(dropped * stride)
		l.shrink()
	}
	return dropped
}

// Split removes the entries from index i on, and returns them as a new List.
func (l *List) Split(i int) List {
	tail := *l
	p := l.Seek(i)
	tail.head += int32(p.offset())
	tail.n -= int32(i)
	tail.move(0, 0)
	tail.buf[0] ^= p.left()
	l.Delete(p, l.Len()-i)
	return tail
}

// Extend adds the entries of other at the end.
func (l *List) Extend(other *List) {
	if other.n == 0 {
		return
	}
	l.Reserve(0, other.Bytes())
	end := len(l.buf) - 1
	last := l.buf[end]
	l.buf = append(l.buf[:end], other.buf[other.head:]...)
	l.buf[end] ^= last
	l.n += other.n
}

// PushFront adds s at the start. Unless the caller has reserved Cost(len(s))
// bytes there, it moves the contents.
func (l *List) PushFront(s string) {
	cost := Cost(len(s))
	if int(l.head) < cost {
		l.Reserve(cost, 0)
	}
	code := put(l.buf[int(l.head)-cost:], 0, s)
	l.buf[l.head] ^= code
	l.head -= int32(cost)
	l.n++
}

// PushBack adds s at the end. Unless the caller has reserved Cost(len(s)) bytes
// there, it moves the contents.
func (l *List) PushBack(s string) {
	cost := Cost(len(s))
	if cap(l.buf)-len(l.buf) < cost {
		l.Reserve(0, cost)
	}
	end := len(l.buf) - 1
	l.buf = l.buf[:end+cost+1]
	l.buf[end+cost] = put(l.buf[end:], l.buf[end], s)
	l.n++
}

// PopFront removes the first entry and returns a view of it. The buffer keeps its size.
func (l *List) PopFront() string {
	s, next := l.Next(0)
	l.head += int32(next.offset())
	l.buf[l.head] ^= next.left()
	l.n--
	return s
}

// PopBack removes the last entry and returns a view of it. The buffer keeps its size.
func (l *List) PopBack() string {
	s, prev := l.Prev(l.End())
	end := int(l.head) + prev.offset()
	l.buf = l.buf[:end+1]
	l.buf[end] = prev.left()
	l.n--
	return s
}

// Room returns the spare bytes before and after the contents.
func (l *List) Room() (front, back int) { return int(l.head), cap(l.buf) - len(l.buf) }

// Reserve makes sure of so many spare bytes before and after the contents. If
// it has to move them, all other spare room goes to the side that asked for more.
func (l *List) Reserve(front, back int) {
	if f, b := l.Room(); f >= front && b >= back && l.buf != nil {
		return
	}
	used := l.Bytes() + 1
	spare := cap(l.buf) - used
	if spare < front+back {
		l.move(front, back)
		return
	}
	head := front
	if front > back {
		head = spare - back
	}
	copy(l.buf[head:head+used], l.buf[l.head:])
	l.buf, l.head = l.buf[:head+used], int32(head)
}

// Fit gives back all the spare room that the allocator's size classes allow.
func (l *List) Fit() {
	switch {
	case l.n == 0:
		*l = List{}
	case heap.Size(l.Bytes()+1) < int64(cap(l.buf)):
		l.move(0, 0)
	}
}

// shrink fits a buffer that is half empty. Growth adds far less than that, so
// that edits around one size do not reallocate each time.
func (l *List) shrink() {
	if l.Bytes() < cap(l.buf)/2 {
		l.Fit()
	}
}

// move puts the contents in a new buffer with at least the given spare room.
func (l *List) move(front, back int) {
	used := l.Bytes() + 1
	size := int(heap.Size(front + used + back))
	if front > back {
		front = size - used - back
	}
	buf := make([]byte, front+used, size)
	copy(buf[front:], l.buf[l.head:])
	l.buf, l.head = buf, int32(front)
}

// splice replaces the entries between from and to with values. The caller keeps the count.
func (l *List) splice(from, to Pos, values []string) {
	size := 0
	for _, s := range values {
		size += Cost(len(s))
	}
	growth := size - (to.offset() - from.offset())
	if _, room := l.Room(); growth > room || l.buf == nil {
		// A size class is about an eighth above the one below, which is slack
		// enough while a buffer is small. Asking for a sixteenth keeps growth
		// geometric where the allocator rounds only to pages.
		l.Reserve(0, max(growth, l.Bytes()/16))
	}
	rest := l.buf[int(l.head)+to.offset():]
	right := rest[0] ^ to.left()
	l.buf = l.buf[:len(l.buf)+growth]
	b := l.buf[int(l.head)+from.offset():]
	if growth != 0 {
		copy(b[size:], rest)
	}
	left := from.left()
	for _, s := range values {
		left = put(b, left, s)
		b = b[Cost(len(s)):]
	}
	b[0] = left ^ right
}

// put writes a link and the entry for s at the start of b, and returns the entry's code.
func put(b []byte, left byte, s string) byte {
	if len(s) < longCode {
		b[0] = left ^ byte(len(s))
		copy(b[1:], s)
		return byte(len(s))
	}
	b[0] = left ^ longCode
	binary.LittleEndian.PutUint32(b[1:], uint32(len(s)))
	copy(b[1+lenSize:], s)
	binary.LittleEndian.PutUint32(b[1+lenSize+len(s):], uint32(len(s)))
	return longCode
}
