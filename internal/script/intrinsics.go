package script

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// newIntrinsics returns the functions that rewritten code calls, in the order in which a chunk takes them.
func (vm *VM) newIntrinsics() (all []value) {
	for _, f := range []builtin{concatenate, store, storeGlobal, constructorKey, constructed, loopBound, modulo} {
		all = append(all, vm.function(f))
	}
	return all
}

// concatenate works from the right, joining at once each run of strings and numbers.
func concatenate(vm *VM) int {
	for last := vm.count(); last > 1; {
		first := last + 1
		for first > 1 && lua.LVCanConvToString(vm.arg(first-1)) {
			first--
		}
		if first < last {
			vm.state.Replace(first, vm.join(first, last))
			last = first
			continue
		}
		left, right := vm.arg(last-1), vm.arg(last)
		method := vm.metamethod(left, right, "__concat")
		if method == lua.LNil {
			if !lua.LVCanConvToString(left) {
				last--
			}
			vm.failOnArgument(last, "concatenate")
		}
		last--
		vm.state.Replace(last, vm.call(method, left, right))
	}
	return vm.give(vm.arg(1))
}

func (vm *VM) metamethod(left, right value, event string) value {
	if method := vm.state.GetMetaField(left, event); method != lua.LNil {
		return method
	}
	return vm.state.GetMetaField(right, event)
}

func (vm *VM) join(first, last int) value {
	const usualNumber = 16
	var size int64
	for i := first; i <= last; i++ {
		if s, ok := vm.arg(i).(str); ok {
			size += int64(len(s))
		} else {
			size += usualNumber
		}
	}
	vm.allocate(size)
	var joined strings.Builder
	joined.Grow(int(size))
	for i := first; i <= last; i++ {
		if s, ok := vm.arg(i).(str); ok {
			joined.WriteString(string(s))
		} else {
			var digits [32]byte
			joined.Write(appendNumber(digits[:0], vm.number(i)))
		}
	}
	return str(joined.String())
}

// maxMetatables is how long a chain of __newindex tables may be.
const maxMetatables = 100

func store(vm *VM) int {
	target, key, v := vm.arg(1), vm.arg(2), vm.arg(3)
	for range maxMetatables {
		t, isTable := target.(*table)
		method := lua.LNil
		if !isTable || t.Metatable != lua.LNil {
			method = vm.state.GetMetaField(target, "__newindex")
		}
		switch {
		case isTable && vm.frozen(t):
			vm.fail(readOnly)
		case isTable && (method == lua.LNil || vm.get(t, key) != lua.LNil):
			vm.set(t, key, v)
			return 0
		case method == lua.LNil:
			vm.state.Replace(1, target)
			vm.failOnArgument(1, "index")
		case method.Type() == lua.LTFunction:
			vm.call(method, target, key, v)
			return 0
		}
		target = method
	}
	return vm.fail("loop in settable")
}

func storeGlobal(vm *VM) int { return vm.fail(readOnly) }

func constructorKey(vm *VM) int {
	vm.checkKey(vm.arg(1))
	if i, ok := arrayIndex(vm.arg(1)); ok {
		return vm.give(sparseIndex(i))
	}
	return 1
}

// constructed counts a new table's memory, and puts the indexes that constructorKey disguised where they belong.
func constructed(vm *VM) int {
	t, ok := vm.arg(1).(*table)
	if !ok {
		return 1
	}
	listed := len(*vm.arrayOf(t))
	vm.allocate(int64(listed) * slotBytes)
	if keys, _ := vm.keysOf(t); len(keys) > 0 {
		for i := range listed {
			vm.takeSparse(t, i+1)
		}
		vm.absorb(t)
		for _, key := range keys {
			if _, sparse := key.(sparseIndex); sparse && t.RawGetH(key) != lua.LNil {
				t.Metatable = vm.sparseMeta
			}
		}
	}
	return 1
}

// loopBound lets a numeric for take a string, as in "for i = 1, ARGV[1]".
func loopBound(vm *VM) int {
	if s, ok := vm.arg(1).(str); ok {
		if n, ok := parseNumber(string(s)); ok {
			return vm.give(num(n))
		}
	}
	return 1
}

// modulo rounds as Lua's formula does, on which hashes and generators written in Lua depend.
func modulo(vm *VM) int {
	a, leftOK := toNumber(vm.arg(1))
	b, rightOK := toNumber(vm.arg(2))
	if leftOK && rightOK {
		return vm.give(num(a - float64(math.Floor(a/b)*b)))
	}
	method := vm.metamethod(vm.arg(1), vm.arg(2), "__mod")
	if method == lua.LNil && leftOK {
		vm.failOnArgument(2, "perform arithmetic on")
	} else if method == lua.LNil {
		vm.failOnArgument(1, "perform arithmetic on")
	}
	return vm.give(vm.call(method, vm.arg(1), vm.arg(2)))
}

// stringArithmetic returns the metamethods through which strings become numbers by Lua's rules, and not by Go's.
func stringArithmetic() map[string]builtin {
	methods := make(map[string]builtin)
	for event, op := range map[string]func(a, b float64) float64{
		"__add": func(a, b float64) float64 { return a + b },
		"__sub": func(a, b float64) float64 { return a - b },
		"__mul": func(a, b float64) float64 { return a * b },
		"__div": func(a, b float64) float64 { return a / b },
		"__pow": math.Pow,
		"__unm": func(a, _ float64) float64 { return -a },
	} {
		methods[event] = func(vm *VM) int {
			left, right := vm.arg(1), vm.arg(vm.count())
			a, leftOK := toNumber(left)
			b, rightOK := toNumber(right)
			if leftOK && rightOK {
				return vm.give(num(op(a, b)))
			}
			if method := vm.state.GetMetaField(right, event); method != lua.LNil && right.Type() != lua.LTString {
				return vm.give(vm.call(method, left, right))
			}
			return vm.fail(vm.arithmeticError(vm.siteAt(vm.state, 1), left, right))
		}
	}
	return methods
}
