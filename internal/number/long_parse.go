package number

import (
	"math/big"
	"math/bits"
	"strings"
)

const (
	// MaxLongText is the longest text that Redis reads as a long double.
	MaxLongText = 5<<10 - 1

	// Past these exponents, no text of that length is in range.
	maxDecimalExp = 4951 + MaxLongText
	maxBinaryExp  = 4 * maxDecimalExp

	// A decimal within these limits needs no big.Int: 10^38 < 2^128 and 5^27 < 2^64.
	// All that INCRBYFLOAT stores below 10^21 is within them.
	maxFastDigits = 38
	maxFastExp    = 27
)

// ParseLong reads an operand of INCRBYFLOAT: decimal, hexadecimal or an infinity.
// It refuses NaN, spaces, and a number that overflows or that underflows to zero.
func ParseLong(s string) (Long, bool) {
	if len(s) > MaxLongText {
		return Long{}, false
	}
	negative, s := cutSign(s)
	lit, ok := scanLiteral(s)
	switch {
	case !ok && (len(s) == 3 || len(s) == 8) && strings.EqualFold(s, "infinity"[:len(s)]):
		return infinity(negative), true
	case !ok:
		return Long{}, false
	case lit.significant == 0:
		return Long{}, true
	}
	m, exp, ok := lit.fast()
	if !ok {
		m, exp = lit.slow()
	}
	x := round(negative, m, exp)
	if x.mant == 0 || x.IsInf() {
		return Long{}, false
	}
	return x, true
}

// A literal is an unsigned number taken apart. It is its digits, read as an integer
// without regard to the point, times 10^exp or, if it is hexadecimal, 2^exp.
type literal struct {
	digits      string
	hex         bool
	exp         int
	significant int     // how many digits there are from the first that is not 0
	value       uint128 // the digits, if they are decimal and fit
}

func scanLiteral(s string) (lit literal, ok bool) {
	marker, digitExp := byte('e'), 1
	if lit.hex = isHex(s); lit.hex {
		s, marker, digitExp = s[2:], 'p', 4
	}
	end, afterPoint := 0, false
	for ; end < len(s) && s[end]|lowerCase != marker; end++ {
		c := s[end]
		if c == '.' && !afterPoint {
			afterPoint = true
			continue
		}
		if c-'0' > 9 && (!lit.hex || c|lowerCase-'a' > 5) {
			return lit, false
		}
		ok = true
		lit.value = lit.value.times(10).add(uint128{lo: uint64(c - '0')})
		if c != '0' || lit.significant > 0 {
			lit.significant++
		}
		if afterPoint {
			lit.exp -= digitExp
		}
	}
	if lit.digits = s[:end]; end == len(s) {
		return lit, ok
	}
	negative, s := cutSign(s[end+1:])
	exp := 0
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return lit, false
		}
		exp = min(exp*10+int(s[i]-'0'), maxBinaryExp)
	}
	if negative {
		exp = -exp
	}
	lit.exp += exp
	return lit, ok && s != ""
}

// fast returns the literal as m × 2^exp, for round, if 128 bits are enough to find them.
func (lit *literal) fast() (m uint128, exp int, ok bool) {
	if lit.hex || lit.significant > maxFastDigits || max(lit.exp, -lit.exp) > maxFastExp {
		return m, 0, false
	}
	five := uint64(1) // 10^n is 5^n × 2^n
	for range max(lit.exp, -lit.exp) {
		five *= 5
	}
	if lit.exp >= 0 {
		return lit.value.times(five), lit.exp, lit.value.hi == 0 || lit.exp == 0
	}

	// With the dividend just below the divisor, two steps give 126 or more bits.
	up, down := lit.value.leadingZeros(), bits.LeadingZeros64(five)
	n, five := lit.value.shiftLeft(up), five<<down
	var rest uint64
	m.hi, rest = bits.Div64(n.hi>>1, n.shiftRight(1).lo, five)
	m.lo, rest = bits.Div64(rest, n.lo<<63, five)
	if rest != 0 {
		m.lo |= 1
	}
	return m, lit.exp - up + down - 63, true
}

// slow is fast for any literal.
func (lit *literal) slow() (m uint128, exp int) {
	base := 10
	if lit.hex {
		base = 16
	}
	n, _ := new(big.Int).SetString(strings.Replace(lit.digits, ".", "", 1), base)
	exp, exact := lit.exp, true
	if !lit.hex {
		exp = max(-maxDecimalExp, min(exp, maxDecimalExp))
		five := bigPow(5, max(exp, -exp))
		if exp >= 0 {
			n.Mul(n, five)
		} else {
			up := five.BitLen() + 128
			_, rest := n.QuoRem(n.Lsh(n, uint(up)), five, new(big.Int))
			exp, exact = exp-up, rest.Sign() == 0
		}
	}
	if excess := n.BitLen() - 128; excess > 0 {
		exact = exact && n.TrailingZeroBits() >= uint(excess)
		n.Rsh(n, uint(excess))
		exp += excess
	}
	m.hi = new(big.Int).Rsh(n, 64).Uint64()
	m.lo = n.And(n, new(big.Int).SetUint64(1<<64-1)).Uint64()
	if !exact {
		m.lo |= 1
	}
	return m, exp
}
