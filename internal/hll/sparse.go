package hll

import (
	"encoding/binary"
	"slices"
)

const (
	longZerosTag = 0x40
	valueTag     = 0x80

	maxShortZeros = 64
	maxRunValue   = 32
	maxValueRun   = 4

	// mergeSteps is how many steps an update takes in search of runs to join.
	mergeSteps = 5
)

// A run is one opcode of a sparse body.
type run struct {
	value byte
	count int // registers
	width int // bytes
}

// runAt decodes the run that starts at body[at]. If it lacks its second byte,
// that reads as zero.
func runAt(body []byte, at int) run {
	b := body[at]
	if b >= valueTag {
		return run{b>>2&31 + 1, int(b&3) + 1, 1}
	} else if b < longZerosTag {
		return run{0, int(b) + 1, 1}
	}
	count := int(b&63)<<8 + 1
	if at++; at < len(body) {
		count += int(body[at])
	}
	return run{0, count, 2}
}

// appendRun encodes count registers of one value, or nothing if count is 0.
func appendRun(buf []byte, value byte, count int) []byte {
	switch {
	case count == 0:
		return buf
	case value > 0:
		return append(buf, valueTag|(value-1)<<2|byte(count-1))
	case count <= maxShortZeros:
		return append(buf, byte(count-1))
	}
	return append(buf, longZerosTag|byte((count-1)>>8), byte(count-1))
}

// eachValue calls fn for each run that is not of zeros, with its first register.
// It returns ErrDamaged if the runs do not cover the registers exactly.
func eachValue(body []byte, fn func(first int, r run)) error {
	first := 0
	for at := 0; at < len(body); {
		r := runAt(body, at)
		if first+r.count > registers {
			return ErrDamaged
		}
		if r.value > 0 {
			fn(first, r)
		}
		at, first = at+r.width, first+r.count
	}
	if first != registers {
		return ErrDamaged
	}
	return nil
}

// A cursor is the start of a run: its offset in the body and its first register.
type cursor struct {
	at, first int
}

// locate walks from a cursor to the run that covers a register, and returns it
// with the run before it, or twice if it is the one at the cursor.
func locate(body []byte, from cursor, index int) (before, found cursor, ok bool) {
	before, found = from, from
	for found.at < len(body) {
		// Eight runs of one byte each can be stepped over in one go.
		if found.at+8 <= len(body) {
			n, short := shortRuns(binary.LittleEndian.Uint64(body[found.at:]))
			if short && found.first+n <= index {
				found = cursor{found.at + 8, found.first + n}
				before = cursor{found.at - 1, found.first - runAt(body, found.at-1).count}
				continue
			}
		}
		for end := min(found.at+8, len(body)); found.at < end; {
			r := runAt(body, found.at)
			if index < found.first+r.count {
				return before, found, found.at+r.width <= len(body)
			}
			before, found = found, cursor{found.at + r.width, found.first + r.count}
		}
	}
	return before, found, false
}

// shortRuns returns how many registers eight bytes cover, if each is a run.
func shortRuns(word uint64) (n int, short bool) {
	const ones, evenBytes = 0x0101010101010101, 0x00ff00ff00ff00ff
	values := word >> 7 & ones
	counts := word & (63*ones ^ 60*values)
	counts = counts&evenBytes + counts>>8&evenBytes
	return int(counts*0x0001000100010001>>48) + 8, word>>6&ones&^values == 0
}

// raiseSparse raises a register of a sparse sketch to rank, if it is lower. The
// search starts at the cursor, which it leaves fit for any higher register.
func (s *Sketch) raiseSparse(from *cursor, index int, rank byte, sparseMax int, undo *Undo) (bool, error) {
	if rank > maxRunValue {
		return s.promote(index, rank, undo)
	}
	body := s.data[HeaderLen:]
	before, found, ok := locate(body, *from, index)
	if ok && before == found && found.at > 0 {
		before, found, ok = locate(body, cursor{}, index)
	}
	if !ok {
		return false, ErrDamaged
	}
	*from = before
	old := runAt(body, found.at)
	if old.value >= rank {
		return false, nil
	}

	var buf [5]byte
	split := appendRun(buf[:0], old.value, index-found.first)
	split = appendRun(split, rank, 1)
	split = appendRun(split, old.value, found.first+old.count-index-1)
	if growth := len(split) - old.width; growth > 0 && len(s.data)+growth > sparseMax {
		return s.promote(index, rank, undo)
	}
	undo.saveWhole(s)
	at := HeaderLen + found.at
	s.data = slices.Replace(s.data, at, at+old.width, split...)
	s.joinRuns(HeaderLen + before.at)
	return true, nil
}

// joinRuns takes a few steps from the run at an offset in the string. Each joins
// the run with the next, if they have one value and fit one byte, or moves on.
func (s *Sketch) joinRuns(at int) {
	for step := 0; step < mergeSteps && at+1 < len(s.data); step++ {
		r := runAt(s.data, at)
		if next := runAt(s.data, at+1); r.value > 0 && r.value == next.value && r.count+next.count <= maxValueRun {
			s.data[at] += byte(next.count)
			s.data = slices.Delete(s.data, at+1, at+2)
		} else {
			at += r.width
		}
	}
}

// promote makes the sketch dense, for a change that it cannot hold as runs.
//
//go:noinline
func (s *Sketch) promote(index int, rank byte, undo *Undo) (bool, error) {
	var u Union
	if err := u.Add(s.View()); err != nil {
		return false, err
	}
	undo.saveWhole(s)
	u.registers[index] = rank
	s.data = u.packed(s.View())
	return true, nil
}
