package script

import (
	"iter"
	"math"

	lua "github.com/yuin/gopher-lua"
)

// gopher-lua keeps every index below 2^26 in a table's array, so that t[50000000] = true takes 800 MB. Here an array
// only grows by appending. An index beyond that is stored as a sparseIndex, which gopher-lua takes for any other key,
// and moves to the array once that reaches it. The interpreter finds such an index through sparseMeta, a metatable that
// scripts never see. A table with a metatable of its own cannot have that one too: it pays for the gaps.

// A sparseIndex is an index that is further on than the end of the array, plus one.
type sparseIndex int

func (i sparseIndex) String() string     { return num(i).String() }
func (sparseIndex) Type() lua.LValueType { return lua.LTNumber }

// arrayIndex reports whether gopher-lua looks for key in the array.
func arrayIndex(key value) (int, bool) {
	n, ok := key.(num)
	if !ok || !(n >= 1 && n < num(lua.MaxArrayIndex)) {
		return 0, false
	}
	return int(n), num(int(n)) == n
}

const readOnly = "Attempt to modify a readonly table"

// frozen reports whether t is one of the tables that all scripts share.
func (vm *VM) frozen(t *table) bool {
	meta, _ := t.Metatable.(*table)
	return meta != nil && (meta == vm.frozenMeta || meta == vm.globalsMeta || meta == vm.libraryMeta)
}

// writable returns t, for a function that is about to change it.
func (vm *VM) writable(t *table) *table {
	if vm.frozen(t) {
		vm.throw(str(readOnly))
	}
	return t
}

// newTable returns a table with room for so many elements.
func (vm *VM) newTable(elements int) *table {
	vm.allocate(tableBytes + int64(elements)*slotBytes)
	return vm.state.CreateTable(elements, 0)
}

// record returns a table with one field.
func (vm *VM) record(name string, v value) *table {
	t := vm.newTable(0)
	vm.setField(t, name, v)
	return t
}

// get is rawget.
func (vm *VM) get(t *table, key value) value {
	if i, ok := arrayIndex(key); ok {
		return vm.getIndex(t, i)
	}
	return t.RawGet(key)
}

func (vm *VM) getIndex(t *table, i int) value {
	switch array := *vm.arrayOf(t); {
	case i >= 1 && i <= len(array):
		return array[i-1]
	case i < 1 || i >= lua.MaxArrayIndex:
		return t.RawGetH(num(i))
	case t.Metatable == vm.sparseMeta:
		return t.RawGetH(sparseIndex(i))
	}
	return lua.LNil
}

func (vm *VM) checkKey(key value) {
	if n, ok := key.(num); ok && math.IsNaN(float64(n)) {
		vm.fail("table index is NaN")
	} else if key == lua.LNil {
		vm.fail("table index is nil")
	}
}

// set is rawset, for a table that is not frozen.
func (vm *VM) set(t *table, key, v value) {
	if name, ok := key.(str); ok {
		vm.setField(t, string(name), v)
	} else if i, ok := arrayIndex(key); ok {
		vm.setIndex(t, i, v)
	} else {
		vm.checkKey(key)
		t.RawSetH(key, v)
	}
}

func (vm *VM) setField(t *table, name string, v value) {
	vm.spend(len(name)) // hashing it
	if fields := vm.fieldsOf(t); v != lua.LNil && fields[name] != nil {
		fields[name] = v
	} else {
		t.RawSetString(name, v)
	}
}

func (vm *VM) setIndex(t *table, i int, v value) {
	array := vm.arrayOf(t)
	switch length := len(*array); {
	case i < 1 || i >= lua.MaxArrayIndex:
		t.RawSetH(num(i), v)
	case i <= length:
		(*array)[i-1] = v
		for ; length > 0 && (*array)[length-1] == lua.LNil; length-- { // so that # need not search
			*array = (*array)[:length-1]
		}
	case v == lua.LNil:
		if t.Metatable == vm.sparseMeta {
			t.RawSetH(sparseIndex(i), v)
		}
	case i == length+1:
		*array = append(*array, v)
		if t.Metatable == vm.sparseMeta {
			vm.takeSparse(t, i)
			vm.absorb(t)
		}
	case t.Metatable == lua.LNil || t.Metatable == vm.sparseMeta:
		t.Metatable = vm.sparseMeta
		t.RawSetH(sparseIndex(i), v)
	default:
		vm.allocate(2 * slotBytes * int64(i-length))
		t.RawSetInt(i, v)
	}
}

// takeSparse removes a sparse index, with its place in the order of keys, and returns its value.
func (vm *VM) takeSparse(t *table, i int) value {
	v := t.RawGetH(sparseIndex(i))
	t.RawSetH(sparseIndex(i), lua.LNil)
	_, places := vm.keysOf(t)
	delete(places, sparseIndex(i))
	return v
}

// absorb moves to the array the sparse indexes that follow it.
func (vm *VM) absorb(t *table) {
	array := vm.arrayOf(t)
	for t.RawGetH(sparseIndex(len(*array)+1)) != lua.LNil {
		*array = append(*array, vm.takeSparse(t, len(*array)+1))
	}
}

// metatable returns the metatable of v as a script sees it.
func (vm *VM) metatable(v value) value {
	meta := vm.state.GetMetatable(v)
	if meta == vm.sparseMeta || meta == vm.frozenMeta {
		return lua.LNil
	}
	return meta
}

func (vm *VM) setMetatable(t *table, meta value) {
	wasSparse := t.Metatable == vm.sparseMeta
	if wasSparse && meta == lua.LNil {
		return
	}
	t.Metatable = meta
	if keys, _ := vm.keysOf(t); wasSparse {
		for _, key := range keys {
			if i, ok := key.(sparseIndex); ok {
				if v := vm.takeSparse(t, int(i)); v != lua.LNil {
					vm.setIndex(t, int(i), v)
				}
			}
		}
	}
}

// entryFrom returns the first entry at or after a place, and the place after it. Places from 0 up are in the array, and
// those from -1 down among the other keys. The key is nil at the end.
func (vm *VM) entryFrom(t *table, place int) (key, v value, next int) {
	array := *vm.arrayOf(t)
	for ; place >= 0 && place < len(array); place++ {
		if vm.step(1); array[place] != lua.LNil {
			return num(place + 1), array[place], place + 1
		}
	}
	keys, places := vm.keysOf(t)
	for i := max(0, ^place); i < len(keys); i++ {
		vm.step(1)
		key, v = keys[i], t.RawGetH(keys[i])
		if index, sparse := key.(sparseIndex); sparse {
			if places[key] != i {
				continue // it has been in the array since
			}
			key = num(index)
		}
		if v != lua.LNil {
			return key, v, ^(i + 1)
		}
	}
	return lua.LNil, lua.LNil, 0
}

// placeAfter returns where a traversal goes on after key.
func (vm *VM) placeAfter(t *table, key value) int {
	if key == lua.LNil {
		return 0
	}
	_, places := vm.keysOf(t)
	if i, ok := arrayIndex(key); ok {
		if t.Metatable == vm.sparseMeta {
			if place, sparse := places[sparseIndex(i)]; sparse {
				return ^(place + 1)
			}
		}
		return i
	}
	place, ok := places[key]
	if !ok {
		vm.throw(str("invalid key to 'next'"))
	}
	return ^(place + 1)
}

// entries yields what pairs does: the array, then other keys in the order of their arrival.
func (vm *VM) entries(t *table) iter.Seq2[value, value] {
	return func(yield func(key, v value) bool) {
		for key, v, place := vm.entryFrom(t, 0); key != lua.LNil && yield(key, v); {
			key, v, place = vm.entryFrom(t, place)
		}
	}
}
