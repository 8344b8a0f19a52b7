package script

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

func tableFunctions() map[string]builtin {
	return map[string]builtin{
		"concat": tableConcat, "foreach": forEach, "foreachi": forEachIndex, "insert": tableInsert, "maxn": maxIndex,
		"remove": tableRemove, "sort": tableSort,
		"getn": func(vm *VM) int { return vm.give(num(vm.table(1).Len())) },
		"setn": func(vm *VM) int { vm.table(1); return vm.fail("'setn' is obsolete") },
	}
}

func tableConcat(vm *VM) int {
	separator, t := vm.textOr(2, ""), vm.table(1)
	first, last := vm.integerOr(3, 1), vm.integerOr(4, t.Len())
	out := buffer{vm: vm}
	for i := first; i <= last; i++ {
		vm.step(1)
		element := vm.getIndex(t, i)
		text, ok := toString(element)
		if !ok {
			return vm.failf("invalid value (%s) at index %d in table for 'concat'", element.Type(), i)
		}
		if out.add(text); i < last {
			out.add(separator)
		}
	}
	return vm.give(out.value())
}

func forEach(vm *VM) int {
	t, fn := vm.table(1), vm.callback(2)
	for key, v := range vm.entries(t) {
		if result := vm.call(fn, key, v); result != lua.LNil {
			return vm.give(result)
		}
	}
	return 0
}

func forEachIndex(vm *VM) int {
	t, fn := vm.table(1), vm.callback(2)
	for i := range t.Len() {
		vm.step(1)
		if result := vm.call(fn, num(i+1), vm.getIndex(t, i+1)); result != lua.LNil {
			return vm.give(result)
		}
	}
	return 0
}

func maxIndex(vm *VM) int {
	var greatest num
	for key := range vm.entries(vm.table(1)) {
		if n, ok := key.(num); ok {
			greatest = max(greatest, n)
		}
	}
	return vm.give(greatest)
}

func tableInsert(vm *VM) int {
	t := vm.table(1)
	end := t.Len() + 1
	at := end
	switch vm.count() {
	case 2:
	case 3:
		at = vm.integer(2)
	default:
		return vm.fail("wrong number of arguments to 'insert'")
	}
	vm.writable(t)
	if at >= 1 && at < end {
		vm.spend((end - at) * slotBytes)
		vm.setIndex(t, end, vm.getIndex(t, end-1))
		array := *vm.arrayOf(t)
		copy(array[at:end], array[at-1:])
	}
	for i := end; at < 1 && i > at; i-- {
		vm.step(1)
		vm.setIndex(t, i, vm.getIndex(t, i-1))
	}
	vm.setIndex(t, at, vm.arg(vm.count()))
	return 0
}

func tableRemove(vm *VM) int {
	t := vm.table(1)
	last := t.Len()
	at := vm.integerOr(2, last)
	if at < 1 || at > last {
		return 0
	}
	vm.spend((last - at) * slotBytes)
	array := *vm.arrayOf(t)
	removed := array[at-1]
	copy(array[at-1:], array[at:last])
	vm.setIndex(t, last, lua.LNil)
	return vm.give(removed)
}

func tableSort(vm *VM) int {
	t := vm.table(1)
	s := sorter{vm: vm}
	if vm.arg(2) != lua.LNil {
		s.order = vm.callback(2)
	}
	vm.pin(int64(t.Len()) * slotBytes)
	// The order function could change the table meanwhile, so the work is done on a copy, which is on the stack to be measured.
	work := vm.newTable(0)
	s.values = slices.Clone((*vm.arrayOf(t))[:t.Len()])
	*vm.arrayOf(work) = s.values
	vm.push(work)
	s.sort(0, len(s.values)-1)
	for i, v := range s.values {
		vm.setIndex(t, i+1, v)
	}
	return 0
}

// A sorter is a quicksort with the median of three for a pivot. It is not stable, and is written so as to leave equal
// elements in the order in which Lua 5.1 does.
type sorter struct {
	vm     *VM
	order  value // nil for <
	values []value
}

func (s *sorter) less(a, b value) bool {
	vm := s.vm
	vm.step(1)
	if s.order != nil {
		return lua.LVAsBool(vm.call(s.order, a, b))
	}
	if a.Type() == b.Type() {
		if x, ok := a.(str); ok {
			y, _ := b.(str)
			return x < y
		}
		if a.Type() == lua.LTNumber {
			return vm.state.LessThan(a, b)
		}
		if method := vm.state.GetMetaField(a, "__lt"); method != lua.LNil && method == vm.state.GetMetaField(b, "__lt") {
			return lua.LVAsBool(vm.call(method, a, b))
		}
	}
	vm.throw(str(comparisonError(a, b)))
	return false
}

func (s *sorter) at(i int) value {
	if i < 0 || i >= len(s.values) {
		return lua.LNil
	}
	return s.values[i]
}

func (s *sorter) swap(i, j int) { s.values[i], s.values[j] = s.values[j], s.values[i] }

// arrange swaps two elements if they are the wrong way round, and reports whether they were.
func (s *sorter) arrange(i, j int) bool {
	wrong := s.less(s.values[j], s.values[i])
	if wrong {
		s.swap(i, j)
	}
	return wrong
}

func (s *sorter) sort(low, high int) {
	for low < high {
		middle := (low + high) / 2
		s.arrange(low, high)
		if middle > low && !s.arrange(low, middle) {
			s.arrange(middle, high)
		}
		if high-low <= 2 {
			return
		}
		if pivot := s.partition(low, middle, high); pivot-low < high-pivot {
			s.sort(low, pivot-1)
			low = pivot + 1
		} else {
			s.sort(pivot+1, high)
			high = pivot - 1
		}
	}
}

// partition returns where the element at middle belongs.
func (s *sorter) partition(low, middle, high int) int {
	pivot := s.values[middle]
	s.swap(middle, high-1)
	for i, j := low+1, high-2; ; i, j = i+1, j-1 {
		for ; s.less(s.at(i), pivot); i++ {
			s.check(i <= high)
		}
		for ; s.less(pivot, s.at(j)); j-- {
			s.check(j >= low)
		}
		if s.check(i < len(s.values)); j < i {
			s.swap(high-1, i)
			return i
		}
		s.swap(i, j)
	}
}

func (s *sorter) check(inBounds bool) {
	if !inBounds {
		s.vm.fail("invalid order function for sorting")
	}
}
