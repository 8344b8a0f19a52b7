package script

import (
	"reflect"
	"sync"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// This file is all that reaches into gopher-lua's private fields, which measuring memory and unwinding an error need.
// It is sound because each field is found by name and its type checked: with a release that has changed one, making a
// VM fails, and nothing is read.

// A field is the offset of a private field of type T.
type field[T any] uintptr

func fieldOf[T any](owner reflect.Type, name string) field[T] {
	f, ok := owner.FieldByName(name)
	if want := reflect.TypeFor[T](); !ok || f.Type != want && (want.Kind() != reflect.UnsafePointer || f.Type.Kind() != reflect.Pointer) {
		panic("script: this release of gopher-lua has changed " + owner.Name() + "." + name)
	}
	return field[T](f.Offset)
}

func (f field[T]) in(owner unsafe.Pointer) *T { return (*T)(unsafe.Add(owner, f)) }

type layout struct {
	array, keys field[[]value]
	strdict     field[map[string]value]
	k2i         field[map[value]int]

	reg, currentFrame field[unsafe.Pointer]
	hasErrorFunc      field[bool]
	uvcache           field[*lua.Upvalue]

	regArray field[[]value]
	regTop   field[int]

	upvalueNext  field[*lua.Upvalue]
	upvalueIndex field[int]

	frameFn            field[*lua.LFunction]
	frameParent        field[unsafe.Pointer]
	framePC, frameBase field[int]
}

var sharedLayout = sync.OnceValue(func() layout {
	t, state, upvalue := reflect.TypeFor[table](), reflect.TypeFor[lua.LState](), reflect.TypeFor[lua.Upvalue]()
	l := layout{
		array: fieldOf[[]value](t, "array"), keys: fieldOf[[]value](t, "keys"), k2i: fieldOf[map[value]int](t, "k2i"),
		strdict: fieldOf[map[string]value](t, "strdict"),

		reg: fieldOf[unsafe.Pointer](state, "reg"), currentFrame: fieldOf[unsafe.Pointer](state, "currentFrame"),
		hasErrorFunc: fieldOf[bool](state, "hasErrorFunc"), uvcache: fieldOf[*lua.Upvalue](state, "uvcache"),

		upvalueNext: fieldOf[*lua.Upvalue](upvalue, "next"), upvalueIndex: fieldOf[int](upvalue, "index"),
	}
	reg, _ := state.FieldByName("reg")
	l.regArray, l.regTop = fieldOf[[]value](reg.Type.Elem(), "array"), fieldOf[int](reg.Type.Elem(), "top")
	current, _ := state.FieldByName("currentFrame")
	frame := current.Type.Elem()
	l.frameFn, l.frameParent = fieldOf[*lua.LFunction](frame, "Fn"), fieldOf[unsafe.Pointer](frame, "Parent")
	l.framePC, l.frameBase = fieldOf[int](frame, "Pc"), fieldOf[int](frame, "LocalBase")
	return l
})

// arrayOf returns the values at 1, 2 and so on.
func (l *layout) arrayOf(t *table) *[]value { return l.array.in(unsafe.Pointer(t)) }

// keysOf returns every other key that t has ever had, in order of arrival, and the place of each in that list.
func (l *layout) keysOf(t *table) ([]value, map[value]int) {
	return *l.keys.in(unsafe.Pointer(t)), *l.k2i.in(unsafe.Pointer(t))
}

// fieldsOf returns the values of t under string keys. It starts that map small, where gopher-lua would take 2 KB.
func (l *layout) fieldsOf(t *table) map[string]value {
	m := l.strdict.in(unsafe.Pointer(t))
	if *m == nil {
		*m = make(map[string]value)
	}
	return *m
}

// registers returns a thread's whole stack of values, and how many are in use.
func (l *layout) registers(thread *lua.LState) (all []value, top int) {
	reg := *l.reg.in(unsafe.Pointer(thread))
	return *l.regArray.in(reg), *l.regTop.in(reg)
}

// keepUpvalues stops an error from closing every upvalue of the thread, even those of the functions that will catch it.
func (l *layout) keepUpvalues(thread *lua.LState) { *l.hasErrorFunc.in(unsafe.Pointer(thread)) = true }

// closeUpvalues detaches closures from the registers at base and above.
func (l *layout) closeUpvalues(thread *lua.LState, base int) {
	link := l.uvcache.in(unsafe.Pointer(thread))
	for *link != nil && *l.upvalueIndex.in(unsafe.Pointer(*link)) < base {
		link = l.upvalueNext.in(unsafe.Pointer(*link))
	}
	for open := *link; open != nil; open = *l.upvalueNext.in(unsafe.Pointer(open)) {
		open.Close()
	}
	*link = nil
}

// A site is where a function is at.
type site struct {
	proto *lua.FunctionProto // nil for a function in Go, and beyond the outermost
	pc    int                // the instruction being run
	base  int                // where its registers start
}

// siteAt returns the site of the running function for level 0, of its caller for 1, and so on.
func (l *layout) siteAt(thread *lua.LState, level int) site {
	frame := *l.currentFrame.in(unsafe.Pointer(thread))
	for ; level > 0 && frame != nil; level-- {
		frame = *l.frameParent.in(frame)
	}
	if frame == nil {
		return site{}
	}
	return site{(*l.frameFn.in(frame)).Proto, max(0, *l.framePC.in(frame)-1), *l.frameBase.in(frame)}
}

// identity tells strings that share their bytes from those that are only equal.
func identity(s str) *byte { return unsafe.StringData(string(s)) }
