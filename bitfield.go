package ember

import (
	"math"

	"github.com/ember/ember/internal/bitmap"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
)

// A BitField is an integer at any bit offset of a string, with its most significant bit first.
type BitField struct {
	// Offset is that of its first bit.
	Offset int64
	// Width is its number of bits: 1 to 63, or up to 64 if it is signed.
	Width int
	// Signed makes it two's complement.
	Signed bool
	// Overflow is what Set and IncrBy do with a value that does not fit.
	Overflow Overflow
}

// An Overflow is a way to treat a value that does not fit a [BitField].
type Overflow uint8

// The ways, by their names in Redis.
const (
	// OverflowWrap keeps the value's low bits.
	OverflowWrap Overflow = iota
	// OverflowSat stores the field's least or greatest value. As in Redis,
	// setting an unsigned field to a negative value stores its greatest.
	OverflowSat
	// OverflowFail leaves the field as it is, and its result is not Found.
	OverflowFail
)

// A BitFieldOp is one step of [Commands.BitField]. The methods of [BitField] make them.
type BitFieldOp struct {
	field   BitField
	action  fieldAction
	operand int64
}

type fieldAction uint8

const (
	fieldGet fieldAction = iota
	fieldSet
	fieldIncrBy
)

// Get is the step that returns the field.
func (f BitField) Get() BitFieldOp { return BitFieldOp{field: f} }

// Set is the step that stores value in the field, and returns what it held.
func (f BitField) Set(value int64) BitFieldOp { return BitFieldOp{f, fieldSet, value} }

// IncrBy is the step that adds delta to the field, and returns what it then holds.
func (f BitField) IncrBy(delta int64) BitFieldOp { return BitFieldOp{f, fieldIncrBy, delta} }

// BitField runs steps in order on the string at key, and returns the result of
// each. The string is first created or padded with zeros to hold every field
// that a step may write. If all are Gets it only reads, as BITFIELD_RO does.
func (c Commands) BitField(key string, ops ...BitFieldOp) (results []Optional[int64], err error) {
	var length int64
	for _, op := range ops {
		if err := op.field.check(); err != nil {
			return nil, err
		}
		if op.action != fieldGet {
			length = max(length, (op.field.Offset+int64(op.field.Width)+7)/8)
		}
	}
	results = make([]Optional[int64], len(ops))
	switch {
	case length > engine.MaxString:
		err = ErrTooLarge
	case length > 0:
		err = c.write(key, func(e *engine.Edit) error { return editFields(e, key, int(length), ops, results) })
	default:
		err = c.readText(key, func(text bitmap.Source, _ bool) {
			for i, op := range ops {
				results[i] = Optional[int64]{op.field.in(text), true}
			}
		})
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}

func editFields(e *engine.Edit, key string, length int, ops []BitFieldOp, results []Optional[int64]) error {
	s, err := e.OpenStringToAdd(key, 8*len(ops))
	if err != nil {
		return err
	}
	grew, changed := s.Grow(length), false
	for i, op := range ops {
		f, old := op.field, op.field.in(s.Text())
		value, ok := op.apply(old)
		if !ok {
			continue
		}
		if value != old {
			var buf [9]byte
			s.Write(int(f.Offset/8), string(s.Text().WithField(buf[:0], f.Offset, f.Width, uint64(value))))
		}
		changed = changed || value != old || grew && op.action != fieldGet
		if results[i] = (Optional[int64]{value, true}); op.action == fieldSet {
			results[i].Value = old
		}
	}
	switch {
	case changed:
		s.Notify(event.SetBit)
	case grew:
		s.Notify(event.Touched)
	default:
		s.MarkRaw()
	}
	return nil
}

func (f BitField) check() error {
	switch {
	case f.Width < 1 || f.Width > 64 || f.Width == 64 && !f.Signed:
		return errs.BadBitField
	case f.Overflow > OverflowFail:
		return errs.BadOverflow
	}
	return checkBitOffset(f.Offset)
}

// in returns the field's value in a string.
func (f BitField) in(text bitmap.Source) int64 { return f.wrap(int64(text.Field(f.Offset, f.Width))) }

// wrap returns the value of the field that has the low bits of n.
func (f BitField) wrap(n int64) int64 {
	spare := 64 - f.Width
	if f.Signed {
		return n << spare >> spare
	}
	return int64(uint64(n) << spare >> spare)
}

func (f BitField) bounds() (least, greatest int64) {
	if f.Signed {
		greatest = math.MaxInt64 >> (64 - f.Width)
		return ^greatest, greatest
	}
	return 0, math.MaxInt64 >> (63 - f.Width)
}

// apply returns what the step makes of a field's value, or false if it fails.
func (op BitFieldOp) apply(old int64) (int64, bool) {
	f := op.field
	least, greatest := f.bounds()
	value, fits, tooHigh := op.operand, true, op.operand > 0
	switch op.action {
	case fieldGet:
		return old, true
	case fieldIncrBy:
		value += old
		fits = (value > old) == (op.operand > 0)
	case fieldSet:
		// Redis takes a value as too high if its distance from the greatest
		// overflows, and reads one for an unsigned field as unsigned.
		tooHigh = !f.Signed || greatest-value < 0
	}
	switch {
	case fits && least <= value && value <= greatest, f.Overflow == OverflowWrap:
		return f.wrap(value), true
	case f.Overflow == OverflowFail:
		return 0, false
	case tooHigh:
		return greatest, true
	}
	return least, true
}
