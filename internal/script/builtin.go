package script

import (
	"maps"
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A builtin is a function in Go that Lua can call. It returns how many of the values on top of the stack are its results.
type builtin func(*VM) int

func (vm *VM) function(f builtin) *lua.LFunction {
	return vm.main.NewFunction(func(*lua.LState) int {
		pinned := vm.pinned
		results := f(vm)
		vm.pinned = pinned
		return results
	})
}

// module returns a frozen table of functions and other fields.
func (vm *VM) module(functions map[string]builtin, fields map[string]value) *table {
	t := vm.main.CreateTable(0, len(functions)+len(fields))
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		t.RawSetString(name, vm.function(functions[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		t.RawSetString(name, fields[name])
	}
	if vm.frozenMeta != nil {
		t.Metatable = vm.frozenMeta
	}
	return t
}

func (vm *VM) count() int { return vm.state.GetTop() }

// arg returns argument n, counted from 1, or nil.
func (vm *VM) arg(n int) value { return vm.state.Get(n) }

func (vm *VM) push(values ...value) {
	for _, v := range values {
		vm.state.Push(v)
	}
}

// give ends a builtin with some results.
func (vm *VM) give(results ...value) int {
	vm.push(results...)
	return len(results)
}

func (vm *VM) badArgument(n int, problem string) int {
	at := vm.siteAt(vm.state, 1)
	kind, name := at.describe(at.instruction().a())
	switch kind {
	case "":
		name = "?"
	case "method":
		if n--; n == 0 {
			return vm.failf("calling '%s' on bad self (%s)", name, problem)
		}
	}
	return vm.failf("bad argument #%d to '%s' (%s)", n, name, problem)
}

// require fails with a problem of argument n, unless ok.
func (vm *VM) require(ok bool, n int, problem string) {
	if !ok {
		vm.badArgument(n, problem)
	}
}

func (vm *VM) wrongType(n int, want string) {
	got := vm.arg(n).Type().String()
	if n > vm.count() {
		got = "no value"
	}
	vm.badArgument(n, want+" expected, got "+got)
}

// given returns argument n, which may be nil but not absent.
func (vm *VM) given(n int) value {
	vm.require(n <= vm.count(), n, "value expected")
	return vm.arg(n)
}

func (vm *VM) table(n int) *table {
	t, ok := vm.arg(n).(*table)
	if !ok {
		vm.wrongType(n, "table")
	}
	return t
}

func (vm *VM) callback(n int) value {
	if vm.arg(n).Type() != lua.LTFunction {
		vm.wrongType(n, "function")
	}
	return vm.arg(n)
}

func (vm *VM) text(n int) string {
	s, ok := toString(vm.arg(n))
	if !ok {
		vm.wrongType(n, "string")
	}
	return s
}

func (vm *VM) textOr(n int, absent string) string {
	if vm.arg(n) == lua.LNil {
		return absent
	}
	return vm.text(n)
}

func (vm *VM) number(n int) float64 {
	f, ok := toNumber(vm.arg(n))
	if !ok {
		vm.wrongType(n, "number")
	}
	return f
}

// integer returns argument n without its fraction. It is kept within 32 bits, less some room to add and subtract.
func (vm *VM) integer(n int) int {
	const most = math.MaxInt32 - 1
	f := vm.number(n)
	if math.IsNaN(f) {
		return 0 // as C's conversions leave it
	}
	return int(max(-most, min(truncate(f), most)))
}

func (vm *VM) integerOr(n, absent int) int {
	if vm.arg(n) == lua.LNil {
		return absent
	}
	return vm.integer(n)
}

// option returns which of some words argument n is.
func (vm *VM) option(n int, words ...string) int {
	i := slices.Index(words, vm.text(n))
	if i < 0 {
		vm.badArgument(n, "invalid option '"+vm.text(n)+"'")
	}
	return i
}

// copied returns s as a value of its own, which does not keep a longer string alive.
func (vm *VM) copied(s string) value {
	vm.allocate(int64(len(s)))
	return str(strings.Clone(s))
}

// cString returns s up to its first NUL, as far as Redis reads some strings.
func cString(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}
