package script

import (
	"slices"
	"strings"
)

func stringFunctions() map[string]builtin {
	return map[string]builtin{
		"byte": stringBytes, "char": stringOfBytes, "format": format, "gsub": substitute, "rep": repeat,
		"gmatch": matchAll, "gfind": matchAll,
		"find":  func(vm *VM) int { return vm.search(true) },
		"match": func(vm *VM) int { return vm.search(false) },
		"len":   func(vm *VM) int { return vm.give(num(len(vm.text(1)))) },
		"dump":  func(vm *VM) int { vm.callback(1); return vm.fail("unable to dump given function") },
		"sub":   func(vm *VM) int { return vm.give(vm.copied(span(vm.text(1), vm.integer(2), vm.integerOr(3, -1)))) },
		"lower": transform(flipCase('A', 'Z')), "upper": transform(flipCase('a', 'z')), "reverse": transform(slices.Reverse[[]byte]),
	}
}

// position turns an index that may count from the end into one that counts from 1.
func position(s string, i int) int {
	if i < 0 {
		return max(0, i+len(s)+1)
	}
	return i
}

func span(s string, first, last int) string {
	first, last = max(position(s, first), 1), min(position(s, last), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func transform(edit func([]byte)) builtin {
	return func(vm *VM) int {
		out := buffer{vm: vm}
		out.add(vm.text(1))
		edit(out.b)
		return vm.give(out.value())
	}
}

func flipCase(low, high byte) func([]byte) {
	return func(b []byte) {
		for i, c := range b {
			if low <= c && c <= high {
				b[i] ^= 0x20
			}
		}
	}
}

func stringBytes(vm *VM) int {
	s := vm.text(1)
	first := position(s, vm.integerOr(2, 1))
	s = span(s, first, vm.integerOr(3, first))
	if len(s)+vm.count() > maxResults {
		return vm.fail("stack overflow (string slice too long)")
	}
	for i := range len(s) {
		vm.push(num(s[i]))
	}
	return len(s)
}

func stringOfBytes(vm *VM) int {
	out := buffer{vm: vm}
	for i := 1; i <= vm.count(); i++ {
		c := vm.integer(i)
		vm.require(c >= 0 && c <= 0xff, i, "invalid value")
		out.addBytes(byte(c))
	}
	return vm.give(out.value())
}

func repeat(vm *VM) int {
	s, times := vm.text(1), max(0, vm.integer(2))
	vm.allocate(int64(len(s)) * int64(times))
	return vm.give(str(strings.Repeat(s, times)))
}
