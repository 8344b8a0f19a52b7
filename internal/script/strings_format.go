package script

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A directive is one conversion of string.format.
type directive struct {
	flags            string
	width, precision int // the precision is -1 if not given
	verb             byte
}

func format(vm *VM) int {
	out := buffer{vm: vm}
	template := vm.text(1)
	for n := 1; ; {
		vm.step(1)
		plain, rest, found := strings.Cut(template, "%")
		out.add(plain)
		if !found {
			return vm.give(out.value())
		}
		if template, found = strings.CutPrefix(rest, "%"); found {
			out.add("%")
			continue
		}
		n++
		vm.require(n <= vm.count(), n, "no value")
		var d directive
		d, template = vm.directive(rest)
		if d.verb == 'q' {
			quote(&out, vm.text(n))
		} else {
			out.add(vm.convert(d, n))
		}
	}
}

func (vm *VM) directive(s string) (d directive, rest string) {
	const flags = "-+ #0"
	rest = strings.TrimLeft(s, flags)
	if d.flags = s[:len(s)-len(rest)]; len(d.flags) > len(flags) {
		vm.fail("invalid format (repeated flags)")
	}
	digits := func() int {
		after := strings.TrimLeft(rest, "0123456789")
		if len(rest)-len(after) > 2 {
			vm.fail("invalid format (width or precision too long)")
		}
		n, _ := strconv.Atoi("0" + rest[:len(rest)-len(after)])
		rest = after
		return n
	}
	d.width, d.precision = digits(), -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = digits()
	}
	if rest != "" {
		d.verb, rest = rest[0], rest[1:]
	}
	return d, rest
}

// convert formats argument n as C's printf does.
func (vm *VM) convert(d directive, n int) string {
	switch d.verb {
	case 'c':
		return cString(d.pad(string([]byte{byte(truncate(vm.number(n)))})))
	case 'd', 'i':
		i := truncate(vm.number(n))
		if i == 0 && d.precision == 0 { // it has no digits, and then package fmt drops the sign too
			return d.pad(d.sign())
		}
		return fmt.Sprintf(d.layout('d'), i)
	case 'o', 'u', 'x', 'X':
		u := truncateUnsigned(vm.number(n))
		if d.flags = strings.NewReplacer("+", "", " ", "").Replace(d.flags); u == 0 {
			if d.verb == 'o' && d.precision == 0 && strings.Contains(d.flags, "#") {
				return d.pad("0") // the prefix stays when there are no digits
			}
			d.flags = strings.ReplaceAll(d.flags, "#", "")
		}
		if d.verb == 'u' {
			d.verb = 'd'
		}
		return fmt.Sprintf(d.layout(d.verb), u)
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(vm.number(n))
	case 's':
		const copiedWhole = 100
		s := vm.text(n)
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		} else if len(s) >= copiedWhole {
			return s
		}
		return d.pad(cString(s))
	}
	vm.fail("invalid option '%" + cString(string([]byte{d.verb})) + "' to 'format'")
	return ""
}

func (d directive) float(f float64) string {
	if !math.IsNaN(f) && !math.IsInf(f, 0) {
		if d.precision < 0 {
			d.precision = 6
		}
		return fmt.Sprintf(d.layout(d.verb), f)
	}
	text := string(appendNumber(nil, f))
	if d.verb < 'a' {
		text = strings.ToUpper(text)
	}
	if text[0] != '-' {
		text = d.sign() + text
	}
	return d.pad(text)
}

// sign returns what goes before a number that is not negative.
func (d directive) sign() string {
	for _, sign := range []string{"+", " "} {
		if strings.Contains(d.flags, sign) {
			return sign
		}
	}
	return ""
}

// layout returns the directive for package fmt, which treats numbers as C does.
func (d directive) layout(verb byte) string {
	layout := "%" + d.flags
	if d.width > 0 {
		layout += strconv.Itoa(d.width)
	}
	if d.precision >= 0 {
		layout += "." + strconv.Itoa(d.precision)
	}
	return layout + string(rune(verb))
}

// pad counts bytes, where package fmt would count characters.
func (d directive) pad(s string) string {
	padding := strings.Repeat(" ", max(0, d.width-len(s)))
	if strings.Contains(d.flags, "-") {
		return s + padding
	}
	return padding + s
}

func quote(out *buffer, s string) {
	out.add(`"`)
	for i := range len(s) {
		out.vm.step(1)
		switch c := s[i]; c {
		case '"', '\\', '\n':
			out.addBytes('\\', c)
		case '\r':
			out.add(`\r`)
		case 0:
			out.add(`\000`)
		default:
			out.addBytes(c)
		}
	}
	out.add(`"`)
}
