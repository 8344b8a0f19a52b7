package script

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
)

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
