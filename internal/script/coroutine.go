package script

import (
	"slices"
	"sync"

	lua "github.com/yuin/gopher-lua"
)

// coroutineSource is the part that must be in Lua, since nothing can yield through a function in Go.
const coroutineSource = `
local enter, suspend, pass = ...
return function(f, ...) enter() return pass(true, f(...)) end, function(...) return pass(suspend(...)) end`

var coroutineCode = sync.OnceValues(func() (*lua.FunctionProto, error) { return compile(coroutineSource, "coroutine") })

func (vm *VM) coroutineModule() *table {
	proto, err := coroutineCode()
	if err != nil {
		panic(err) // the source is a constant
	}
	vm.push(vm.instantiate(proto, vm.globals), vm.function(enterCoroutine), vm.function(suspend), vm.function((*VM).count))
	vm.main.Call(3, 2)
	start, yield := vm.main.Get(-2), vm.main.Get(-1)
	vm.main.Pop(2)
	vm.coroutineStart = start
	return vm.module(map[string]builtin{
		"create": func(vm *VM) int { return vm.give(vm.newCoroutine()) },
		"resume": resume, "running": running, "wrap": wrap,
		"status": func(vm *VM) int { return vm.give(str(vm.status(vm.coroutine()))) },
	}, map[string]value{"yield": yield})
}

func enterCoroutine(vm *VM) int {
	vm.state.Panic = vm.onError
	vm.keepUpvalues(vm.state)
	return 0
}

func suspend(vm *VM) int {
	if vm.nested != vm.yieldAt {
		return vm.throw(str("attempt to yield across metamethod/C-call boundary"))
	}
	vm.state.Insert(lua.LTrue, 1) // Resume would turn no values into one nil
	return -1
}

// newCoroutine returns a thread that has its function on its stack until it starts.
func (vm *VM) newCoroutine() *lua.LState {
	fn, ok := vm.arg(1).(*lua.LFunction)
	vm.require(ok && !fn.IsG, 1, "Lua function expected")
	vm.allocate(threadBytes)
	thread, cancel := vm.main.NewThread()
	cancel()
	thread.SetContext(stepper{vm})
	thread.Push(fn)
	return thread
}

func (vm *VM) coroutine() *lua.LState {
	thread, ok := vm.arg(1).(*lua.LState)
	vm.require(ok, 1, "coroutine expected")
	return thread
}

func (vm *VM) status(thread *lua.LState) string {
	switch {
	case thread == vm.state:
		return "running"
	case thread.Dead:
		return "dead"
	case thread.Parent != nil:
		return "normal"
	}
	return "suspended"
}

func running(vm *VM) int {
	if vm.state == vm.main {
		return vm.give(lua.LNil)
	}
	return vm.give(vm.state)
}

// resume runs a thread with the arguments from first on, and returns its results or what it threw.
func (vm *VM) resume(thread *lua.LState, first int) (results []value, thrown value) {
	if status := vm.status(thread); status != "suspended" {
		return nil, str("cannot resume " + status + " coroutine")
	}
	if vm.nested > maxNested {
		return nil, str("C stack overflow")
	}
	var args []value
	if vm.siteAt(thread, 0) == (site{}) {
		args = append(args, thread.Get(1))
	}
	for i := first; i <= vm.count(); i++ {
		args = append(args, vm.arg(i))
	}
	start, _ := vm.coroutineStart.(*lua.LFunction)

	state, catcher, nested, yieldAt := vm.state, vm.catcher, vm.nested, vm.yieldAt
	vm.state, vm.catcher, vm.nested, vm.yieldAt = thread, 0, nested+1, nested+1
	outcome, err, results := state.Resume(thread, start, args...)
	vm.state, vm.catcher, vm.nested, vm.yieldAt = state, catcher, nested, yieldAt
	vm.stopIfHalted()
	if outcome == lua.ResumeError {
		return nil, thrownBy(err)
	}
	return slices.Delete(results, 0, 1), nil
}

func resume(vm *VM) int {
	results, thrown := vm.resume(vm.coroutine(), 2)
	if thrown != nil {
		return vm.give(lua.LFalse, thrown)
	}
	return vm.give(lua.LTrue) + vm.give(results...)
}

func wrap(vm *VM) int {
	thread := vm.newCoroutine()
	// The thread is an upvalue too, for the measurement to find.
	return vm.give(vm.main.NewClosure(vm.function(func(vm *VM) int {
		results, thrown := vm.resume(thread, 1)
		if thrown == nil {
			return vm.give(results...)
		}
		if message, ok := toString(thrown); ok {
			vm.allocate(int64(len(message)))
			return vm.fail(message)
		}
		return vm.throw(thrown)
	}).GFunction, thread))
}
