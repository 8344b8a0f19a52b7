package server

import (
	"math"
	"strings"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/number"
)

var bitmapCommands = []command{
	{name: "bitcount", arity: -2, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdBitCount, syntax: "key [start end [BYTE|BIT]]", summary: "Counts the bits that are set in a string."},
	{name: "bitfield", arity: -2, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyAccess|keyUpdate|keyVariable),
		run: cmdBitField, findKeys: bitFieldKeys, syntax: "key [<GET encoding offset|[OVERFLOW <WRAP|SAT|FAIL>] <SET encoding offset value|INCRBY encoding offset increment>>...]",
		summary: "Reads and changes integers of any width inside a string."},
	{name: "bitfield_ro", arity: -2, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: cmdBitField, syntax: "key [<GET encoding offset>...]", summary: "Reads integers of any width inside a string."},
	{name: "bitop", arity: -4, flags: flagWrite | flagDenyOOM, keys: keyAt(2, keyOW|keyUpdate).and(keyRange(3, -1, 1, keyRO|keyAccess)),
		run: cmdBitOp, syntax: "<AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE> destkey key...",
		summary: "Combines strings bit by bit into a key."},
	{name: "bitpos", arity: -3, flags: flagReadOnly, keys: keyAt(1, keyRO|keyAccess),
		run: cmdBitPos, syntax: "key bit [start [end [BYTE|BIT]]]", summary: "Finds the first bit that is set, or clear."},
	{name: "getbit", arity: 3, flags: flagReadOnly | flagFast, keys: keyAt(1, keyRO|keyAccess),
		run: cmdGetBit, syntax: "key offset", summary: "Gives one bit of a string."},
	{name: "setbit", arity: 4, flags: flagWrite | flagDenyOOM, keys: keyAt(1, keyRW|keyAccess|keyUpdate),
		run: cmdSetBit, syntax: "key offset value", summary: "Sets or clears one bit of a string."},
}

func (a *arguments) bitOffset() int64 { return a.int64In(0, math.MaxUint32, errs.BadBitOffset) }

func cmdSetBit(c *call) error {
	const errBit refusal = "ERR bit is not an integer or out of range"
	key, offset, bit := c.args.next(), c.args.bitOffset(), c.args.int64In(0, 1, errBit)
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.bool(c.db.SetBit(key, offset, bit == 1))
}

func cmdGetBit(c *call) error {
	key, offset := c.args.next(), c.args.bitOffset()
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.bool(c.db.GetBit(key, offset))
}

// bitUnit reads BIT or BYTE, if a word is left, and returns what makes a range in that unit.
func (a *arguments) bitUnit() func(start, end int64) ember.BitRange {
	if a.more() && a.either("BIT", "BYTE") {
		return ember.Bits
	}
	return ember.Bytes
}

func cmdBitCount(c *call) error {
	key := c.args.next()
	var r ember.BitRange
	if n := c.args.left(); n == 2 || n == 3 {
		start, end := c.args.int64(), c.args.int64()
		r = c.args.bitUnit()(start, end)
	}
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int64(c.db.BitCountRange(key, r))
}

func cmdBitPos(c *call) error {
	key, bit := c.args.next(), c.args.int64()
	if bit != 0 && bit != 1 {
		return refusal("ERR The bit argument must be 1 or 0.")
	}
	var r ember.BitRange
	switch c.args.left() {
	case 1:
		r = ember.BytesFrom(c.args.int64())
	case 2, 3:
		// Redis reads the unit before the end.
		start, last, unit := c.args.int64(), c.args.next(), c.args.bitUnit()
		end, ok := number.ParseInt(last)
		if !ok {
			c.args.fail(errNotInteger)
		}
		r = unit(start, end)
	}
	if err := c.args.end(); err != nil {
		return err
	}
	return c.reply.int64(c.db.BitPosRange(key, bit == 1, r))
}

var bitOperators = map[string]ember.BitOperator{
	"AND": ember.BitAnd, "OR": ember.BitOr, "XOR": ember.BitXor, "NOT": ember.BitNot,
	"DIFF": ember.BitDiff, "DIFF1": ember.BitDiff1, "ANDOR": ember.BitAndOr, "ONE": ember.BitOne,
}

func cmdBitOp(c *call) error {
	op, ok := bitOperators[c.args.option()]
	if !ok {
		return errSyntax
	}
	return c.reply.int64(c.db.BitOp(op, c.args.next(), c.args.rest()...))
}

var overflows = map[string]ember.Overflow{"WRAP": ember.OverflowWrap, "SAT": ember.OverflowSat, "FAIL": ember.OverflowFail}

// bitField reads a type and an offset, such as i8 and #2, if there are as many words left as their step needs.
func (a *arguments) bitField(words int, overflow ember.Overflow) ember.BitField {
	if a.left() < words {
		a.fail(errSyntax)
	}
	kind := cString(a.next())
	f := ember.BitField{Signed: strings.HasPrefix(kind, "i"), Overflow: overflow}
	width, _ := number.ParseInt(kind[min(1, len(kind)):])
	if width < 1 || width > 64 || !f.Signed && (kind[0] != 'u' || width == 64) {
		a.fail(errs.BadBitField)
	}
	f.Width = int(width)

	digits, scaled := strings.CutPrefix(a.next(), "#")
	offset, ok := number.ParseInt(digits)
	if f.Offset = offset; scaled {
		f.Offset *= width // which wraps around, as in Redis
	}
	if !ok || uint64(f.Offset) > math.MaxUint32 {
		a.fail(errs.BadBitOffset)
	}
	return f
}

// bitFieldOps reads the steps of BITFIELD, and reports whether any of them writes.
func (a *arguments) bitFieldOps() (ops []ember.BitFieldOp, writes bool) {
	ops = make([]ember.BitFieldOp, 0, a.left()/3)
	for overflow := ember.OverflowWrap; a.more(); {
		switch a.option() {
		case "GET":
			ops = append(ops, a.bitField(2, overflow).Get())
		case "SET":
			ops, writes = append(ops, a.bitField(3, overflow).Set(a.int64())), true
		case "INCRBY":
			ops, writes = append(ops, a.bitField(3, overflow).IncrBy(a.int64())), true
		case "OVERFLOW":
			var known bool
			if overflow, known = overflows[a.option()]; !known {
				a.fail(errs.BadOverflow)
			}
		default:
			a.fail(errSyntax)
		}
	}
	return ops, writes
}

func cmdBitField(c *call) error {
	key := c.args.next()
	ops, writes := c.args.bitFieldOps()
	if err := c.args.end(); err != nil {
		return err
	}
	if writes && c.cmd.flags&flagReadOnly != 0 {
		return refusal("ERR BITFIELD_RO only supports the GET subcommand")
	}
	results, err := c.db.BitField(key, ops...)
	c.reply.Array(len(results))
	for _, n := range results {
		if n.Found {
			c.reply.Int(n.Value)
		} else {
			c.reply.Null()
		}
	}
	return err
}

func bitFieldKeys(args []string) []keyRef {
	for rest := args[2:]; len(rest) > 0; {
		switch {
		case isWord(rest[0], "GET") && len(rest) >= 3:
			rest = rest[3:]
		case isWord(rest[0], "OVERFLOW") && len(rest) >= 2:
			rest = rest[2:]
		default:
			return []keyRef{{1, keyRW | keyAccess | keyUpdate}}
		}
	}
	return []keyRef{{1, keyRO | keyAccess}}
}
