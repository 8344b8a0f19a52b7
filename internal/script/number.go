package script

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

const blanks = " \t\n\v\f\r"

func toNumber(v value) (float64, bool) {
	switch v := v.(type) {
	case num:
		return float64(v), true
	case str:
		return parseNumber(string(v))
	}
	return 0, false
}

func toString(v value) (string, bool) {
	switch v := v.(type) {
	case str:
		return string(v), true
	case num:
		var digits [32]byte
		return string(appendNumber(digits[:0], float64(v))), true
	}
	return "", false
}

// plainText is tostring without metamethods.
func plainText(v value) string {
	if s, ok := toString(v); ok {
		return s
	}
	return v.String()
}

// parseNumber reads a whole string as C's strtod does, with blanks allowed around it.
func parseNumber(s string) (float64, bool) {
	s = strings.Trim(cString(s), blanks)
	unsigned := strings.TrimLeft(s, "+-")
	switch {
	case strings.Contains(s, "_") || len(s) > len(unsigned)+1:
		return 0, false
	case strings.EqualFold(unsigned, "nan"):
		if s[0] == '-' {
			return math.Copysign(math.NaN(), -1), true
		}
		return math.NaN(), true
	case len(unsigned) > 2 && unsigned[1]|0x20 == 'x' && !strings.ContainsAny(s, "pP"):
		s += "p0"
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// appendNumber appends f as Lua shows it, which is C's "%.14g".
func appendNumber(b []byte, f float64) []byte {
	if n := int64(f); math.Abs(f) < 1e14 && float64(n) == f && n != 0 {
		return strconv.AppendInt(b, n, 10)
	}
	return appendFloat(b, f, 'g', 14)
}

// appendFloat appends f as C's printf does with a verb, e, f or g, and a precision.
func appendFloat(b []byte, f float64, verb byte, precision int) []byte {
	if !math.IsNaN(f) && !math.IsInf(f, 0) {
		return strconv.AppendFloat(b, f, verb, precision, 64)
	}
	if math.Signbit(f) {
		b = append(b, '-')
	}
	if math.IsNaN(f) {
		return append(b, "nan"...)
	}
	return append(b, "inf"...)
}

// truncate converts as C does on x86-64, where all that is out of range becomes the lowest integer.
func truncate(f float64) int64 {
	if f >= -(1<<63) && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// truncateUnsigned is truncate for an unsigned type.
func truncateUnsigned(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(truncate(f-(1<<63))) ^ 1<<63
	}
	return uint64(truncate(f))
}
