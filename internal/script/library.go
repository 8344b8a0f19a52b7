package script

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/ember/ember/internal/resp"
)

// A Function is what FCALL calls. It belongs to the VM that loaded its library, whose local variables last from call to call.
type Function struct {
	Name        string
	Description string
	Described   bool
	Flags       Flags
	callback    value
}

// maxFunctions is how many one library may register.
const maxFunctions = 10_000

// openLibraryEnv makes the globals of libraries. While one loads they are only a small "redis", and afterwards a script's.
func (vm *VM) openLibraryEnv() {
	redis := vm.module(map[string]builtin{"register_function": registerFunction, "log": logMessage}, vm.redisConstants())
	vm.loadingGlobals = vm.module(nil, map[string]value{"redis": redis})
	redis.Metatable, vm.loadingGlobals.Metatable = vm.globalsMeta, vm.globalsMeta
	vm.libraryMeta = vm.module(nil, map[string]value{"__index": vm.globals})
	vm.libraryEnv = vm.module(nil, nil)
	vm.libraryEnv.Metatable = vm.libraryMeta
}

// Keep says which functions are still in use. The variables of others no longer count against the memory limit.
func (vm *VM) Keep(functions []*Function) { vm.functions = slices.Clip(functions) }

// beginInLibrary is begin for code whose variables outlast it, and so goes on with the credit that such code has left.
func (vm *VM) beginInLibrary(host Host, out *resp.Writer) {
	vm.begin(host, out)
	vm.inLibrary, vm.credit = true, vm.functionCredit
	if vm.credit < 0 {
		vm.fuel = 0 // even a brief function is to be measured
	}
}

func (vm *VM) endInLibrary() {
	vm.functionCredit = vm.credit - int64(vm.period-vm.fuel)*stepBytes
	vm.end()
}

// Load runs the source of a library, and returns its functions, which are in use until the next [VM.Keep].
// The host gets no commands. An error is an [Error].
func (vm *VM) Load(source string, host Host) ([]*Function, error) {
	_, code, _ := cutHeader(source)
	proto, err := compile(code, libraryName)
	if err != nil {
		return nil, failure("ERR Error compiling function: " + err.Error())
	}
	body := vm.prepare(proto, vm.libraryEnv)
	vm.beginInLibrary(host, nil)
	defer vm.endInLibrary()
	vm.loading = true
	vm.libraryMeta.RawSetString("__index", vm.loadingGlobals)
	defer vm.libraryMeta.RawSetString("__index", vm.globals)

	vm.push(vm.trampoline, body)
	if thrown := vm.protect(1); thrown != nil {
		return nil, failure("ERR Error registering functions: " + vm.errorOf(thrown).Text)
	}
	if len(vm.registered) == 0 {
		return nil, failure("ERR No functions registered")
	}
	vm.functions = append(vm.functions, vm.registered...)
	return vm.registered, nil
}

// Call runs a function that vm has loaded. It may keep the call's strings. An error is an [Error].
func (vm *VM) Call(f *Function, c Call) error {
	vm.beginInLibrary(c.Host, c.Out)
	defer vm.endInLibrary()
	globals := vm.fieldsOf(vm.globals)
	globals["KEYS"], globals["ARGV"] = lua.LNil, lua.LNil
	defer func() { globals["KEYS"], globals["ARGV"] = vm.keys, vm.args }()

	// Nothing can halt the function before it starts, so its arguments are charged for afterwards.
	keys, args := vm.fill(vm.main.CreateTable(0, 0), c.Keys), vm.fill(vm.main.CreateTable(0, 0), c.Args)
	err := vm.answer(c.Name, f.callback, keys, args)
	for _, words := range [][]string{c.Keys, c.Args} {
		vm.credit -= tableBytes
		for _, word := range words {
			vm.credit -= slotBytes + valueBytes + int64(len(word))
		}
	}
	return err
}

func registerFunction(vm *VM) int {
	if !vm.loading {
		return vm.refuse("ERR redis.register_function can only be called on FUNCTION LOAD command")
	}
	f := new(Function)
	switch vm.count() {
	case 1:
		vm.describeFunction(f)
	case 2:
		f.Name = vm.textOrRefuse(vm.arg(1), "ERR first argument to redis.register_function must be a string")
		if f.callback = vm.arg(2); f.callback.Type() != lua.LTFunction {
			return vm.refuse("ERR second argument to redis.register_function must be a function")
		}
	default:
		return vm.refuse("ERR wrong number of arguments to redis.register_function")
	}
	switch all := vm.registered; {
	case !validName(f.Name):
		return vm.refuse(badName)
	case slices.ContainsFunc(all, func(other *Function) bool { return other.Name == f.Name }):
		return vm.refuse("ERR Function already exists in the library")
	case len(all) == maxFunctions:
		return vm.refuse("ERR too many functions in the library")
	}
	vm.registered = append(vm.registered, f)
	vm.retained = append(vm.retained, f.callback, str(f.Name), str(f.Description))
	return 0
}

func (vm *VM) textOrRefuse(v value, problem string) string {
	s, ok := toString(v)
	if !ok {
		vm.refuse(problem)
	}
	return s
}

// describeFunction reads the table of named arguments.
func (vm *VM) describeFunction(f *Function) {
	const given = " argument given to redis.register_function must be a "
	t, ok := vm.arg(1).(*table)
	if !ok {
		vm.refuse("ERR calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	}
	named := false
	for key, v := range vm.entries(t) {
		switch strings.ToLower(vm.textOrRefuse(key, "ERR named argument key given to redis.register_function is not a string")) {
		case "function_name":
			f.Name, named = vm.textOrRefuse(v, "ERR function_name"+given+"string"), true
		case "description":
			f.Description, f.Described = vm.textOrRefuse(v, "ERR description"+given+"string"), true
		case "callback":
			if f.callback = v; v.Type() != lua.LTFunction {
				vm.refuse("ERR callback" + given + "function")
			}
		case "flags":
			names, ok := v.(*table)
			if !ok {
				vm.refuse("ERR flags argument to redis.register_function must be a table representing function flags")
			}
			for i := 1; vm.getIndex(names, i) != lua.LNil; i++ {
				flag, known := flagNamed(strings.ToLower(plainText(vm.getIndex(names, i))))
				if !known {
					vm.refuse("ERR unknown flag given")
				}
				f.Flags |= flag
			}
		default:
			vm.refuse("ERR unknown argument given to redis.register_function")
		}
	}
	if !named {
		vm.refuse("ERR redis.register_function must get a function name argument")
	}
	if f.callback == nil {
		vm.refuse("ERR redis.register_function must get a callback argument")
	}
}
