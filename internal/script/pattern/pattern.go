// Package pattern matches Lua 5.1's patterns, by backtracking that its caller can interrupt.
package pattern

import "strings"

// maxCaptures is how many captures a pattern may have.
const maxCaptures = 32

// maxDepth bounds the recursion, which goes one deeper for each capture or repeated item that a match has passed.
const maxDepth = 5000

// An Error is what is wrong with a pattern. It is found only when matching gets that far.
type Error string

func (e Error) Error() string { return string(e) }

// A Capture is a part of the subject.
type Capture struct {
	Start, End int
	// Position marks "()", which captures only where it is.
	Position bool
}

const open = -1 // the End of a capture whose ")" is yet to come

// A Matcher matches one pattern against one subject.
type Matcher struct {
	Subject, Pattern string
	// Work is told of each so many bytes looked at. It may panic to end the match.
	Work func(bytes int)

	captures [maxCaptures]Capture
	count    int
	depth    int
	err      error
}

// At tries the pattern at one place, and returns the end of the match, or -1. A leading "^" is not special to it.
func (m *Matcher) At(start int) (end int, err error) {
	m.count, m.depth, m.err = 0, 0, nil
	end = m.match(start, m.Pattern)
	if m.err != nil {
		return -1, m.err
	}
	return end, nil
}

// Captures returns those of the last match.
func (m *Matcher) Captures() []Capture { return m.captures[:m.count] }

// Unfinished reports whether the pattern never closed the capture, which is an error only if it is used.
func (c Capture) Unfinished() bool { return c.End == open }

// fail records an error. It returns what counts as a match, so that nothing else is tried.
func (m *Matcher) fail(problem Error) int {
	if m.err == nil {
		m.err = problem
	}
	return 0
}

func (m *Matcher) match(at int, pattern string) int {
	if m.depth++; m.depth > maxDepth {
		return m.fail("pattern too complex")
	}
	end := m.sequence(at, pattern)
	m.depth--
	return end
}

func (m *Matcher) sequence(at int, pattern string) int {
	for at >= 0 && pattern != "" && m.err == nil {
		m.Work(1)
		switch {
		case pattern[0] == '(':
			return m.begin(at, pattern[1:])
		case pattern[0] == ')':
			return m.finish(at, pattern[1:])
		case pattern == "$":
			if at < len(m.Subject) {
				return -1
			}
			return at
		case strings.HasPrefix(pattern, "%b"):
			if len(pattern) < 4 {
				return m.fail("unbalanced pattern")
			}
			at, pattern = m.balanced(at, pattern[2], pattern[3]), pattern[4:]
		case strings.HasPrefix(pattern, "%f"):
			if !strings.HasPrefix(pattern, "%f[") {
				return m.fail("missing '[' after '%f' in pattern")
			}
			set := m.item(pattern[2:])
			if set == "" || m.accepts(set, m.byteAt(at-1)) || !m.accepts(set, m.byteAt(at)) {
				return -1
			}
			pattern = pattern[2+len(set):]
		case len(pattern) > 1 && pattern[0] == '%' && isDigit(pattern[1]):
			at, pattern = m.again(at, int(pattern[1])-'1'), pattern[2:]
		default:
			item := m.item(pattern)
			if item == "" {
				return 0
			}
			if pattern = pattern[len(item):]; pattern != "" && strings.IndexByte("?*+-", pattern[0]) >= 0 {
				return m.repeat(at, item, pattern[0], pattern[1:])
			}
			if !m.acceptsAt(item, at) {
				return -1
			}
			at++
		}
	}
	return at
}

func (m *Matcher) repeat(at int, item string, how byte, rest string) int {
	if how == '-' {
		for ; ; at++ {
			if end := m.match(at, rest); end >= 0 || !m.acceptsAt(item, at) {
				return end
			}
		}
	}
	most := at
	for m.acceptsAt(item, most) && (how != '?' || most == at) {
		most++
	}
	if how == '+' {
		at++
	}
	for ; most >= at; most-- {
		if end := m.match(most, rest); end >= 0 {
			return end
		}
	}
	return -1
}

func (m *Matcher) begin(at int, rest string) int {
	if m.count == maxCaptures {
		return m.fail("too many captures")
	}
	c := Capture{Start: at, End: open}
	if rest, c.Position = strings.CutPrefix(rest, ")"); c.Position {
		c.End = at
	}
	m.captures[m.count] = c
	m.count++
	end := m.match(at, rest)
	if end < 0 {
		m.count--
	}
	return end
}

func (m *Matcher) finish(at int, rest string) int {
	for i := m.count - 1; i >= 0; i-- {
		if c := &m.captures[i]; c.End == open {
			c.End = at
			end := m.match(at, rest)
			if end < 0 {
				c.End = open
			}
			return end
		}
	}
	return m.fail("invalid pattern capture")
}

// again matches the text of an earlier capture.
func (m *Matcher) again(at, i int) int {
	if i < 0 || i >= m.count || m.captures[i].End == open {
		return m.fail("invalid capture index")
	}
	c := m.captures[i]
	m.Work(c.End - c.Start)
	if c.Position || !strings.HasPrefix(m.Subject[at:], m.Subject[c.Start:c.End]) {
		return -1
	}
	return at + c.End - c.Start
}

func (m *Matcher) balanced(at int, left, right byte) int {
	if at == len(m.Subject) || m.Subject[at] != left {
		return -1
	}
	for unclosed := 1; at+1 < len(m.Subject); {
		m.Work(1)
		switch at++; m.Subject[at] {
		case right:
			if unclosed--; unclosed == 0 {
				return at + 1
			}
		case left:
			unclosed++
		}
	}
	return -1
}

// item returns the part at the start of a pattern that matches one byte, or "" after an error.
func (m *Matcher) item(pattern string) string {
	switch pattern[0] {
	case '%':
		if len(pattern) > 1 {
			return pattern[:2]
		}
		m.fail("malformed pattern (ends with '%')")
	case '[':
		first := len(pattern) - len(strings.TrimPrefix(pattern[1:], "^")) // a "]" there is a member
		for i := first; i < len(pattern); i++ {
			if pattern[i] == '%' {
				i++
			} else if pattern[i] == ']' && i > first {
				return pattern[:i+1]
			}
		}
		m.fail("malformed pattern (missing ']')")
	default:
		return pattern[:1]
	}
	return ""
}

// byteAt returns a byte of the subject, which has a NUL before and after it.
func (m *Matcher) byteAt(i int) byte {
	if i < 0 || i >= len(m.Subject) {
		return 0
	}
	return m.Subject[i]
}

func (m *Matcher) acceptsAt(item string, at int) bool {
	return at < len(m.Subject) && m.accepts(item, m.Subject[at])
}

func (m *Matcher) accepts(item string, c byte) bool {
	m.Work(len(item))
	switch item[0] {
	case '.':
		return true
	case '%':
		return inClass(item[1], c)
	case '[':
		members, negated := strings.CutPrefix(item[1:len(item)-1], "^")
		return inSet(members, c) != negated
	}
	return item[0] == c
}

func inSet(members string, c byte) bool {
	for members != "" {
		var found bool
		switch {
		case members[0] == '%' && len(members) > 1:
			found, members = inClass(members[1], c), members[2:]
		case len(members) > 2 && members[1] == '-':
			found, members = members[0] <= c && c <= members[2], members[3:]
		default:
			found, members = members[0] == c, members[1:]
		}
		if found {
			return true
		}
	}
	return false
}

// inClass reports whether c matches "%" and a byte. A capital stands for all but its class.
func inClass(class, c byte) bool {
	if !isLetter(class) {
		return class == c
	}
	var in bool
	switch class | 0x20 {
	case 'a':
		in = isLetter(c)
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = isDigit(c)
	case 'l':
		in = 'a' <= c && c <= 'z'
	case 'p':
		in = '!' <= c && c <= '~' && !isLetter(c) && !isDigit(c)
	case 's':
		in = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		in = 'A' <= c && c <= 'Z'
	case 'w':
		in = isLetter(c) || isDigit(c)
	case 'x':
		in = isDigit(c) || isLetter(c) && c|0x20 <= 'f'
	case 'z':
		in = c == 0
	default:
		return class == c
	}
	return in == (class >= 'a')
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
