package resp

import (
	"errors"
	"strconv"
	"strings"
)

// ErrQuotes is Split's error for a quote that is not closed, or is closed in the middle of a word.
var ErrQuotes = errors.New("unbalanced quotes")

const (
	blanks     = " \t\r\n\v\f"
	separators = " \t\r\n"

	// A backslash before a byte of escapeLetters stands for the byte at the same place in escapedBytes.
	escapeLetters = "nrtba"
	escapedBytes  = "\n\r\t\b\a"
)

// Split takes a line apart as redis-cli does. Blanks separate arguments. Double quotes understand \xHH, \n, \r, \t, \b
// and \a, and take any other byte after a backslash as itself; single quotes understand only \'.
func Split(line string) ([]string, error) {
	var args []string
	for {
		if line = strings.TrimLeft(line, blanks); line == "" {
			return args, nil
		}
		end := strings.IndexAny(line, separators+`"'`)
		if end < 0 {
			return append(args, line), nil
		}
		arg := line[:end]
		if line = line[end:]; line[0] == '"' || line[0] == '\'' {
			quoted, rest, ok := unquote(line)
			if !ok || rest != "" && strings.IndexByte(blanks, rest[0]) < 0 {
				return nil, ErrQuotes
			}
			arg, line = arg+quoted, rest
		}
		args = append(args, arg)
	}
}

// unquote reads the quoted text that s starts with.
func unquote(s string) (text, rest string, ok bool) {
	var out []byte
	quote := s[0]
	for i := 1; i < len(s); i++ {
		c := s[i]
		if c == quote {
			return string(out), s[i+1:], true
		}
		if c == '\\' && i+1 < len(s) && (quote == '"' || s[i+1] == '\'') {
			i++
			c = s[i]
			if at := strings.IndexByte(escapeLetters, c); at >= 0 {
				c = escapedBytes[at]
			} else if c == 'x' && i+2 < len(s) {
				if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
					c, i = byte(n), i+2
				}
			}
		}
		out = append(out, c)
	}
	return "", "", false
}

// AppendQuoted appends s in double quotes and in printable ASCII, as MONITOR shows it and Split reads it.
func AppendQuoted(b []byte, s string) []byte {
	const hex = "0123456789abcdef"
	b = append(b, '"')
	for _, c := range []byte(s) {
		switch at := strings.IndexByte(escapedBytes, c); {
		case at >= 0:
			b = append(b, '\\', escapeLetters[at])
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c < ' ' || c > '~':
			b = append(b, '\\', 'x', hex[c>>4], hex[c&15])
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

// Join is the inverse of Split. It quotes only the arguments that need it.
func Join(args ...string) string {
	var b []byte
	for i, arg := range args {
		if i > 0 {
			b = append(b, ' ')
		}
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			b = AppendQuoted(b, arg)
		} else {
			b = append(b, arg...)
		}
	}
	return string(b)
}

func needsQuotes(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' || r == '\\' }
