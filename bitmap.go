package ember

import (
	"github.com/ember/ember/internal/bitmap"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
)

func checkBitOffset(offset int64) error {
	if uint64(offset)/8 >= engine.MaxString {
		return errs.BadBitOffset
	}
	return nil
}

// SetBit sets or clears a bit of the string at key, and returns what it was. Bit
// 0 is the top bit of the first byte, and the last is 2^32-1. The string is
// created or padded with zeros to hold the bit; long runs of zeros take no memory.
func (c Commands) SetBit(key string, offset int64, on bool) (was bool, err error) {
	if err := checkBitOffset(offset); err != nil {
		return false, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenStringToAdd(key, 1)
		if err != nil {
			return err
		}
		if was = s.Text().Bit(offset); was == on && offset/8 < int64(s.Text().Len()) {
			s.MarkRaw()
			return nil
		}
		s.SetBit(offset, on)
		s.Notify(event.SetBit)
		return nil
	})
	return was, err
}

// GetBit returns a bit of the string at key. Those beyond its end, and those of an absent key, are clear.
func (c Commands) GetBit(key string, offset int64) (on bool, err error) {
	if err := checkBitOffset(offset); err != nil {
		return false, err
	}
	err = c.readText(key, func(text bitmap.Source, _ bool) { on = text.Bit(offset) })
	return on, err
}

// A BitRange is a part of a string. Make one with [Bytes], [Bits] or [BytesFrom]. The zero value is all of it.
type BitRange struct {
	start, end     int64
	hasEnd, inBits bool
}

// Bytes is the range from byte start to byte end, both included. Negative ones
// count back from the end, where -1 is the last byte.
func Bytes(start, end int64) BitRange { return BitRange{start: start, end: end, hasEnd: true} }

// Bits is [Bytes] in bits. A string has whole bytes, so -1 is the last bit of
// its last byte, which need not be the last bit that was set.
func Bits(start, end int64) BitRange {
	return BitRange{start: start, end: end, hasEnd: true, inBits: true}
}

// BytesFrom is the range from byte start on.
func BytesFrom(start int64) BitRange { return BitRange{start: start} }

// within returns the range in a string, from one bit up to another.
func (r BitRange) within(text bitmap.Source) (from, to int64) {
	length := int64(text.Len())
	if r.inBits {
		return clampRange(r.start, r.end, length*8)
	}
	if !r.hasEnd {
		r.end = -1
	}
	from, to = clampRange(r.start, r.end, length)
	return from * 8, to * 8
}

// BitCount returns how many bits are set in the string at key. Long strings keep
// count, so that it takes microseconds whatever their length.
func (c Commands) BitCount(key string) (int64, error) { return c.BitCountRange(key, BitRange{}) }

// BitCountRange is [Commands.BitCount] within a range.
func (c Commands) BitCountRange(key string, r BitRange) (ones int64, err error) {
	err = c.readText(key, func(text bitmap.Source, _ bool) {
		if !inverted(r.start, r.end) {
			ones = text.Count(r.within(text))
		}
	})
	return ones, err
}

// BitPos returns the offset of the first bit of the string at key that is set
// (or, if on is false, clear), or -1. In a string of all ones, the first clear bit is the one after its end.
func (c Commands) BitPos(key string, on bool) (int64, error) {
	return c.BitPosRange(key, on, BitRange{})
}

// BitPosRange is [Commands.BitPos] within a range. The offset still counts from
// the start of the string. If the range has an end, no bit after it is found,
// except that the first clear bit of an absent key is always 0.
func (c Commands) BitPosRange(key string, on bool, r BitRange) (offset int64, err error) {
	err = c.readText(key, func(text bitmap.Source, found bool) {
		from, to := r.within(text)
		offset = text.Find(on, from, to)
		if offset < 0 && !on && (!found || !r.hasEnd && from < to) {
			offset = to
		}
	})
	return offset, err
}

// A BitOperator says which bits [Commands.BitOp] sets.
type BitOperator uint8

// The operators, by their names in Redis.
const (
	// BitAnd sets the bits that are set in all of the keys.
	BitAnd BitOperator = iota
	// BitOr sets those that are set in any.
	BitOr
	// BitXor sets those that are set in an odd number.
	BitXor
	// BitNot takes one key, and sets those that are clear in it.
	BitNot
	// BitDiff takes two or more, and sets those that are set in the first and in no other.
	BitDiff
	// BitDiff1 takes two or more, and sets those that are set in any other and not in the first.
	BitDiff1
	// BitAndOr takes two or more, and sets those that are set in the first and in any other.
	BitAndOr
	// BitOne sets those that are set in exactly one.
	BitOne
)

var bitOps = [...]bitmap.Op{
	BitAnd: bitmap.And, BitOr: bitmap.Or, BitXor: bitmap.Xor, BitNot: bitmap.Not,
	BitDiff: bitmap.Diff, BitDiff1: bitmap.Diff1, BitAndOr: bitmap.AndOr, BitOne: bitmap.One,
}

func (op BitOperator) check(keys int) error {
	needsTwo := func(name string) error {
		return invalid(name+" needs two or more keys", "ERR BITOP "+name+" must be called with at least two source keys.")
	}
	switch {
	case op > BitOne:
		return invalid("no such operator", "ERR syntax error")
	case keys == 0:
		return invalid("BitOp needs a key to read", "ERR wrong number of arguments for 'bitop' command")
	case op == BitNot && keys > 1:
		return invalid("NOT takes one key", "ERR BITOP NOT must be called with a single source key.")
	case op == BitDiff && keys == 1:
		return needsTwo("DIFF")
	case op == BitDiff1 && keys == 1:
		return needsTwo("DIFF1")
	case op == BitAndOr && keys == 1:
		return needsTwo("ANDOR")
	}
	return nil
}

// BitOp combines the strings at keys bit by bit, replaces dest with the result,
// and returns its length in bytes. That is the length of the longest; the others,
// and absent keys, are padded with zeros. An empty result deletes dest.
func (c Commands) BitOp(op BitOperator, dest string, keys ...string) (size int64, err error) {
	if err := op.check(len(keys)); err != nil {
		return 0, err
	}
	err = c.keys(keys...).And(dest).Write(func(e *engine.Edit) error {
		sources := make([]bitmap.Source, 0, 8)
		for _, key := range keys {
			text, _, err := e.Text(key)
			if err != nil {
				return err
			}
			sources = append(sources, text)
		}
		length, err := e.StoreBitOp(dest, bitOps[op], sources)
		size = int64(length)
		return err
	})
	return size, err
}
