package number

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzParseInt(f *testing.F) {
	for _, s := range []string{
		"", "-", "0", "-0", "00", "01", "+1", " 1", "1 ", "-12", "9223372036854775807", "9223372036854775808",
		"-9223372036854775808", "-9223372036854775809", "18446744073709551617",
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		want, err := strconv.ParseInt(s, 10, 64)
		got, ok := ParseInt(s)
		require.Equal(t, err == nil && strconv.FormatInt(want, 10) == s, ok)
		require.True(t, !ok || got == want)
	})
}

// The answers are those of ZADD, ZCOUNT and INCRBYFLOAT on Redis 8.8; "" is a refusal.
func TestThreeWaysToReadAFloat(t *testing.T) {
	text := func(f float64, ok bool) string {
		if !ok {
			return ""
		}
		return string(AppendFloat(nil, f))
	}
	for s, want := range map[string][3]string{
		" ": {}, "1 ": {}, "+-1": {}, "1e": {}, "1e+": {}, ".": {}, "0x": {}, "0x1p": {}, "1_0": {}, "0x1_0": {},
		"infin": {}, "nan": {}, "-nan": {}, "1..2": {}, "e5": {},
		"":                              {"", "0", ""},
		"\t1":                           {"", "1", ""},
		"1\x00a":                        {"", "1", ""},
		"+1":                            {"1", "1", "1"},
		".5":                            {"0.5", "0.5", "0.5"},
		"5.":                            {"5", "5", "5"},
		"-0":                            {"-0", "-0", "0"},
		"-0x10":                         {"-16", "-16", "-16"},
		"0X1.8p1":                       {"3", "3", "3"},
		"0x.8":                          {"0.5", "0.5", "0.5"},
		"+INF":                          {"inf", "inf", "inf"},
		"-Infinity":                     {"-inf", "-inf", "-inf"},
		"0e999999999999":                {"0", "0", "0"},
		"1e0000000000000000000000001":   {"10", "10", "10"},
		"1e-310":                        {"1e-310", "1e-310", "0"},
		"0x1p-1074":                     {"5e-324", "5e-324", "0"},
		"0xep-1080":                     {"", "0", "0"},
		"2e-4951":                       {"", "0", "0"},
		"1e-4951":                       {"", "0", ""},
		"0x1.1p-16446":                  {"", "0", "0"},
		"0x1p-16446":                    {"", "0", ""},
		"1.2e4932":                      {"", "inf", ""},
		"1e999999999999":                {"", "inf", ""},
		strings.Repeat("0", 5118) + "1": {"1", "1", "1"},
		strings.Repeat("0", 5119) + "1": {"1", "1", ""},
	} {
		got := [3]string{text(ParseFloat(s)), text(ParseBound(s))}
		if x, ok := ParseLong(s); ok {
			got[2] = x.String()
		}
		assert.Equal(t, want, got, "%.30q", s)
	}
}

func TestScoresPrintAsInRedis(t *testing.T) {
	for _, s := range []string{
		"0.1", "-2.5", "0.000001", "1e-7", "1.234e-4", "1234.1234567", "1.23451234567e+4", "4611686018427387904", "5e+18",
		"12345678901234567000", "99999999999999990000000", "1795573077615739.7", "1.7976931348623157e+308",
	} {
		f, ok := ParseFloat(s)
		require.True(t, ok, s)
		assert.Equal(t, s, string(AppendFloat(nil, f)))
	}
}

func TestScoresReadBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		if f := math.Float64frombits(rng.Uint64()); !math.IsNaN(f) {
			got, _ := ParseFloat(string(AppendFloat(nil, f)))
			require.Equal(t, f, got)
		}
	}
}

func sum(t testing.TB, a, b string) Long {
	x, okX := ParseLong(a)
	y, okY := ParseLong(b)
	require.True(t, okX && okY, "%s + %s", a, b)
	return x.Add(y)
}

func TestSumsAsInRedis(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.2", "0.3"},
		{"1000", "0.1", "1000.09999999999999998"},
		{"9007199254740992", "1", "9007199254740993"},
		{"0", "-1e-18", "0"},
		{"0", "1e30", "1000000000000000000024696061952"},
	} {
		assert.Equal(t, c[2], sum(t, c[0], c[1]).String())
	}
	assert.True(t, sum(t, "1e4932", "1e4932").IsInf())
	assert.True(t, sum(t, "inf", "-inf").IsInf())
}

// requireSumOfBigFloats holds the sum of two decimals against math/big.
func requireSumOfBigFloats(t *testing.T, a, b string) {
	model := func(s string) *big.Float {
		exact, ok := new(big.Rat).SetString(s)
		require.True(t, ok, s)
		return new(big.Float).SetPrec(64).SetRat(exact)
	}
	x, _ := ParseLong(a)
	y, _ := ParseLong(b)
	require.Equal(t, model(a).Cmp(model(b)), x.Cmp(y), "%s <> %s", a, b)

	want, got := new(big.Float).Add(model(a), model(b)), sum(t, a, b)
	magnitude := new(big.Float).SetMantExp(new(big.Float).SetUint64(got.mant), got.exp)
	require.Zero(t, magnitude.Cmp(new(big.Float).Abs(want)), "%s + %s", a, b)
	text := strings.TrimSuffix(strings.TrimRight(want.Text('f', 17), "0"), ".")
	if text == "-0" {
		text = "0"
	}
	require.Equal(t, text, got.String(), "%s + %s", a, b)
}

func TestSumsMatchBigFloats(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	decimal := func() string {
		digits := fmt.Sprintf("%d%d%d", rng.Uint64(), rng.Uint64(), rng.Uint64())[:1+rng.IntN(42)]
		if rng.IntN(4) == 0 { // near a power of two, where ties and carries are
			digits = strconv.FormatUint(1<<rng.IntN(65)-rng.Uint64N(3), 10) + ".5"[:2*rng.IntN(2)]
			return "-"[:rng.IntN(2)] + digits
		}
		point := rng.IntN(len(digits) + 1)
		return fmt.Sprintf("%s%s.%se%d", "-"[:rng.IntN(2)], digits[:point], digits[point:], rng.IntN(2)*(rng.IntN(80)-40))
	}
	for range 10_000 {
		requireSumOfBigFloats(t, decimal(), decimal())
	}
}

func FuzzParseLong(f *testing.F) {
	f.Add("1.5e3")
	f.Add("-0x.8p1")
	f.Fuzz(func(t *testing.T, s string) {
		x, ok := ParseLong(s)
		if score, isScore := ParseFloat(s); isScore && len(s) <= MaxLongText {
			require.True(t, ok)
			require.Equal(t, math.IsInf(score, 0), x.IsInf())
			if !x.IsInf() && score != 0 {
				requireSumOfBigFloats(t, s, "0.25")
			}
		} else if ok {
			_, isBound := ParseBound(s)
			require.True(t, isBound)
		}
	})
}

func TestEverydayNumbersAllocateNothing(t *testing.T) {
	buf := make([]byte, 0, 64)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		x, _ := ParseLong("1000.09999999999999998")
		y, _ := ParseLong("0.1")
		f, _ := ParseFloat("12.25")
		AppendFloat(x.Add(y).Append(buf), f)
	}))
}
