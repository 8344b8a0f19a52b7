// Package glob matches strings against Redis's patterns.
//
//	?        any one byte
//	*        any run of bytes
//	[a-cx]   one byte of a class; [^a-cx] one byte outside it
//	\x       the byte x itself, also inside a class
//
// No pattern is malformed. As in Redis, a class that is never closed runs to the
// end of the pattern, a range may be written backwards, its upper end may be ']',
// and its ends compare as signed bytes.
//
// Every element but the star takes exactly one byte, so after a mismatch only the
// latest star needs another try: whatever an earlier star could swallow, it can
// too. A match thus takes at most len(pattern) × len(s) steps, and no memory.
package glob

import "strings"

// Match reports whether pattern matches all of s.
//
// The empty string is matched only by the empty pattern and by a lone "*", as
// with KEYS and SCAN.
func Match(pattern, s string) bool { return match(pattern, s, false) }

// MatchFold is Match without regard to the case of ASCII letters.
func MatchFold(pattern, s string) bool { return match(pattern, s, true) }

func match(pattern, s string, fold bool) bool {
	if s == "" {
		return pattern == "" || pattern == "*"
	}
	p := 0
	afterStar, swallowed := -1, 0 // the latest star, and where in s its run ends
	for i := 0; i < len(s); {
		if p < len(pattern) {
			if pattern[p] == '*' {
				if p++; p == len(pattern) {
					return true
				}
				if !fold && isPlain(pattern[p:]) {
					return strings.HasSuffix(s[i:], pattern[p:])
				}
				afterStar, swallowed = p, i
				continue
			}
			if c := pattern[p]; c == s[i] && !isSpecial(c) {
				p++
				i++
				continue
			}
			if width, ok := matchElement(pattern[p:], s[i], fold); ok {
				p += width
				i++
				continue
			}
		}
		if afterStar < 0 {
			return false
		}
		swallowed++
		if next := pattern[afterStar]; !fold && !isSpecial(next) {
			skip := strings.IndexByte(s[swallowed:], next)
			if skip < 0 {
				return false
			}
			swallowed += skip
		}
		p, i = afterStar, swallowed
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

func isSpecial(c byte) bool { return c == '*' || c == '?' || c == '[' || c == '\\' }

// isPlain reports whether a pattern matches only itself.
func isPlain(pattern string) bool {
	for i := range len(pattern) {
		if isSpecial(pattern[i]) {
			return false
		}
	}
	return true
}

// matchElement tests c against the pattern's first element, and returns that element's width.
func matchElement(pattern string, c byte, fold bool) (width int, ok bool) {
	switch first := pattern[0]; {
	case first == '?':
		return 1, true
	case first == '[':
		return matchClass(pattern, c, fold)
	case first == '\\' && len(pattern) > 1:
		return 2, lower(pattern[1], fold) == lower(c, fold)
	default:
		return 1, lower(first, fold) == lower(c, fold)
	}
}

func matchClass(pattern string, c byte, fold bool) (width int, ok bool) {
	rest := pattern[1:]
	negated := rest != "" && rest[0] == '^'
	if negated {
		rest = rest[1:]
	}
	folded := int8(lower(c, fold))
	for rest != "" && rest[0] != ']' {
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			ok = ok || rest[1] == c // Redis does not fold an escaped member
			rest = rest[2:]
		case len(rest) > 2 && rest[1] == '-':
			from, to := rest[0], rest[2]
			if int8(from) > int8(to) {
				from, to = to, from
			}
			ok = ok || int8(lower(from, fold)) <= folded && folded <= int8(lower(to, fold))
			rest = rest[3:]
		default:
			ok = ok || int8(lower(rest[0], fold)) == folded
			rest = rest[1:]
		}
	}
	return min(len(pattern)-len(rest)+1, len(pattern)), ok != negated
}

func lower(c byte, fold bool) byte {
	if fold && 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
