package script

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
)

// A jsonToken has the name by which cjson's errors know it. A fault in the text is a token too, named for the fault.
type jsonToken struct {
	name  string
	at    int
	value value // if it is a scalar
}

const (
	objectBegin = "T_OBJ_BEGIN"
	objectEnd   = "T_OBJ_END"
	arrayBegin  = "T_ARR_BEGIN"
	arrayEnd    = "T_ARR_END"
	comma       = "T_COMMA"
	colon       = "T_COLON"
	jsonString  = "T_STRING"
	jsonEnd     = "T_END"
)

// A jsonDecoder takes what cjson takes, which is more than JSON: any bytes in a string, and any number that C can read.
type jsonDecoder struct {
	*jsonOptions
	vm   *VM
	text string
	at   int
}

func (o *jsonOptions) decode(vm *VM) int {
	vm.require(vm.count() == 1, 1, "expected 1 argument")
	text := vm.text(1)
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		return vm.fail("JSON parser does not support UTF-16 or UTF-32")
	}
	vm.spend(len(text))
	d := jsonDecoder{jsonOptions: o, vm: vm, text: cString(text)}
	v := d.value(d.next(), 1)
	d.expect(d.next(), jsonEnd, "the end")
	return vm.give(v)
}

func (d *jsonDecoder) expect(t jsonToken, name, what string) {
	if t.name != name {
		d.vm.failf("Expected %s but found %s at character %d", what, t.name, t.at+1)
	}
}

func (d *jsonDecoder) value(t jsonToken, depth int) value {
	d.vm.pin(slotBytes + valueBytes)
	if t.value != nil {
		return t.value
	}
	if t.name != objectBegin {
		d.expect(t, arrayBegin, "value")
	}
	if depth > min(d.decodeDepth, maxJSONDepth) {
		d.vm.failf("Found too many nested data structures (%d) at character %d", depth, d.at)
	}
	d.vm.pin(tableBytes)
	if t.name == objectBegin {
		return d.object(depth)
	}
	return d.array(depth)
}

func (d *jsonDecoder) array(depth int) value {
	array := d.vm.newTable(0)
	if d.markArrays == 1 {
		array.Metatable = d.vm.jsonArrayMeta
	}
	t := d.next()
	if t.name == arrayEnd {
		return array
	}
	for i := 1; ; i, t = i+1, d.next() {
		d.vm.setIndex(array, i, d.value(t, depth+1))
		if t = d.next(); t.name == arrayEnd {
			return array
		}
		d.expect(t, comma, "comma or array end")
	}
}

func (d *jsonDecoder) object(depth int) value {
	object, t := d.vm.newTable(0), d.next()
	if t.name == objectEnd {
		return object
	}
	for d.vm.pin(mapBytes); ; t = d.next() {
		d.expect(t, jsonString, "object key string")
		d.expect(d.next(), colon, "colon")
		d.vm.pin(keyBytes)
		d.vm.set(object, t.value, d.value(d.next(), depth+1))
		if t = d.next(); t.name == objectEnd {
			return object
		}
		d.expect(t, comma, "comma or object end")
	}
}

func (d *jsonDecoder) next() jsonToken {
	d.vm.step(1)
	rest := strings.TrimLeft(d.text[d.at:], " \t\r\n")
	d.at = len(d.text) - len(rest)
	if rest == "" {
		return d.take(0, jsonEnd, nil)
	}
	switch c := rest[0]; {
	case c == '"':
		return d.quoted()
	case c == '-' || c >= '0' && c <= '9':
		return d.number(rest)
	case strings.HasPrefix(rest, "true"):
		return d.take(len("true"), "T_BOOLEAN", lua.LTrue)
	case strings.HasPrefix(rest, "false"):
		return d.take(len("false"), "T_BOOLEAN", lua.LFalse)
	case strings.HasPrefix(rest, "null"):
		return d.take(len("null"), "T_NULL", d.vm.null)
	}
	if i := strings.IndexByte("{}[],:", rest[0]); i >= 0 {
		return d.take(1, [...]string{objectBegin, objectEnd, arrayBegin, arrayEnd, comma, colon}[i], nil)
	}
	if start := strings.ToLower(rest[:min(3, len(rest))]); d.decodeInvalid == 1 && (rest[0] == '+' || start == "inf" || start == "nan") {
		return d.number(rest)
	}
	return d.take(0, "invalid token", nil)
}

func (d *jsonDecoder) take(n int, name string, v value) jsonToken {
	d.at += n
	return jsonToken{name, d.at - n, v}
}

var (
	// cNumber matches as much as C's strtod reads.
	cNumber = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i)[+-]?(0x([0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(p[+-]?\d+)?|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)`)
	})
	// notJSON matches the start of a number that only C reads.
	notJSON = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i)-?(0[x\d]|inf|nan)`) })
)

func (d *jsonDecoder) number(rest string) jsonToken {
	word := rest
	if end := strings.IndexAny(rest, ",]} \t\r\n"); end >= 0 {
		word = rest[:end]
	}
	f, ok := parseNumber(word)
	if !ok || strings.ContainsAny(word, blanks) {
		word = cNumber().FindString(word)
		f, ok = parseNumber(word)
	}
	if !ok || d.decodeInvalid == 0 && notJSON().MatchString(word) {
		return d.take(0, "invalid number", nil)
	}
	return d.take(len(word), "T_NUMBER", num(f))
}

func (d *jsonDecoder) quoted() jsonToken {
	start := d.at
	var out []byte
	for d.at++; ; {
		d.vm.step(1)
		rest := d.text[d.at:]
		end := strings.IndexAny(rest, `"\`)
		if end < 0 {
			return jsonToken{"unexpected end of string", len(d.text), nil}
		}
		d.vm.pin(int64(end) + 1)
		if d.at += end; rest[end] == '"' {
			d.at++
			return jsonToken{jsonString, start, str(append(out, rest[:end]...))}
		}
		out, rest = append(out, rest[:end]...), rest[end:]
		if strings.HasPrefix(rest, `\u`) {
			r, size := unicodeEscape(rest)
			if size == 0 {
				return d.take(0, "invalid unicode escape code", nil)
			}
			out, d.at = utf8.AppendRune(out, r), d.at+size
		} else if i := strings.IndexAny(`"\/bfnrt`, rest[1:min(2, len(rest))]); i >= 0 {
			out, d.at = append(out, "\"\\/\b\f\n\r\t"[i]), d.at+2
		} else {
			return d.take(0, "invalid escape code", nil)
		}
	}
}

// unicodeEscape reads \uXXXX, or two of them for a surrogate pair. The size is 0 if s starts with neither.
func unicodeEscape(s string) (r rune, size int) {
	const width = len(`\uXXXX`)
	unit := func(s string) rune {
		if len(s) >= width && strings.HasPrefix(s, `\u`) {
			if n, err := strconv.ParseUint(s[2:width], 16, 16); err == nil {
				return rune(n)
			}
		}
		return -1
	}
	if r = unit(s); r < 0 {
		return 0, 0
	} else if !utf16.IsSurrogate(r) {
		return r, width
	}
	if r = utf16.DecodeRune(r, unit(s[width:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * width
}
