package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/ember/ember/internal/script/pattern"
)

// A matcher is a pattern at work for a script.
type matcher struct {
	pattern.Matcher
	vm       *VM
	anchored bool
}

func (vm *VM) matcher(subject, text string, mayAnchor bool) *matcher {
	m := &matcher{vm: vm}
	m.Subject, m.Pattern, m.Work = subject, cString(text), vm.step
	if mayAnchor {
		m.Pattern, m.anchored = strings.CutPrefix(m.Pattern, "^")
	}
	return m
}

// from returns the first match at or after a place. The end is -1 if there is none.
func (m *matcher) from(at int) (start, end int) {
	for start = at; start <= len(m.Subject); start++ {
		end, err := m.At(start)
		if err != nil {
			m.vm.fail(err.Error())
		}
		if end >= 0 || m.anchored {
			return start, end
		}
	}
	return 0, -1
}

// captures returns those of the last match, or if there are none the whole of it.
func (m *matcher) captures(whole ...pattern.Capture) []pattern.Capture {
	captures := m.Captures()
	if len(captures) == 0 {
		return whole
	}
	return captures
}

func (m *matcher) value(c pattern.Capture) value {
	if c.Unfinished() {
		m.vm.fail("unfinished capture")
	}
	if c.Position {
		return num(c.Start + 1)
	}
	return m.vm.copied(m.Subject[c.Start:c.End])
}

func (m *matcher) give(captures []pattern.Capture) int {
	for _, c := range captures {
		m.vm.push(m.value(c))
	}
	return len(captures)
}

// search is string.find, or string.match.
func (vm *VM) search(find bool) int {
	subject, text := vm.text(1), vm.text(2)
	at := max(0, min(position(subject, vm.integerOr(3, 1))-1, len(subject)))
	if find && (lua.LVAsBool(vm.arg(4)) || !strings.ContainsAny(cString(text), "^$*+?.([%-")) {
		i := strings.Index(subject[at:], text)
		if i < 0 {
			vm.spend(len(subject) - at)
			return vm.give(lua.LNil)
		}
		vm.spend(i)
		return vm.give(num(at+i+1), num(at+i+len(text)))
	}
	m := vm.matcher(subject, text, true)
	switch start, end := m.from(at); {
	case end < 0:
		return vm.give(lua.LNil)
	case find:
		return vm.give(num(start+1), num(end)) + m.give(m.captures())
	default:
		return m.give(m.captures(pattern.Capture{Start: start, End: end}))
	}
}

func matchAll(vm *VM) int {
	const matcherBytes = 1 << 10
	vm.allocate(matcherBytes)
	m, at := vm.matcher(vm.text(1), vm.text(2), false), 0
	// The strings are upvalues too, for the measurement to find.
	return vm.give(vm.main.NewClosure(func(*lua.LState) int {
		start, end := m.from(at)
		if end < 0 {
			return 0
		}
		at = max(end, start+1)
		return m.give(m.captures(pattern.Capture{Start: start, End: end}))
	}, vm.arg(1), vm.arg(2)))
}

func substitute(vm *VM) int {
	m, with := vm.matcher(vm.text(1), vm.text(2), true), vm.arg(3)
	most := vm.integerOr(4, len(m.Subject)+1)
	template, isText := toString(with)
	vm.require(isText || with.Type() == lua.LTFunction || with.Type() == lua.LTTable, 3, "string/function/table expected")

	out := buffer{vm: vm}
	copied, count := 0, 0
	for at := 0; count < most && (count == 0 || !m.anchored); count++ {
		start, end := m.from(at)
		if end < 0 {
			break
		}
		vm.step(1)
		out.add(m.Subject[copied:start])
		if whole := (pattern.Capture{Start: start, End: end}); isText {
			m.expand(&out, template, whole)
		} else {
			out.add(m.replacement(with, whole))
		}
		copied, at = end, max(end, start+1)
	}
	out.add(m.Subject[copied:])
	return vm.give(out.value(), num(count))
}

// expand appends a template, in which %0 is the match and %1 to %9 are its captures.
func (m *matcher) expand(out *buffer, template string, whole pattern.Capture) {
	for {
		m.vm.step(1)
		plain, rest, escaped := strings.Cut(template, "%")
		out.add(plain)
		switch {
		case !escaped:
			return
		case rest == "":
			out.addBytes(0)
			return
		case rest[0] == '0':
			out.add(m.Subject[whole.Start:whole.End])
		case rest[0] < '1' || rest[0] > '9':
			out.add(rest[:1])
		default:
			captures := m.captures(whole)
			if int(rest[0]-'1') >= len(captures) {
				m.vm.fail("invalid capture index")
			}
			out.add(plainText(m.value(captures[rest[0]-'1'])))
		}
		template = rest[1:]
	}
}

// replacement returns what a function or a table has for a match.
func (m *matcher) replacement(with value, whole pattern.Capture) string {
	var args []value
	for _, c := range m.captures(whole) {
		args = append(args, m.value(c))
	}
	var v value
	if with.Type() == lua.LTTable {
		v = m.vm.state.GetTable(with, args[0])
	} else {
		v = m.vm.call(with, args...)
	}
	if lua.LVIsFalse(v) {
		return m.Subject[whole.Start:whole.End]
	}
	text, ok := toString(v)
	if !ok {
		m.vm.failf("invalid replacement value (a %s)", v.Type())
	}
	return text
}
