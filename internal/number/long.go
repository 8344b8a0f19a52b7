package number

import (
	"bytes"
	"cmp"
	"math/big"
	"math/bits"
	"strconv"
)

// A Long is an x87 long double: a binary float with a 64-bit mantissa, rounded to
// nearest even. The zero value is 0. There is no NaN and no negative zero, as
// Redis never shows either.
type Long struct {
	mant     uint64 // the top bit is set, unless the value is zero
	exp      int    // the magnitude is mant × 2^exp
	negative bool
}

const (
	minLongExp = -16445     // the smallest subnormal is 2^minLongExp
	infLongExp = 16384 - 63 // an infinity is held as 2^16384
)

func infinity(negative bool) Long { return Long{1 << 63, infLongExp, negative} }

// LongOf returns the Long that a client would mean by f: it reads f's shortest
// decimal, so that 0.1 is a tenth to all 64 bits. It refuses NaN.
func LongOf(f float64) (Long, bool) {
	var buf [32]byte
	return ParseLong(string(strconv.AppendFloat(buf[:0], f, 'e', -1, 64)))
}

// LongOfInt returns n exactly.
func LongOfInt(n int64) Long {
	if n == 0 {
		return Long{}
	}
	abs := uint64(n)
	if n < 0 {
		abs = -abs
	}
	shift := bits.LeadingZeros64(abs)
	return Long{abs << shift, -shift, n < 0}
}

// MaxLong returns the greatest finite Long.
func MaxLong() Long { return Long{mant: 1<<64 - 1, exp: infLongExp - 1} }

// Int64 returns x as an integer, if it is one that fits.
func (x Long) Int64() (int64, bool) {
	n := int64(x.mant >> max(-x.exp, 0))
	if x.negative {
		n = -n
	}
	return n, LongOfInt(n).Cmp(x) == 0
}

// Neg returns -x.
func (x Long) Neg() Long { return Long{x.mant, x.exp, !x.negative && x.mant != 0} }

// IsInf reports whether x is not finite.
func (x Long) IsInf() bool { return x.exp == infLongExp }

// Cmp returns -1, 0 or +1 as x is less than, equal to or greater than y.
func (x Long) Cmp(y Long) int {
	switch {
	case x.negative && y.negative:
		return y.cmpAbs(x)
	case x.negative:
		return -1
	case y.negative:
		return +1
	}
	return x.cmpAbs(y)
}

func (x Long) cmpAbs(y Long) int {
	if x.mant == 0 || y.mant == 0 || x.exp == y.exp {
		return cmp.Compare(x.mant, y.mant)
	}
	return cmp.Compare(x.exp, y.exp)
}

// Add returns x + y. The sum of opposite infinities is an infinity too, since
// Redis refuses NaN and infinity alike.
func (x Long) Add(y Long) Long {
	if x.cmpAbs(y) < 0 {
		x, y = y, x
	}
	if x.IsInf() || y.mant == 0 {
		return x
	}
	// One bit of headroom takes the carry.
	larger := uint128{hi: x.mant}.shiftRight(1)
	smaller := uint128{hi: y.mant}.shiftRightSticky(x.exp - y.exp + 1)
	if x.negative != y.negative {
		smaller = uint128{^smaller.hi, ^smaller.lo}.add(uint128{lo: 1})
	}
	return round(x.negative, larger.add(smaller), x.exp-63)
}

// round returns the Long nearest to ±m × 2^exp. If m is inexact, its last bit must
// be set, and it must have at least 66 bits.
func round(negative bool, m uint128, exp int) Long {
	if m == (uint128{}) {
		return Long{}
	}
	shift := m.leadingZeros()
	m, exp = m.shiftLeft(shift), exp-shift+64
	if exp < minLongExp {
		m, exp = m.shiftRightSticky(minLongExp-exp), minLongExp
	}
	mant := m.hi
	if m.lo|mant&1 > 1<<63 {
		if mant++; mant == 0 {
			mant, exp = 1<<63, exp+1
		}
	}
	switch {
	case mant == 0:
		return Long{}
	case exp >= infLongExp:
		return infinity(negative)
	}
	shift = bits.LeadingZeros64(mant)
	return Long{mant << shift, exp - shift, negative}
}

// String returns x as INCRBYFLOAT stores it: rounded to 17 decimals, without
// trailing zeros, and never with an exponent.
func (x Long) String() string {
	var buf [40]byte
	return string(x.Append(buf[:0]))
}

// Append appends the text of String to dst.
func (x Long) Append(dst []byte) []byte {
	var whole, decimals uint64
	if x.exp <= 0 {
		if whole, decimals = x.split(); whole == 0 && decimals == 0 {
			return append(dst, '0')
		}
	}
	if x.negative {
		dst = append(dst, '-')
	}
	switch {
	case x.IsInf():
		return append(dst, "inf"...)
	case x.exp > 0:
		n := new(big.Int).SetUint64(x.mant)
		return n.Lsh(n, uint(x.exp)).Append(dst, 10)
	}
	dst = strconv.AppendUint(dst, whole, 10)
	if decimals == 0 {
		return dst
	}
	// A leading 1 keeps the leading zeros, and then becomes the point.
	point := len(dst)
	dst = strconv.AppendUint(dst, decimalsInOne+decimals, 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

const decimalsInOne = 1e17

// split rounds a magnitude below 2^64 to a whole part and 17 decimals.
func (x Long) split() (whole, decimals uint64) {
	point := uint(-x.exp)
	whole = x.mant >> point
	var scaled uint128
	scaled.hi, scaled.lo = bits.Mul64(x.mant-whole<<point, decimalsInOne)
	if point <= 64 {
		scaled = scaled.shiftLeft(64 - int(point))
	} else {
		scaled = scaled.shiftRightSticky(int(point) - 64)
	}
	decimals = scaled.hi
	if scaled.lo|decimals&1 > 1<<63 {
		decimals++
	}
	return whole + decimals/decimalsInOne, decimals % decimalsInOne
}

type uint128 struct{ hi, lo uint64 }

func (u uint128) add(v uint128) uint128 {
	lo, carry := bits.Add64(u.lo, v.lo, 0)
	return uint128{u.hi + v.hi + carry, lo}
}

func (u uint128) times(n uint64) uint128 {
	hi, lo := bits.Mul64(u.lo, n)
	return uint128{u.hi*n + hi, lo}
}

func (u uint128) leadingZeros() int {
	if u.hi == 0 {
		return 64 + bits.LeadingZeros64(u.lo)
	}
	return bits.LeadingZeros64(u.hi)
}

func (u uint128) shiftLeft(n int) uint128 {
	if n >= 64 {
		return uint128{hi: u.lo << (n - 64)}
	}
	return uint128{u.hi<<n | u.lo>>(64-n), u.lo << n}
}

func (u uint128) shiftRight(n int) uint128 {
	if n >= 64 {
		return uint128{lo: u.hi >> (n - 64)}
	}
	return uint128{u.hi >> n, u.lo>>n | u.hi<<(64-n)}
}

// shiftRightSticky sets the last bit if any bit was lost, which is all that rounding needs of them.
func (u uint128) shiftRightSticky(n int) uint128 {
	v := u.shiftRight(n)
	if v.shiftLeft(n) != u {
		v.lo |= 1
	}
	return v
}
