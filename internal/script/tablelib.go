package script

import lua "github.com/yuin/gopher-lua"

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
