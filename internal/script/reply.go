package script

import (
	"bytes"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/ember/ember/internal/resp"
)

// A replyReader turns a reply of the host, which is well formed, into Lua's values.
type replyReader struct {
	vm   *VM
	rest []byte
}

func (r *replyReader) value() value {
	vm := r.vm
	end := bytes.IndexByte(r.rest, '\r')
	kind, line := resp.Kind(r.rest[0]), r.rest[1:end]
	r.rest = r.rest[end+2:]
	switch kind {
	case resp.Status:
		return vm.record("ok", str(line))
	case resp.Error:
		t := vm.record("err", str(line))
		vm.setField(t, countedField, lua.LTrue)
		return t
	case resp.Null:
		return lua.LNil
	case resp.Bool:
		return lua.LBool(line[0] == 't')
	case resp.Double:
		f, _ := parseNumber(string(line))
		return vm.record("double", num(f))
	}
	n, _ := strconv.ParseInt(string(line), 10, 64)
	switch {
	case kind == resp.Int:
		return num(n)
	case n < 0:
		return lua.LFalse
	case kind == resp.Bulk:
		return r.text(int(n))
	case kind == resp.Verbatim:
		text := r.text(int(n))
		t := vm.record("format", text[:len("txt")])
		vm.setField(t, "string", text[len("txt:"):])
		return vm.record("verbatim_string", t)
	}
	return r.aggregate(kind, int(n))
}

func (r *replyReader) text(n int) str {
	r.vm.pin(valueBytes + int64(n))
	s := str(r.rest[:n])
	r.rest = r.rest[n+2:]
	return s
}

func (r *replyReader) aggregate(kind resp.Kind, n int) value {
	vm := r.vm
	if kind != resp.Map && kind != resp.Set {
		vm.pin(tableBytes + int64(n)*slotBytes)
		t := vm.state.CreateTable(n, 0)
		for array := vm.arrayOf(t); len(*array) < n; {
			*array = append(*array, r.value())
		}
		return t
	}
	vm.pin(mapBytes + int64(n)*keyBytes)
	t := vm.newTable(0)
	if kind == resp.Set {
		for range n {
			vm.set(t, r.value(), lua.LTrue)
		}
		return vm.record("set", t)
	}
	for range n {
		vm.set(t, r.value(), r.value())
	}
	return vm.record("map", t)
}

// maxReplyDepth is how deep the tables of a result may nest. A table that contains itself gets there too.
const maxReplyDepth = 1000

func writeResult(vm *VM) int {
	w := resultWriter{vm, vm.out, len(vm.out.Buf)}
	w.write(vm.arg(1), 1)
	return 0
}

// A resultWriter turns a script's result into a reply.
type resultWriter struct {
	vm      *VM
	out     *resp.Writer
	counted int // how much of the reply has counted against the script's memory
}

func (vm *VM) writeScalar(v value) {
	out := vm.out
	switch v := v.(type) {
	case str:
		out.Bulk(string(v))
	case num:
		out.Int(truncate(float64(v)))
	case lua.LBool:
		switch {
		case vm.resp3 && out.RESP3:
			out.Buf = append(out.Buf, byte(resp.Bool), v.String()[0], '\r', '\n')
		case bool(v):
			out.Int(1)
		case vm.resp3:
			out.Int(0)
		default:
			out.Null()
		}
	default:
		out.Null()
	}
}

func (w *resultWriter) write(v value, depth int) {
	vm := w.vm
	vm.step(1)
	vm.pin(int64(len(w.out.Buf) - w.counted))
	w.counted = len(w.out.Buf)
	t, ok := v.(*table)
	switch {
	case !ok:
		vm.writeScalar(v)
	case depth > maxReplyDepth:
		vm.refuse("ERR reached lua stack limit")
	case !w.special(t, depth):
		array := *vm.arrayOf(t)
		n := 0
		for n < len(array) && array[n] != lua.LNil {
			n++
		}
		w.out.Array(n)
		for _, element := range array[:n] {
			w.write(element, depth+1)
		}
	}
}

// special writes a table that stands for something other than an array, and reports whether t is one.
func (w *resultWriter) special(t *table, depth int) bool {
	if keys, _ := w.vm.keysOf(t); len(keys) == 0 {
		return false
	}
	if text, ok := t.RawGetString("err").(str); ok {
		w.out.Error(strings.TrimRight(cString(string(text)), "\r\n"))
	} else if text, ok := t.RawGetString("ok").(str); ok {
		w.out.Status(cString(string(text)))
	} else if f, ok := t.RawGetString("double").(num); ok {
		w.out.Double(float64(f))
	} else if digits, ok := t.RawGetString("big_number").(str); ok {
		w.bigNumber(string(digits))
	} else if verbatim, ok := t.RawGetString("verbatim_string").(*table); ok && w.verbatim(verbatim) {
		return true
	} else if entries, ok := t.RawGetString("map").(*table); ok {
		w.unordered(resp.Map, entries, depth)
	} else if members, ok := t.RawGetString("set").(*table); ok {
		w.unordered(resp.Set, members, depth)
	} else {
		return false
	}
	return true
}

func (w *resultWriter) bigNumber(digits string) {
	if digits = strings.NewReplacer("\r", " ", "\n", " ").Replace(digits); w.out.RESP3 {
		w.out.Buf = append(w.out.Buf, "("+digits+"\r\n"...)
	} else {
		w.out.Bulk(digits)
	}
}

func (w *resultWriter) verbatim(t *table) bool {
	format, hasFormat := t.RawGetString("format").(str)
	text, hasText := t.RawGetString("string").(str)
	if !hasFormat || !hasText {
		return false
	}
	start := len(w.out.Buf)
	if w.out.Verbatim(string(text)); w.out.RESP3 {
		written := w.out.Buf[start:]
		copy(written[bytes.IndexByte(written, '\n')+1:][:3], cString(string(format))+"   ")
	}
	return true
}

func (w *resultWriter) unordered(kind resp.Kind, t *table, depth int) {
	n := 0
	for range w.vm.entries(t) {
		n++
	}
	if kind == resp.Map {
		w.out.Map(n)
	} else {
		w.out.Set(n)
	}
	for key, v := range w.vm.entries(t) {
		if w.write(key, depth+1); kind == resp.Map {
			w.write(v, depth+1)
		}
	}
}
