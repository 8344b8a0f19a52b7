package script

import (
	"errors"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/ember/ember/internal/resp"
)

type (
	value = lua.LValue
	table = lua.LTable
	str   = lua.LString
	num   = lua.LNumber
)

// A Host is what a running script reaches outside Lua. The arguments of its methods are valid until they return.
type Host interface {
	// Call runs a command and returns its reply, which must stay valid until the next call.
	Call(args []string, resp3 bool) []byte
	// Permits reports whether the caller may run a command. An error, for no such command, is the text of a reply.
	Permits(args []string) (bool, error)
	// Log takes a message of redis.log, whose level is from 0, debug, to 3, warning.
	Log(level int, message string)
	// Poll is called every few microseconds, but not at all by a brief script. An error halts the script.
	Poll() error
}

// An Error is an error reply.
type Error struct {
	Text string
	// FromCommand means that a command gave this error, and the script passed it on.
	FromCommand bool
	// Halted means that the script was stopped from outside or by a limit, so that it had no say in where it ended.
	Halted bool
}

func (e *Error) Error() string { return e.Text }

func failure(text string) error { return &Error{Text: text} }

const (
	maxCalls          = 8000 // the depth of calls, which is paid for up front at 80 bytes each
	maxCoroutineCalls = 256
	maxNested         = 200 // the depth of calls that go through Go, such as pcall within pcall
	maxResults        = 8000
	keepWords         = 64 // the most arguments whose room is kept for the next call
	maxRegisters      = 1 << 18
)

// A VM runs scripts and functions, one at a time.
type VM struct {
	layout
	main                    *lua.LState
	intrinsics              []value
	trampoline, writeResult value
	limit                   int64
	version                 string
	started                 time.Time

	globals                    *table
	libraryEnv, loadingGlobals *table // what a library's code has for globals, and where that looks while it loads
	frozenMeta, sparseMeta     *table
	globalsMeta, libraryMeta   *table
	null, jsonArrayMeta        value
	coroutineStart             value
	random                     rand48
	words                      []string // the arguments of a command

	functions      []*Function // those in use, whose variables share one limit
	functionCredit int64       // the credit that the last of them left, since what they allocate can stay

	keys, args *table // KEYS and ARGV, which are empty between scripts

	run
}

// A run is the part of a VM that lasts for one script.
type run struct {
	meter
	host     Host
	out      *resp.Writer
	state    *lua.LState // the thread that is running
	catcher  int         // the first of its registers that an error unwinds
	nested   int
	yieldAt  int  // the value of nested at which that thread may yield
	thrownAt site // of the latest error
	retained []value
	resp3    bool
	json     jsonOptions
	seeded   *rand48 // after math.randomseed

	inLibrary  bool // a function or the body of a library is running
	loading    bool // the body of a library is running
	registered []*Function
}

// New returns a VM that reports a version of Redis, such as "8.8.0". The seed starts math.random.
func New(version string, seed uint32) *VM {
	vm := &VM{layout: sharedLayout(), limit: maxMemory, functionCredit: maxMemory, version: version, started: time.Now(), random: newRand48(seed)}
	vm.main = lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: maxCalls, RegistrySize: 256, RegistryMaxSize: maxRegisters, RegistryGrowStep: 2048,
	})
	vm.main.Options.CallStackSize = maxCoroutineCalls
	vm.main.SetContext(stepper{vm})
	vm.begin(nil, nil)
	vm.intrinsics = vm.newIntrinsics()
	onError := vm.onError
	vm.trampoline = vm.main.NewFunction(func(state *lua.LState) int {
		state.Panic = onError
		vm.keepUpvalues(state)
		vm.checkCallable(state.Get(1))
		state.Call(state.GetTop()-1, lua.MultRet)
		return state.GetTop()
	})
	vm.writeResult = vm.function(writeResult)
	vm.openLibraries()
	return vm
}

func (vm *VM) begin(host Host, out *resp.Writer) {
	vm.run = run{host: host, out: out, state: vm.main, yieldAt: -1, json: defaultJSONOptions()}
	vm.fuel, vm.period, vm.credit = usualPeriod, usualPeriod, vm.limit
}

// end lets go of all that the run held.
func (vm *VM) end() {
	vm.main.SetTop(0)
	if vm.charged > largeString {
		registers, _ := vm.registers(vm.main)
		clear(registers)
	}
	vm.run = run{}
}

// A Call is one use of a script or function.
type Call struct {
	// Name is how errors name the script or function.
	Name       string
	Keys, Args []string
	Host       Host
	// Out gets the result. After an error it may hold a part of one.
	Out *resp.Writer
}

// A Program is a script made ready for one VM.
type Program struct{ fn value }

// Prepare returns a program that vm can run any number of times.
func (vm *VM) Prepare(s *Script) Program { return Program{vm.prepare(s.proto, vm.globals)} }

// prepare is instantiate outside a run.
func (vm *VM) prepare(proto *lua.FunctionProto, env *table) value {
	vm.begin(nil, nil)
	defer vm.end()
	return vm.instantiate(proto, env)
}

func (vm *VM) instantiate(proto *lua.FunctionProto, env *table) value {
	return vm.call(&lua.LFunction{Proto: proto, Env: env}, vm.intrinsics...)
}

// Eval runs a program. It keeps none of the call's strings. An error is an [Error].
func (vm *VM) Eval(p Program, c Call) error {
	vm.begin(c.Host, c.Out)
	defer vm.end()
	defer vm.empty(vm.fill(vm.keys, c.Keys))
	defer vm.empty(vm.fill(vm.args, c.Args))
	return vm.answer(c.Name, p.fn)
}

// empty makes t as new, but for a small array's room.
func (vm *VM) empty(t *table) {
	array := *vm.arrayOf(t)
	if *t = (table{Metatable: lua.LNil}); cap(array) <= keepWords {
		clear(array)
		*vm.arrayOf(t) = array[:0]
	}
}

// fill appends strings to t. It is for use before the script starts, when nothing can halt it.
func (vm *VM) fill(t *table, words []string) *table {
	array := vm.arrayOf(t)
	for _, word := range words {
		*array = append(*array, str(word))
		if len(word) >= largeString {
			vm.fuel, vm.period = min(vm.fuel, shortPeriod), shortPeriod
		}
	}
	return t
}

// answer calls a function and writes its result.
func (vm *VM) answer(name string, fn value, args ...value) error {
	vm.push(vm.trampoline, fn)
	vm.push(args...)
	thrown := vm.protect(1 + len(args))
	if thrown == nil {
		t, isTable := vm.arg(1).(*table)
		if !isTable {
			vm.writeScalar(vm.arg(1))
			return nil
		}
		if text, ok := t.RawGetString("err").(str); ok {
			return &Error{Text: cString(string(text))}
		}
		vm.push(vm.trampoline, vm.writeResult, t)
		if thrown = vm.protect(2); thrown == nil {
			return nil
		}
	}
	e := vm.errorOf(thrown)
	if at := vm.thrownAt; at.proto != nil {
		e.Text += " script: " + name + ", on " + at.source() + "."
	}
	return e
}

// errorOf returns the reply for a value that was thrown and not caught.
func (vm *VM) errorOf(thrown value) *Error {
	if vm.halted != nil {
		return &Error{Text: vm.halted.Error(), Halted: true}
	}
	t, ok := thrown.(*table)
	if !ok {
		return &Error{Text: "ERR " + cString(plainText(thrown))}
	}
	text, ok := toString(t.RawGetString("err"))
	if !ok {
		text = "ERR unknown error"
	}
	return &Error{Text: cString(text), FromCommand: lua.LVAsBool(t.RawGetString(countedField))}
}

// protect calls the trampoline, which is on the stack under a function and its arguments, n values in all. It leaves
// the results in their place and returns nil, or leaves nothing and returns what was thrown.
func (vm *VM) protect(n int) (thrown value) {
	state, catcher, nested, pinned := vm.state, vm.catcher, vm.nested, vm.pinned
	_, top := vm.registers(state)
	vm.catcher = top - n
	vm.nested++
	err := state.PCall(n, lua.MultRet, nil)
	vm.keepUpvalues(state)
	if err != nil {
		vm.closeUpvalues(state, top-n) // if the interpreter itself has panicked, nothing else has
		thrown = thrownBy(err)
	}
	vm.state, vm.catcher, vm.nested, vm.pinned = state, catcher, nested, pinned
	return thrown
}

func thrownBy(err error) value {
	if e, ok := errors.AsType[*lua.ApiError](err); ok {
		return e.Object
	}
	return str(err.Error())
}

// call calls a function and returns its first result.
func (vm *VM) call(fn value, args ...value) value {
	vm.step(1)
	vm.checkCallable(fn)
	vm.push(fn)
	vm.push(args...)
	vm.nested++
	vm.state.Call(len(args), 1)
	vm.nested--
	result := vm.state.Get(-1)
	vm.state.Pop(1)
	return result
}

func (vm *VM) checkCallable(fn value) {
	if vm.nested > maxNested {
		vm.throw(str("C stack overflow"))
	}
	if fn.Type() != lua.LTFunction && vm.state.GetMetaField(fn, "__call") == lua.LNil {
		vm.throw(str("attempt to call a " + fn.Type().String() + " value"))
	}
}
