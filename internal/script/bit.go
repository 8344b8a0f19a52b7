package script

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

func bitFunctions() map[string]builtin {
	functions := map[string]builtin{"tohex": toHex}
	for name, f := range map[string]func(uint32) uint32{
		"tobit": func(x uint32) uint32 { return x }, "bnot": func(x uint32) uint32 { return ^x }, "bswap": bits.ReverseBytes32,
	} {
		functions[name] = func(vm *VM) int { return vm.give(num(int32(f(vm.bits(1))))) }
	}
	for name, f := range map[string]func(x uint32, n int) uint32{
		"lshift": func(x uint32, n int) uint32 { return x << n }, "rshift": func(x uint32, n int) uint32 { return x >> n },
		"arshift": func(x uint32, n int) uint32 { return uint32(int32(x) >> n) },
		"rol":     bits.RotateLeft32, "ror": func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) },
	} {
		functions[name] = func(vm *VM) int { return vm.give(num(int32(f(vm.bits(1), int(vm.bits(2)%32))))) }
	}
	for name, f := range map[string]func(a, b uint32) uint32{
		"band": func(a, b uint32) uint32 { return a & b }, "bor": func(a, b uint32) uint32 { return a | b },
		"bxor": func(a, b uint32) uint32 { return a ^ b },
	} {
		functions[name] = func(vm *VM) int {
			x := vm.bits(1)
			for i := vm.count(); i > 1; i-- {
				x = f(x, vm.bits(i))
			}
			return vm.give(num(int32(x)))
		}
	}
	return functions
}

// bits returns argument n, rounded, modulo 2^32. Adding 2^52+2^51 leaves that in the low bits of a float.
func (vm *VM) bits(n int) uint32 { return uint32(math.Float64bits(vm.number(n) + (1<<52 + 1<<51))) }

func toHex(vm *VM) int {
	digits, width := strconv.FormatUint(1<<32|uint64(vm.bits(1)), 16), int64(8)
	if vm.count() >= 2 {
		width = int64(int32(vm.bits(2)))
	}
	if width < 0 {
		digits, width = strings.ToUpper(digits), -width
	}
	return vm.give(str(digits[9-min(width, 8):]))
}
