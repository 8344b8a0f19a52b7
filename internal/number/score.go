package number

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// AppendFloat appends f as Redis prints a score. The text always reads back as f,
// but is not always the shortest that does.
func AppendFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case f > math.MaxFloat64:
		return append(dst, "inf"...)
	case f <= 1<<62 && f == math.Trunc(f):
		return strconv.AppendUint(dst, uint64(f), 10)
	}

	const zeros = "00000000"
	whole, scale := grisu2(f)
	var buf [20]byte
	digits := strconv.AppendUint(buf[:0], whole, 10)
	point := len(digits) + scale // how many digits precede the decimal point
	exponent := point - 1
	switch plain := scale < 0 && (scale > -7 || -4 < exponent && exponent < 4); {
	case scale >= 0 && exponent < len(digits)+7:
		return append(append(dst, digits...), zeros[:scale]...)
	case plain && point <= 0:
		return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
	case plain:
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	}
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	dst = append(dst, 'e')
	if exponent >= 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}

// grisu2 returns a decimal, digits × 10^scale, that reads back as the positive,
// finite f. It is the algorithm of that name in Florian Loitsch's "Printing
// Floating-Point Numbers Quickly and Accurately with Integers". Go's strconv finds
// better digits for about one value in 300, which is why it cannot serve here.
func grisu2(f float64) (digits uint64, scale int) {
	const hidden = 1 << 52
	raw := math.Float64bits(f)
	mant, exp := raw%hidden, -1074
	if biased := int(raw / hidden); biased > 0 {
		mant, exp = mant+hidden, biased-1075
	}

	// Whatever lies between the midpoints to f's neighbours reads back as f.
	// They are counted in quarters, as the gap below a power of two is half as wide.
	low, mid, high := 4*mant-2, 4*mant, 4*mant+2
	if mant == hidden {
		low++
	}
	shift := bits.LeadingZeros64(high)
	exp -= 2 + shift

	// Scaling is off by up to one unit, so the interval gives up one at each end.
	ten := powerFor(exp)
	low, mid, high = ten.times(low<<shift)+1, ten.times(mid<<shift), ten.times(high<<shift)-1
	point := uint(-(exp + ten.binary + 64))
	scale = -ten.decimal

	// Cut high down to the fewest digits that stay in the interval. What is cut
	// off is rest, and the last digit that is kept is worth step.
	width, above := high-low, high-mid
	step := uint64(1) << point
	digits, rest := high>>point, high&(step-1)
	if rest <= width {
		for digits >= 10 && digits%10*step <= width-rest {
			rest += digits % 10 * step
			digits, step, scale = digits/10, step*10, scale+1
		}
	} else {
		for rest >= width {
			rest, width, above, scale = rest*10, width*10, above*10, scale-1
			digits, rest = digits*10+rest>>point, rest&(step-1)
		}
	}

	// Then step down towards f, while that comes closer and stays in the interval.
	for rest < above && width-rest >= step && (rest+step < above || above-rest > rest+step-above) {
		digits, rest = digits-1, rest+step
	}
	return digits, scale
}

// A power is 10^decimal, rounded to mant × 2^binary.
type power struct {
	mant            uint64
	binary, decimal int
}

// times returns the upper half of x × p.mant, rounded.
func (p power) times(x uint64) uint64 {
	hi, lo := bits.Mul64(x, p.mant)
	return hi + lo>>63
}

const firstPower, powerStep = -348, 8

// powers holds every eighth power of ten that a float64 can need.
var powers = func() (table [87]power) {
	for i := range table {
		decimal := firstPower + i*powerStep
		exact := new(big.Float).SetInt(bigPow(10, max(decimal, -decimal)))
		rounded := new(big.Float).SetPrec(64)
		if decimal < 0 {
			rounded.Quo(big.NewFloat(1), exact)
		} else {
			rounded.Set(exact)
		}
		binary := rounded.MantExp(nil) - 64
		mant, _ := rounded.SetMantExp(rounded, -binary).Uint64()
		table[i] = power{mant, binary, decimal}
	}
	return table
}()

// powerFor returns a power that leaves a 64-bit mantissa times 2^exp with 32 to 60
// bits after the point. Where two would do, it is the smaller, as in Redis.
func powerFor(exp int) power {
	const log10of2 = math.Ln2 / math.Ln10
	i := (int(float64(-exp-87)*log10of2) - firstPower) / powerStep
	for exp+powers[i].binary+64 < -60 {
		i++
	}
	return powers[i]
}

func bigPow(base int64, n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(n)), nil)
}
