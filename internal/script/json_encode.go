package script

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

// jsonOptions are the settings of one cjson module. A switch is 0 or 1.
type jsonOptions struct {
	convertSparse, sparseRatio, sparseSafe int
	encodeDepth, decodeDepth, precision    int
	keepBuffer, markArrays                 int
	encodeInvalid, decodeInvalid           int // encodeInvalid may be invalidAsNull too
}

const (
	invalidAsNull = 2
	// maxJSONDepth is how deep cjson goes, whatever a script sets.
	maxJSONDepth = 8000
)

func defaultJSONOptions() jsonOptions {
	return jsonOptions{sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000, precision: 14, keepBuffer: 1, decodeInvalid: 1}
}

func (vm *VM) jsonModule() *table {
	vm.jsonArrayMeta = vm.module(nil, map[string]value{"__is_cjson_array": lua.LTrue})
	return vm.jsonModuleWith(&vm.json)
}

func (vm *VM) jsonModuleWith(o *jsonOptions) *table {
	setting := func(each ...func(vm *VM, n int) value) builtin {
		return func(vm *VM) int {
			vm.require(vm.count() <= len(each), len(each)+1, "found too many arguments")
			vm.state.SetTop(len(each))
			for i, set := range each {
				vm.push(set(vm, i+1))
			}
			return len(each)
		}
	}
	const most = math.MaxInt32
	return vm.module(map[string]builtin{
		"encode": o.encode, "decode": o.decode,
		"encode_sparse_array":        setting(switchSetting(&o.convertSparse), rangeSetting(&o.sparseRatio, 0, most), rangeSetting(&o.sparseSafe, 0, most)),
		"encode_max_depth":           setting(rangeSetting(&o.encodeDepth, 1, most)),
		"decode_max_depth":           setting(rangeSetting(&o.decodeDepth, 1, most)),
		"encode_number_precision":    setting(rangeSetting(&o.precision, 1, 14)),
		"encode_keep_buffer":         setting(switchSetting(&o.keepBuffer)),
		"encode_invalid_numbers":     setting(switchSetting(&o.encodeInvalid, "null")),
		"decode_invalid_numbers":     setting(switchSetting(&o.decodeInvalid)),
		"decode_array_with_array_mt": setting(switchSetting(&o.markArrays)),
		"new": func(vm *VM) int {
			const moduleBytes = 8 << 10
			vm.allocate(moduleBytes)
			module := vm.jsonModuleWith(new(defaultJSONOptions()))
			module.Metatable = lua.LNil
			return vm.give(module)
		},
	}, map[string]value{"null": vm.null, "_NAME": str("cjson"), "_VERSION": str("2.1.0")})
}

func rangeSetting(setting *int, low, high int) func(*VM, int) value {
	return func(vm *VM, n int) value {
		v := vm.integerOr(n, *setting)
		if v < low || v > high {
			vm.badArgument(1, "expected integer between "+plainText(num(low))+" and "+plainText(num(high)))
		}
		*setting = v
		return num(v)
	}
}

func switchSetting(setting *int, more ...string) func(*VM, int) value {
	words := append([]string{"off", "on"}, more...)
	return func(vm *VM, n int) value {
		switch vm.arg(n) {
		case lua.LNil:
		case lua.LFalse:
			*setting = 0
		case lua.LTrue:
			*setting = 1
		default:
			*setting = vm.option(n, words...)
		}
		if *setting > 1 {
			return str(words[*setting])
		}
		return lua.LBool(*setting == 1)
	}
}

type jsonEncoder struct {
	*jsonOptions
	buffer
}

func (o *jsonOptions) encode(vm *VM) int {
	vm.require(vm.count() == 1, 1, "expected 1 argument")
	e := jsonEncoder{o, buffer{vm: vm}}
	e.write(vm.arg(1), 1)
	return vm.give(e.value())
}

func (e *jsonEncoder) refuse(v value, why string) {
	e.vm.failf("Cannot serialise %s: %s", v.Type(), why)
}

func (e *jsonEncoder) write(v value, depth int) {
	e.vm.step(1)
	switch v := v.(type) {
	case str:
		e.text(string(v))
	case num:
		e.number(float64(v))
	case lua.LBool:
		e.add(v.String())
	case *table:
		if depth > min(e.encodeDepth, maxJSONDepth) {
			e.vm.failf("Cannot serialise, excessive nesting (%d)", depth)
		}
		if length, ok := e.arrayLength(v); ok {
			e.array(v, length, depth)
		} else {
			e.object(v, depth)
		}
	default:
		if v != lua.LNil && v != e.vm.null {
			e.refuse(v, "type not supported")
		}
		e.add("null")
	}
}

func (e *jsonEncoder) number(f float64) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		switch e.encodeInvalid {
		case 0:
			e.refuse(num(f), "must not be NaN or Inf")
		case invalidAsNull:
			e.add("null")
			return
		}
		if math.IsNaN(f) {
			f = math.NaN() // with no sign
		}
	}
	var digits [32]byte
	e.addBytes(appendFloat(digits[:0], f, 'g', e.precision)...)
}

func (e *jsonEncoder) text(s string) {
	const hex, letters = "0123456789abcdef", "btn?fr"
	e.add(`"`)
	plain := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' && c != '/' && c != 0x7f {
			continue
		}
		e.vm.step(1)
		e.add(s[plain:i])
		switch plain = i + 1; {
		case c >= '\b' && c <= '\r' && c != '\v':
			e.addBytes('\\', letters[c-'\b'])
		case c < ' ' || c == 0x7f:
			e.addBytes('\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		default:
			e.addBytes('\\', c)
		}
	}
	e.add(s[plain:])
	e.add(`"`)
}

// arrayLength reports whether t is written as an array: its keys are all indexes, and not too few of them.
func (e *jsonEncoder) arrayLength(t *table) (length int, ok bool) {
	if lua.LVAsBool(e.vm.state.GetMetaField(t, "__is_cjson_array")) {
		return t.Len(), true
	}
	var greatest, count float64
	for key := range e.vm.entries(t) {
		i, ok := key.(num)
		if !ok || i < 1 || float64(i) != math.Floor(float64(i)) {
			return 0, false
		}
		greatest, count = max(greatest, float64(i)), count+1
	}
	if e.sparseRatio > 0 && greatest > count*float64(e.sparseRatio) && greatest > float64(e.sparseSafe) {
		if e.convertSparse == 0 {
			e.refuse(t, "excessively sparse array")
		}
		return 0, false
	}
	return int(min(greatest, math.MaxInt32)), count > 0
}

func (e *jsonEncoder) array(t *table, length, depth int) {
	e.add("[")
	for i := range length {
		if i > 0 {
			e.add(",")
		}
		e.write(e.vm.getIndex(t, i+1), depth+1)
	}
	e.add("]")
}

func (e *jsonEncoder) object(t *table, depth int) {
	e.add("{")
	separator := ""
	for key, v := range e.vm.entries(t) {
		e.add(separator)
		switch key := key.(type) {
		case str:
			e.text(string(key))
		case num:
			e.add(`"`)
			e.number(float64(key))
			e.add(`"`)
		default:
			e.refuse(key, "table key must be a number or string")
		}
		e.add(":")
		e.write(v, depth+1)
		separator = ","
	}
	e.add("}")
}
