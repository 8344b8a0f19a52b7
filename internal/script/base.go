package script

import (
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openLibraries() {
	vm.frozenMeta = vm.module(nil, nil)
	vm.sparseMeta = vm.module(map[string]builtin{"__index": rawGet}, nil)
	vm.globalsMeta = vm.module(map[string]builtin{"__index": missingGlobal}, nil)
	vm.keys, vm.args = vm.newTable(0), vm.newTable(0)
	vm.null = vm.main.NewUserData()

	stringModule := vm.module(stringFunctions(), nil)
	vm.main.SetMetatable(str(""), vm.module(stringArithmetic(), map[string]value{"__index": stringModule}))

	next, nextIndex := vm.function(nextEntry), vm.function(nextElement)
	vm.globals = vm.module(map[string]builtin{
		"assert": assert, "collectgarbage": collectGarbage, "error": raise, "gcinfo": memoryInUse,
		"getmetatable": func(vm *VM) int { return vm.give(vm.metatable(vm.given(1))) }, "setmetatable": setMetatable,
		"ipairs": func(vm *VM) int { return vm.give(nextIndex, vm.table(1), num(0)) },
		"pairs":  func(vm *VM) int { return vm.give(next, vm.table(1), lua.LNil) },
		"load":   load, "loadstring": loadString, "pcall": pcall, "xpcall": xpcall,
		"rawequal": func(vm *VM) int { return vm.give(lua.LBool(vm.given(1) == vm.given(2))) },
		"rawget":   rawGet, "rawset": rawSet, "select": selectArguments, "tonumber": convertToNumber,
		"tostring": convertToString, "unpack": unpack,
		"type": func(vm *VM) int { return vm.give(str(vm.given(1).Type().String())) },
	}, map[string]value{
		"_VERSION": str("Lua 5.1"), "next": next, "KEYS": vm.keys, "ARGV": vm.args,
		"string": stringModule, "table": vm.module(tableFunctions(), nil), "math": vm.mathModule(),
		"os": vm.module(map[string]builtin{"clock": clock}, nil), "bit": vm.module(bitFunctions(), nil),
		"redis": vm.redisModule(), "cjson": vm.jsonModule(), "cmsgpack": vm.msgpackModule(),
		"struct": vm.module(structFunctions(), nil),
	})
	vm.globals.RawSetString("_G", vm.globals)
	vm.globals.RawSetString("coroutine", vm.coroutineModule())
	vm.globals.Metatable = vm.globalsMeta
	vm.openLibraryEnv()
}

func missingGlobal(vm *VM) int {
	name, ok := toString(vm.arg(2))
	if !ok {
		return vm.fail("Second argument to luaProtectedTableError must be a string or number")
	}
	return vm.fail("Script attempted to access nonexistent global variable '" + name + "'")
}

func clock(vm *VM) int { return vm.give(num(time.Since(vm.started).Seconds())) }

func assert(vm *VM) int {
	if lua.LVIsFalse(vm.given(1)) {
		return vm.fail(vm.textOr(2, "assertion failed!"))
	}
	return vm.count()
}

func raise(vm *VM) int {
	level := vm.integerOr(2, 1)
	if message, ok := toString(vm.arg(1)); ok && level > 0 {
		vm.allocate(int64(len(message)))
		return vm.throw(str(vm.siteAt(vm.state, level).prefix() + message))
	}
	return vm.throw(vm.arg(1))
}

// collectGarbage leaves the host's collector alone: a script's garbage never counts against it.
func collectGarbage(vm *VM) int {
	if vm.arg(1) != lua.LNil {
		switch vm.option(1, "count", "step", "collect", "stop", "restart", "setpause", "setstepmul") {
		case 0:
			return memoryInUse(vm)
		case 1:
			return vm.give(lua.LTrue)
		}
	}
	return vm.give(num(0))
}

func memoryInUse(vm *VM) int { return vm.give(num(vm.reachable(vm.limit) >> 10)) }

func setMetatable(vm *VM) int {
	t, meta := vm.table(1), vm.arg(2)
	vm.require(vm.count() >= 2 && (meta == lua.LNil || meta.Type() == lua.LTTable), 2, "nil or table expected")
	if vm.state.GetMetaField(t, "__metatable") != lua.LNil {
		return vm.fail("cannot change a protected metatable")
	}
	vm.setMetatable(vm.writable(t), meta)
	return vm.give(t)
}

func rawGet(vm *VM) int { return vm.give(vm.get(vm.table(1), vm.given(2))) }

func rawSet(vm *VM) int {
	t, key, v := vm.table(1), vm.given(2), vm.given(3)
	vm.set(vm.writable(t), key, v)
	return vm.give(t)
}

func nextEntry(vm *VM) int {
	t := vm.table(1)
	if key, v, _ := vm.entryFrom(t, vm.placeAfter(t, vm.arg(2))); key != lua.LNil {
		return vm.give(key, v)
	}
	return vm.give(lua.LNil)
}

func nextElement(vm *VM) int {
	i := vm.integer(2) + 1
	if v := vm.getIndex(vm.table(1), i); v != lua.LNil {
		return vm.give(num(i), v)
	}
	return 0
}

func selectArguments(vm *VM) int {
	count := vm.count()
	if s, ok := vm.arg(1).(str); ok && strings.HasPrefix(string(s), "#") {
		return vm.give(num(count - 1))
	}
	i := min(vm.integer(1), count)
	if i < 0 {
		i += count
	}
	vm.require(i >= 1, 1, "index out of range")
	return count - i
}

func unpack(vm *VM) int {
	t := vm.table(1)
	first, last := vm.integerOr(2, 1), vm.integerOr(3, t.Len())
	if int64(last)-int64(first)+int64(vm.count()) >= maxResults {
		return vm.fail("too many results to unpack")
	}
	for i := first; i <= last; i++ {
		vm.push(vm.getIndex(t, i))
	}
	return int(max(0, int64(last)-int64(first)+1))
}

func convertToNumber(vm *VM) int {
	base := vm.integerOr(2, 10)
	if base == 10 {
		if n, ok := toNumber(vm.given(1)); ok {
			return vm.give(num(n))
		}
		return vm.give(lua.LNil)
	}
	digits := strings.Trim(cString(vm.text(1)), blanks)
	vm.require(base >= 2 && base <= 36, 2, "base out of range")
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if base == 16 && len(digits) > 2 && strings.EqualFold(digits[:2], "0x") {
		digits = digits[2:]
	}
	n, err := strconv.ParseUint(digits, base, 64) // out of range it gives the greatest, as C does
	if err != nil && n == 0 {
		return vm.give(lua.LNil)
	}
	if negative && err == nil {
		n = -n
	}
	return vm.give(num(n))
}

func convertToString(vm *VM) int {
	v := vm.given(1)
	if method := vm.state.GetMetaField(v, "__tostring"); method != lua.LNil {
		return vm.give(vm.call(method, v))
	}
	if v == vm.null {
		return vm.give(str("userdata: (nil)"))
	}
	return vm.give(str(plainText(v)))
}

// try calls the function and arguments that are all of the stack, and returns what pcall does.
func (vm *VM) try() (thrown value) {
	vm.state.Insert(vm.trampoline, 1)
	if thrown = vm.protect(vm.count() - 1); thrown == nil {
		vm.state.Insert(lua.LTrue, 1)
	}
	vm.stopIfHalted()
	return thrown
}

func pcall(vm *VM) int {
	vm.given(1)
	thrown := vm.try()
	if thrown == nil {
		return vm.count()
	}
	if t, ok := thrown.(*table); ok && lua.LVCanConvToString(t.RawGetString("err")) {
		thrown = t.RawGetString("err") // older scripts expect the error of redis.call to be a string
	}
	return vm.give(lua.LFalse, thrown)
}

func xpcall(vm *VM) int {
	handler := vm.given(2)
	vm.state.SetTop(1)
	vm.retained = append(vm.retained, handler)
	thrown := vm.try()
	vm.retained = vm.retained[:len(vm.retained)-1]
	if thrown == nil {
		return vm.count()
	}
	vm.push(handler, thrown)
	if vm.try() != nil {
		return vm.give(lua.LFalse, str("error in error handling"))
	}
	return vm.give(lua.LFalse, vm.arg(2))
}

func loadString(vm *VM) int { return vm.load(vm.text(1), vm.textOr(2, vm.text(1))) }

func load(vm *VM) int {
	name, reader := vm.textOr(2, "=(load)"), vm.callback(1)
	source := buffer{vm: vm}
	for {
		piece := vm.call(reader)
		text, ok := toString(piece)
		if !ok && piece != lua.LNil {
			return vm.give(lua.LNil, str(vm.siteAt(vm.state, 1).prefix()+"reader function must return a string"))
		}
		if text == "" {
			return vm.load(string(source.b), name)
		}
		source.add(text)
	}
}

func (vm *VM) load(source, name string) int {
	// No measurement sees compiled code, so it counts for the rest of the run.
	const codeBytes, bytesPerCharacter, longestName = 2 << 10, 16, 43
	size := codeBytes + bytesPerCharacter*int64(min(len(source), maxSource))
	vm.compiled += size
	vm.allocate(size)

	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		name = strings.Clone(name[1:min(len(name), longestName)])
	} else if line, _, _ := strings.Cut(name[:min(len(name), longestName)], "\n"); line != name {
		name = `[string "` + line + `..."]`
	} else {
		name = `[string "` + name + `"]`
	}
	proto, err := compile(source, name)
	if err != nil {
		return vm.give(lua.LNil, str(err.Error()))
	}
	return vm.give(vm.instantiate(proto, vm.globals))
}
