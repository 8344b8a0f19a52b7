package script

import (
	"encoding/binary"
	"math"

	lua "github.com/yuin/gopher-lua"
)

// The first bytes of MessagePack's types. A type that comes in several widths has them in a row, each twice the last.
const (
	packFixMap   = 0x80
	packFixArray = 0x90
	packFixText  = 0xa0
	packNil      = 0xc0
	packFalse    = 0xc2
	packTrue     = 0xc3
	packFloat32  = 0xca
	packFloat64  = 0xcb
	packUint8    = 0xcc
	packInt8     = 0xd0
	packText8    = 0xd9
	packArray16  = 0xdc
	packMap16    = 0xde
	packNegative = 0xe0
)

const (
	maxPackDepth   = 16 // a table that is deeper is packed as nil
	maxUnpackDepth = 4000
)

func (vm *VM) msgpackModule() *table {
	return vm.module(map[string]builtin{
		"pack":         packValues,
		"unpack":       func(vm *VM) int { return vm.unpackValues(0, 0) },
		"unpack_one":   func(vm *VM) int { return vm.unpackValues(1, vm.integerOr(2, 0)) },
		"unpack_limit": func(vm *VM) int { return vm.unpackValues(vm.integer(2), vm.integerOr(3, 0)) },
	}, map[string]value{"_NAME": str("cmsgpack"), "_VERSION": str("lua-cmsgpack 0.4.0")})
}

type packer struct{ buffer }

func packValues(vm *VM) int {
	vm.require(vm.count() > 0, 0, "MessagePack pack needs input.")
	p := packer{buffer{vm: vm}}
	for i := range vm.count() {
		p.write(vm.arg(i+1), 0)
	}
	return vm.give(p.value())
}

func (p *packer) write(v value, depth int) {
	p.vm.step(1)
	switch v := v.(type) {
	case str:
		p.header(len(v), packFixText, 32, packText8, 1)
		p.add(string(v))
	case num:
		p.number(float64(v))
	case lua.LBool:
		if v {
			p.addBytes(packTrue)
		} else {
			p.addBytes(packFalse)
		}
	case *table:
		p.table(v, depth)
	default:
		p.addBytes(packNil)
	}
}

// fixed writes a first byte, and the low bytes of n.
func (p *packer) fixed(first byte, n uint64, width int) {
	var all [8]byte
	binary.BigEndian.PutUint64(all[:], n)
	p.addBytes(first)
	p.addBytes(all[8-width:]...)
}

// header writes n within the byte small if it is below a limit, and otherwise in the narrowest type from first on.
func (p *packer) header(n int, small byte, limit int, first byte, width int) {
	if n < limit {
		p.addBytes(small | byte(n))
	} else {
		p.narrowest(first, width, uint64(n), uint64(n))
	}
}

// narrowest writes n in the narrowest type, from first on, that has room for the bits of magnitude.
func (p *packer) narrowest(first byte, width int, n, magnitude uint64) {
	for ; magnitude>>(8*width) != 0; width *= 2 {
		first++
	}
	p.fixed(first, n, width)
}

func (p *packer) number(f float64) {
	switch n := truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.fixed(packFloat32, uint64(math.Float32bits(float32(f))), 4)
	case float64(n) != f:
		p.fixed(packFloat64, math.Float64bits(f), 8)
	case n >= -32 && n < 128:
		p.addBytes(byte(n))
	case n > 0:
		p.narrowest(packUint8, 1, uint64(n), uint64(n))
	default:
		p.narrowest(packInt8, 1, uint64(n), uint64(^n)<<1)
	}
}

func (p *packer) table(t *table, depth int) {
	if depth == maxPackDepth {
		p.addBytes(packNil)
		return
	}
	count, greatest, indexed := 0, 0, true
	for key := range p.vm.entries(t) {
		i, ok := arrayIndex(key)
		count, greatest, indexed = count+1, max(greatest, i), indexed && ok
	}
	if indexed && greatest == count {
		p.header(count, packFixArray, 16, packArray16, 2)
		for i := range count {
			p.write(p.vm.getIndex(t, i+1), depth+1)
		}
		return
	}
	p.header(count, packFixMap, 16, packMap16, 2)
	for key, v := range p.vm.entries(t) {
		p.write(key, depth+1)
		p.write(v, depth+1)
	}
}

type unpacker struct {
	vm   *VM
	rest string
}

// unpackValues gives every value, or with a limit or an offset, first the offset to go on from.
func (vm *VM) unpackValues(limit, offset int) int {
	input := vm.text(1)
	switch {
	case offset < 0 || limit < 0:
		return vm.failf("Invalid request to unpack with offset of %d and limit of %d.", offset, len(input))
	case offset > len(input):
		return vm.failf("Start offset %d greater than input length %d.", offset, len(input))
	}
	u, all := unpacker{vm, input[offset:]}, limit == 0 && offset == 0
	vm.state.SetTop(1)
	for u.rest != "" && (all || vm.count() <= limit) {
		if vm.count() >= maxResults {
			return vm.fail("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
		}
		vm.push(u.value(0))
	}
	if all {
		return vm.count() - 1
	}
	if offset = len(input) - len(u.rest); u.rest == "" {
		offset = -1
	}
	vm.state.Replace(1, num(offset))
	return vm.count()
}

func (u *unpacker) take(n uint64) string {
	if n > uint64(len(u.rest)) {
		u.vm.fail("Missing bytes in input.")
	}
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

func (u *unpacker) unsigned(width uint64) (n uint64) {
	for _, b := range []byte(u.take(width)) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (u *unpacker) value(depth int) value {
	u.vm.step(1)
	u.vm.pin(slotBytes + valueBytes)
	if depth > maxUnpackDepth {
		u.vm.fail("stack overflow (in function mp_decode_to_lua_array)")
	}
	switch first := u.unsigned(1); {
	case first < packFixMap || first >= packNegative:
		return num(int8(first))
	case first < packFixArray:
		return u.entries(first-packFixMap, depth)
	case first < packFixText:
		return u.array(first-packFixArray, depth)
	case first < packNil:
		return u.text(first - packFixText)
	case first == packNil:
		return lua.LNil
	case first == packFalse || first == packTrue:
		return lua.LBool(first == packTrue)
	case first == packFloat32:
		return num(math.Float32frombits(uint32(u.unsigned(4))))
	case first == packFloat64:
		return num(math.Float64frombits(u.unsigned(8)))
	case first >= packUint8 && first < packInt8:
		return num(int64(u.unsigned(1 << (first - packUint8))))
	case first >= packInt8 && first < packInt8+4:
		width := uint64(1) << (first - packInt8)
		return num(signExtend(u.unsigned(width), int(width)))
	case first >= packMap16:
		return u.entries(u.unsigned(2<<(first-packMap16)), depth)
	case first >= packArray16:
		return u.array(u.unsigned(2<<(first-packArray16)), depth)
	case first >= packText8:
		return u.text(u.unsigned(1 << (first - packText8)))
	}
	u.vm.fail("Bad data format in input.")
	return nil
}

// signExtend returns the signed integer in the low bytes of n.
func signExtend(n uint64, bytes int) int64 {
	shift := 64 - 8*min(bytes, 8)
	return int64(n<<shift) >> shift
}

func (u *unpacker) text(n uint64) value {
	s := u.take(n)
	u.vm.pin(int64(len(s)))
	return u.vm.copied(s)
}

func (u *unpacker) array(n uint64, depth int) value {
	u.vm.pin(tableBytes)
	t := u.vm.newTable(0)
	// Nils take their places in the array, so that unpack goes on past them.
	for array := u.vm.arrayOf(t); n > 0; n-- {
		*array = append(*array, u.value(depth+1))
	}
	return t
}

func (u *unpacker) entries(n uint64, depth int) value {
	u.vm.pin(tableBytes + mapBytes)
	t := u.vm.newTable(0)
	for range n {
		u.vm.pin(keyBytes)
		u.vm.set(t, u.value(depth+1), u.value(depth+1))
	}
	return t
}
