package set

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/ember/ember/internal/heap"
)

// ints is a byte that gives a width of 2, 4 or 8, and then integers of that
// width, little-endian and in ascending order.
type ints []byte

func widthOf(v int64) int {
	switch {
	case v >= math.MinInt16 && v <= math.MaxInt16:
		return 2
	case v >= math.MinInt32 && v <= math.MaxInt32:
		return 4
	}
	return 8
}

// makeInts returns no integers, with room for n of a width.
func makeInts(width, n int) ints {
	return append(make(ints, 0, heap.Size(1+n*width)), byte(width))
}

// intsOf packs values, which are distinct and in order.
func intsOf(values []int64) ints {
	width := 2
	if len(values) > 0 {
		width = max(widthOf(values[0]), widthOf(values[len(values)-1]))
	}
	s := makeInts(width, len(values))[:1+len(values)*width]
	for i, v := range values {
		s.put(i, v)
	}
	return s
}

func (s ints) width() int { return int(s[0]) }
func (s ints) len() int   { return int(uint(len(s)-1) >> (s[0]/4 + 1)) }

func (s ints) at(i int) int64 {
	switch s[0] {
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(s[1+2*i:])))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(s[1+4*i:])))
	}
	return int64(binary.LittleEndian.Uint64(s[1+8*i:]))
}

func (s ints) put(i int, v int64) {
	switch s[0] {
	case 2:
		binary.LittleEndian.PutUint16(s[1+2*i:], uint16(v))
	case 4:
		binary.LittleEndian.PutUint32(s[1+4*i:], uint32(v))
	default:
		binary.LittleEndian.PutUint64(s[1+8*i:], uint64(v))
	}
}

// search returns the index that v has or would have.
func (s ints) search(v int64) (i int, found bool) {
	n := s.len()
	for end := n; i < end; {
		if mid := (i + end) / 2; s.at(mid) < v {
			i = mid + 1
		} else {
			end = mid
		}
	}
	return i, i < n && s.at(i) == v
}

func (s ints) has(v int64) bool {
	_, found := s.search(v)
	return found
}

func (s ints) appendValues(values []int64) []int64 {
	values = slices.Grow(values, s.len())
	for i := range s.len() {
		values = append(values, s.at(i))
	}
	return values
}

// insert puts v at index i.
func (s ints) insert(i int, v int64) ints {
	width := s.width()
	if widthOf(v) > width {
		return intsOf(slices.Insert(s.appendValues(nil), i, v))
	}
	if n := s.len(); len(s)+width > cap(s) {
		s = append(makeInts(width, n+1+n/8), s[1:]...)
	}
	s = s[:len(s)+width]
	copy(s[1+(i+1)*width:], s[1+i*width:])
	s.put(i, v)
	return s
}

func (s ints) delete(i int) ints {
	s = slices.Delete(s, 1+i*s.width(), 1+(i+1)*s.width())
	if len(s) < cap(s)/2-8 {
		return s.clone()
	}
	return s
}

func (s ints) clone() ints { return append(makeInts(s.width(), s.len()), s[1:]...) }

// longest returns the length of the longest member as text.
func (s ints) longest() int {
	if s.len() == 0 {
		return 0
	}
	var buf [20]byte
	return max(len(strconv.AppendInt(buf[:0], s.at(0), 10)), len(strconv.AppendInt(buf[:0], s.at(s.len()-1), 10)))
}

// appendMembers appends the integers as text, in one buffer.
func (s ints) appendMembers(members []string) []string {
	buf := make([]byte, 0, s.len()*s.longest())
	for i := range s.len() {
		start := len(buf)
		buf = strconv.AppendInt(buf, s.at(i), 10)
		// These bytes of buf are never written again.
		members = append(members, unsafe.String(&buf[start], len(buf)-start))
	}
	return members
}

func (s ints) check() error {
	if w := s.width(); w != 2 && w != 4 && w != 8 || (len(s)-1)%w != 0 {
		return errors.New("set: the integers have a bad width")
	}
	for i := 1; i < s.len(); i++ {
		if s.at(i-1) >= s.at(i) {
			return errors.New("set: the integers are out of order")
		}
	}
	return nil
}
