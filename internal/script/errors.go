package script

import (
	"fmt"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// throw raises an error. It never returns: its result is there so that a builtin can end with it.
func (vm *VM) throw(v value) int {
	if vm.thrownAt = vm.siteAt(vm.state, 0); vm.thrownAt.proto == nil {
		vm.thrownAt = vm.siteAt(vm.state, 1)
	}
	vm.closeUpvalues(vm.state, vm.catcher)
	// Given no trace, gopher-lua would build one, with a line for every tail call ever made.
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: v, StackTrace: "none"})
}

// fail throws a message from a builtin, with the position of its caller.
func (vm *VM) fail(message string) int {
	return vm.throw(str(vm.siteAt(vm.state, 1).prefix() + message))
}

func (vm *VM) failf(format string, args ...any) int { return vm.fail(fmt.Sprintf(format, args...)) }

// failOnArgument is for an intrinsic whose argument is of the wrong type for an operation.
func (vm *VM) failOnArgument(n int, operation string) {
	at := vm.siteAt(vm.state, 1)
	vm.fail(at.typeError(operation, at.instruction().a()+n, vm.arg(n)))
}

// onError takes the errors that the interpreter raises, and throws them in Lua's words.
func (vm *VM) onError(state *lua.LState) {
	at := vm.siteAt(state, 0)
	message := state.Get(-1).String()
	if _, rest, ok := strings.Cut(message, at.prefix()); ok && at.proto != nil {
		message = at.prefix() + vm.reword(at, rest)
	}
	vm.throw(str(strings.Replace(message, "registry overflow", "stack overflow", 1)))
}

func (vm *VM) reword(at site, message string) string {
	registers, _ := vm.registers(vm.state)
	operand := func(n int) value {
		if n >= constantBit {
			return at.proto.Constants[n-constantBit]
		}
		if v := registers[at.base+n]; v != nil {
			return v
		}
		return lua.LNil
	}
	in := at.instruction()
	switch {
	case strings.HasPrefix(message, "attempt to index"):
		return at.typeError("index", in.b(), operand(in.b()))
	case strings.HasPrefix(message, "attempt to call"):
		if in.op() == lua.OP_TFORLOOP {
			return at.typeError("call", constantBit, operand(in.a()))
		}
		return at.typeError("call", in.a(), operand(in.a()))
	case strings.HasPrefix(message, "cannot perform"):
		return vm.arithmeticError(at, operand(in.b()), operand(in.c()))
	case message == "__unm undefined":
		return vm.arithmeticError(at, operand(in.b()), operand(in.b()))
	case message == "__len undefined":
		return at.typeError("get length of", in.b(), operand(in.b()))
	case strings.HasPrefix(message, "attempt to compare"):
		return comparisonError(operand(in.b()), operand(in.c()))
	case strings.HasPrefix(message, "for statement"):
		return "'for' " + strings.Replace(strings.Fields(message)[2], "init", "initial value", 1) + " must be a number"
	case message == "too many recursions in gettable":
		return "loop in gettable"
	}
	return message
}

func comparisonError(left, right value) string {
	if left.Type() == right.Type() {
		return "attempt to compare two " + left.Type().String() + " values"
	}
	return "attempt to compare " + left.Type().String() + " with " + right.Type().String()
}

func (*VM) arithmeticError(at site, left, right value) string {
	register, culprit := at.instruction().b(), left
	if _, ok := toNumber(left); ok {
		register, culprit = at.instruction().c(), right
	}
	return at.typeError("perform arithmetic on", register, culprit)
}

// An instruction is one of gopher-lua's: 6 bits of operation, then the operands A, C and B.
type instruction uint32

// constantBit marks an operand that is a constant, and not a register.
const constantBit = 1 << 8

func (in instruction) op() int { return int(in >> 26) }
func (in instruction) a() int  { return int(in >> 18 & 0xff) }
func (in instruction) c() int  { return int(in >> 9 & 0x1ff) }
func (in instruction) b() int  { return int(in & 0x1ff) }
func (in instruction) bx() int { return int(in & 0x3ffff) }

func (at site) instruction() instruction {
	if at.proto == nil {
		return 0
	}
	return instruction(at.proto.Code[at.pc])
}

func (at site) position() string {
	return at.proto.SourceName + ":" + strconv.Itoa(at.proto.DbgSourcePositions[at.pc])
}

// prefix returns what starts a message about the site.
func (at site) prefix() string {
	if at.proto == nil {
		return ""
	}
	return at.position() + ": "
}

// source returns the site as the end of an error reply shows it.
func (at site) source() string {
	if rest, loaded := strings.CutPrefix(at.position(), `[string "`); loaded {
		return strings.Replace(rest, `"]:`, ":", 1)
	}
	return "@" + at.position()
}

func (at site) typeError(operation string, register int, v value) string {
	if kind, name := at.describe(register); kind != "" {
		return fmt.Sprintf("attempt to %s %s '%s' (a %s value)", operation, kind, name, v.Type())
	}
	return fmt.Sprintf("attempt to %s a %s value", operation, v.Type())
}

// describe says what a register stands for in the source, going by the last instruction that wrote it.
func (at site) describe(register int) (kind, name string) {
	if at.proto == nil || register >= constantBit {
		return "", ""
	}
	if name := at.local(register); name != "" && name[0] != '(' {
		return "local", name
	}
	constant := func(n int) string {
		if n >= constantBit {
			if s, ok := at.proto.Constants[n-constantBit].(str); ok {
				return string(s)
			}
		}
		return "?"
	}
	for at.pc--; at.pc >= 0; at.pc-- {
		in := at.instruction()
		if in.a() != register {
			continue
		}
		switch in.op() {
		case lua.OP_JMP, lua.OP_EQ, lua.OP_LT, lua.OP_LE, lua.OP_NOP:
			continue // their A is no register
		case lua.OP_MOVE, lua.OP_MOVEN:
			if in.b() < register {
				return at.describe(in.b())
			}
		case lua.OP_GETGLOBAL:
			return "global", at.proto.Constants[in.bx()].String()
		case lua.OP_GETUPVAL:
			return "upvalue", at.proto.DbgUpvalues[in.b()]
		case lua.OP_GETTABLE, lua.OP_GETTABLEKS:
			return "field", constant(in.c())
		case lua.OP_SELF:
			return "method", constant(in.c())
		}
		break
	}
	return "", ""
}

func (at site) local(register int) string {
	for _, local := range at.proto.DbgLocals {
		if local.StartPc <= at.pc && at.pc <= local.EndPc {
			if register--; register < 0 {
				return local.Name
			}
		}
	}
	return ""
}
