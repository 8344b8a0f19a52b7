package script

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func structFunctions() map[string]builtin {
	return map[string]builtin{"pack": packStruct, "unpack": unpackStruct, "size": structSize}
}

// A structFormat steps through the fields of a format. Sizes, and the order of bytes to begin with, are those of x86-64.
type structFormat struct {
	vm        *VM
	rest      string
	bigEndian bool
	alignment int

	code byte // of the field that it is on
	size int
}

const widestField = 32

func (vm *VM) structFormat() structFormat {
	return structFormat{vm: vm, rest: cString(vm.text(1)), alignment: 1}
}

// next moves to the next field, and reports whether there is one.
func (f *structFormat) next() bool {
	for f.rest != "" {
		f.vm.step(1)
		f.code, f.rest = f.rest[0], f.rest[1:]
		switch f.code {
		case 'b', 'B', 'x':
			f.size = 1
		case 'h', 'H':
			f.size = 2
		case 'f':
			f.size = 4
		case 'l', 'L', 'T', 'd':
			f.size = 8
		case 's':
			f.size = 0
		case 'c':
			f.size = f.digits(1)
		case 'i', 'I':
			if f.size = f.digits(4); f.size > widestField {
				f.vm.failf("integral size %d is larger than limit of %d", f.size, widestField)
			}
		default:
			f.control()
			continue
		}
		return true
	}
	return false
}

func (f *structFormat) control() {
	switch f.code {
	case ' ':
	case '>', '<':
		f.bigEndian = f.code == '>'
	case '!':
		if f.alignment = f.digits(8); f.alignment == 0 || f.alignment&(f.alignment-1) != 0 {
			f.vm.failf("alignment %d is not a power of 2", f.alignment)
		}
	default:
		f.vm.badArgument(1, "invalid format option '"+string([]byte{f.code})+"'")
	}
}

func (f *structFormat) digits(absent int) int {
	n := int64(-1)
	for ; f.rest != "" && f.rest[0] >= '0' && f.rest[0] <= '9'; f.rest = f.rest[1:] {
		if n = max(n, 0)*10 + int64(f.rest[0]-'0'); n > math.MaxInt32 {
			f.vm.fail("integral size overflow")
		}
	}
	if n < 0 {
		return absent
	}
	return int(n)
}

// padding returns how many bytes go before the field, if it would start at an offset.
func (f *structFormat) padding(offset int) int {
	if f.size == 0 || f.code == 'c' {
		return 0
	}
	unit := min(f.size, f.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

func structSize(vm *VM) int {
	var total int64
	for f := vm.structFormat(); f.next(); {
		vm.require(f.code != 's', 1, "option 's' has no fixed size")
		vm.require(f.code != 'c' || f.size > 0, 1, "option 'c0' has no fixed size")
		total += int64(f.padding(int(total%widestField))) + int64(f.size)
	}
	return vm.give(num(total))
}

func packStruct(vm *VM) int {
	out, n := buffer{vm: vm}, 1
	f := vm.structFormat()
	vm.push(lua.LNil) // Redis calls the first missing argument nil
	for f.next() {
		var field [widestField]byte
		out.addBytes(field[:f.padding(len(out.b))]...)
		if f.code == 'x' {
			out.addBytes(0)
			continue
		}
		var bits uint64
		switch n++; f.code {
		case 's':
			out.add(vm.text(n))
			out.addBytes(0)
			continue
		case 'c':
			s := vm.text(n)
			if vm.require(len(s) >= f.size, n+1, "string too short"); f.size > 0 {
				s = s[:f.size]
			}
			out.add(s)
			continue
		case 'f':
			bits = uint64(math.Float32bits(float32(vm.number(n))))
		case 'd':
			bits = math.Float64bits(vm.number(n))
		default:
			bits = truncateUnsigned(vm.number(n))
		}
		for i := range f.size {
			field[i] = byte(bits >> (8 * i))
		}
		if f.bigEndian {
			slices.Reverse(field[:f.size])
		}
		out.addBytes(field[:f.size]...)
	}
	return vm.give(out.value())
}

func unpackStruct(vm *VM) int {
	f, data, at := vm.structFormat(), vm.text(2), vm.integerOr(3, 1)-1
	vm.require(at >= 0, 3, "offset must be 1 or greater")
	vm.state.SetTop(2)
	for ; f.next(); at += f.size {
		vm.require(at <= len(data), 2, "data string too short")
		at += f.padding(at)
		if f.code == 'c' && f.size == 0 { // the field before it is its size
			size, ok := toNumber(vm.arg(vm.count()))
			if !ok || vm.count() == 2 {
				return vm.fail("format 'c0' needs a previous size")
			}
			vm.require(size >= 0 && size <= float64(len(data)), 2, "data string too short")
			f.size = int(size)
			vm.state.Pop(1)
		}
		vm.require(f.size <= len(data)-at, 2, "data string too short")
		if vm.count() >= maxResults {
			return vm.fail("stack overflow (too many results)")
		}
		switch f.code {
		case 'x':
		case 'c':
			vm.push(vm.copied(data[at : at+f.size]))
		case 's':
			text, _, ended := strings.Cut(data[at:], "\x00")
			if !ended {
				return vm.fail("unfinished string in data")
			}
			vm.push(vm.copied(text))
			f.size = len(text) + 1
		default:
			vm.push(f.number([]byte(data[at : at+f.size])))
		}
	}
	vm.push(num(at + 1))
	return vm.count() - 2
}

func (f *structFormat) number(field []byte) num {
	if !f.bigEndian {
		slices.Reverse(field)
	}
	var bits uint64
	for _, b := range field {
		bits = bits<<8 | uint64(b)
	}
	switch {
	case f.code == 'f':
		return num(math.Float32frombits(uint32(bits)))
	case f.code == 'd':
		return num(math.Float64frombits(bits))
	case f.code >= 'a':
		return num(signExtend(bits, f.size))
	}
	return num(bits)
}
