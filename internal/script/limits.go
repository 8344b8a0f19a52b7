package script

import (
	"time"

	lua "github.com/yuin/gopher-lua"
)

// Go cannot say how much memory one script holds. So a script is charged for all that it may have allocated, and
// whenever the charges could have taken it past the limit, what it can still reach is measured.

// maxMemory is how much a script may hold, in bytes, and how much all libraries may together.
const maxMemory = 512 << 20

// About how many bytes things take.
const (
	stepBytes     = 192 // the most that an instruction allocates, taken over any loop
	slotBytes     = 16
	valueBytes    = 16 // the box around a string or a number
	tableBytes    = 96
	mapBytes      = 640 // the two maps of a table with keys
	keyBytes      = 128
	functionBytes = 64
	upvalueBytes  = 64
	threadBytes   = 24 << 10
)

const (
	// The host is polled after usualPeriod steps, or shortPeriod once a string is so large that comparing it is slow.
	usualPeriod = 1024
	shortPeriod = 4
	largeString = 1 << 20
	// bytesPerStep is how many bytes take about as long to copy or search as an instruction takes.
	bytesPerStep = 64
)

// A meter is what one run has used.
type meter struct {
	fuel     int   // the steps until the next poll
	period   int   // what fuel is refilled to
	credit   int64 // the bytes that may be allocated until the next measurement
	charged  int64 // the bytes that may have been allocated so far
	pinned   int64 // the bytes that functions in Go hold, out of the measurement's sight
	compiled int64 // the bytes of code that the script has loaded
	halted   error // why the run must end, whatever the script catches
	measures bool  // a measurement is under way
}

// A stepper is the interpreter's context, which it consults before every instruction.
type stepper struct{ vm *VM }

func (s stepper) Done() <-chan struct{} {
	s.vm.step(1)
	return nil
}

func (stepper) Deadline() (time.Time, bool) { return time.Time{}, false }
func (stepper) Err() error                  { return nil }
func (stepper) Value(any) any               { return nil }

// step counts the work of n instructions. Every loop that a script can make long calls it.
func (vm *VM) step(n int) {
	if vm.fuel -= n; vm.fuel < 0 {
		vm.poll()
	}
}

// spend counts the work of going through so many bytes.
func (vm *VM) spend(bytes int) { vm.step(bytes / bytesPerStep) }

func (vm *VM) poll() {
	if vm.halted == nil {
		vm.halted = vm.host.Poll()
	}
	vm.stopIfHalted()
	vm.fuel = vm.period
	if !vm.measures {
		vm.charge(int64(vm.period)*stepBytes, 0)
	}
}

func (vm *VM) stopIfHalted() {
	if vm.halted != nil {
		vm.fuel = 0
		vm.throw(lua.LNil)
	}
}

// allocate is called before so many bytes are allocated. It halts the script if they are too many.
func (vm *VM) allocate(bytes int64) {
	vm.charge(bytes, bytes)
	if bytes >= largeString {
		vm.period = shortPeriod
	}
	vm.spend(int(bytes))
}

// pin is allocate for memory that the script cannot reach yet. It counts until the function in Go ends.
func (vm *VM) pin(bytes int64) {
	vm.allocate(bytes)
	vm.pinned += bytes
}

func (vm *VM) charge(bytes, coming int64) {
	vm.charged += bytes
	if vm.credit -= bytes; vm.credit >= 0 {
		return
	}
	left := vm.limit - vm.pinned - vm.compiled - coming
	if left >= 0 {
		left -= vm.reachable(left)
	}
	if left < 0 {
		text := "ERR The script needs more than the 512 MB of memory that a script may hold, and was undone."
		if vm.inLibrary {
			text += " The variables of every library count, until FUNCTION DELETE frees them."
		}
		vm.halted = failure(text)
		vm.stopIfHalted()
	}
	vm.credit = max(left, vm.limit/4) // close to the limit, it must not do nothing but measure
}

// A census adds up the memory that some values lead to.
type census struct {
	*layout
	bytes   int64
	seen    map[value]struct{}
	strings map[*byte]int // the longest that starts at each address
	pending []value
}

// reachable measures the script's memory, or stops on finding that it is above most.
func (vm *VM) reachable(most int64) int64 {
	c := census{layout: &vm.layout, seen: make(map[value]struct{}), strings: make(map[*byte]int)}
	c.add(vm.main, vm.state, vm.globals)
	c.add(vm.retained...)
	if vm.inLibrary {
		for _, f := range vm.functions {
			c.add(f.callback, str(f.Description))
		}
	}
	vm.measures = true
	for len(c.pending) > 0 && c.bytes <= most {
		vm.step(1)
		last := len(c.pending) - 1
		v := c.pending[last]
		c.pending = c.pending[:last]
		c.open(v)
	}
	vm.measures = false
	return c.bytes
}

func (c *census) add(values ...value) {
	const worthSharing = 256
	for _, v := range values {
		switch v := v.(type) {
		case num:
			c.bytes += valueBytes
		case str:
			size := len(v)
			if size >= worthSharing {
				counted := c.strings[identity(v)]
				c.strings[identity(v)], size = max(counted, size), max(0, size-counted)
			}
			c.bytes += valueBytes + int64(size)
		case *table, *lua.LFunction, *lua.LState, *lua.LUserData:
			if _, seen := c.seen[v]; !seen {
				c.seen[v] = struct{}{}
				c.pending = append(c.pending, v)
			}
		}
	}
}

func (c *census) open(v value) {
	switch v := v.(type) {
	case *table:
		array := *c.arrayOf(v)
		keys, _ := c.keysOf(v)
		c.bytes += tableBytes + int64(cap(array))*slotBytes + int64(min(len(keys), 1))*mapBytes + int64(len(keys))*keyBytes
		c.add(v.Metatable)
		c.add(array...)
		for _, key := range keys {
			c.add(key, v.RawGetH(key))
		}
	case *lua.LFunction:
		c.bytes += functionBytes + int64(len(v.Upvalues))*upvalueBytes
		for _, upvalue := range v.Upvalues {
			if upvalue != nil {
				c.add(upvalue.Value())
			}
		}
	case *lua.LState:
		registers, _ := c.registers(v)
		c.bytes += threadBytes + int64(len(registers))*slotBytes
		c.add(registers...)
		if v.Parent != nil {
			c.add(v.Parent)
		}
	}
}

// A buffer builds a string within the script's memory limit.
type buffer struct {
	vm *VM
	b  []byte
}

// room makes sure that n more bytes can be appended to b.
func (b *buffer) room(n int) {
	b.vm.spend(n)
	if need := int64(len(b.b)) + int64(n); need > int64(cap(b.b)) {
		size := max(need, 64, int64(cap(b.b))*3/2)
		b.vm.pin(size - int64(cap(b.b)))
		b.b = append(make([]byte, 0, size), b.b...)
	}
}

func (b *buffer) add(s string) {
	b.room(len(s))
	b.b = append(b.b, s...)
}

func (b *buffer) addBytes(bytes ...byte) {
	b.room(len(bytes))
	b.b = append(b.b, bytes...)
}

func (b *buffer) value() value { return str(b.b) }
