// Package number reads and writes numbers exactly as Redis does.
//
// Redis has three kinds. An integer is an int64 with only one spelling. A score
// is a float64, read by C's rules and printed by Grisu2. The operands of
// INCRBYFLOAT are long doubles, which [Long] reproduces as they are on x86.
package number

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseInt reads an integer in its canonical spelling, the one that printing it
// gives: no plus sign, no leading zero, no space and no "-0".
func ParseInt(s string) (int64, bool) {
	const maxDigits = 19 // these cannot overflow a uint64

	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if s == "" || len(s) > maxDigits || s[0] == '0' && (negative || len(s) > 1) {
		return 0, false
	}
	var n uint64
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	switch {
	case negative && n <= -math.MinInt64:
		return -int64(n), true
	case n <= math.MaxInt64:
		return int64(n), true
	}
	return 0, false
}

// ParseFloat reads a score: decimal, hexadecimal or an infinity. It refuses NaN,
// spaces, and a number that overflows or that underflows to zero.
func ParseFloat(s string) (float64, bool) {
	f, overflow, ok := parseDouble(s)
	if !ok || overflow || f == 0 && !spellsZero(s) {
		return 0, false
	}
	return f, true
}

// ParseBound reads one end of a range of scores, without its "(". Redis is laxer
// here than with a score: the text ends at a NUL byte and may start with spaces,
// no text at all is zero, and a number out of range is an infinity or zero.
func ParseBound(s string) (float64, bool) {
	if s, _, _ = strings.Cut(s, "\x00"); s == "" {
		return 0, true
	}
	f, _, ok := parseDouble(strings.TrimLeft(s, " \t\n\v\f\r"))
	return f, ok
}

// parseDouble bridges the differences between C's syntax and Go's.
func parseDouble(s string) (f float64, overflow, ok bool) {
	if n, ok := ParseInt(s); ok {
		return float64(n), false, true
	}
	if strings.IndexByte(s, '_') >= 0 {
		return 0, false, false
	}
	if _, unsigned := cutSign(s); isHex(unsigned) && !strings.ContainsAny(s, "pP") {
		s += "p0"
	}
	f, err := strconv.ParseFloat(s, 64)
	if err != nil {
		overflow = errors.Is(err, strconv.ErrRange)
		return f, overflow, overflow
	}
	return f, false, !math.IsNaN(f)
}

// spellsZero reports whether a well-formed number has only zeros before its exponent.
func spellsZero(s string) bool {
	rest := strings.TrimLeft(s, "+-0.xX")
	return rest == "" || rest[0]|lowerCase == 'p' || rest[0]|lowerCase == 'e' && !strings.ContainsAny(s, "xX")
}

// lowerCase is the bit that makes an ASCII letter lower case.
const lowerCase = 0x20

func cutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

func isHex(s string) bool { return len(s) > 2 && s[0] == '0' && s[1]|lowerCase == 'x' }
