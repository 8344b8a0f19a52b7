package radix

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAgreesWithAStableSort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	edges := []float64{math.Inf(-1), -1, -5e-324, math.Copysign(0, -1), 0, 5e-324, math.MaxFloat64, math.Inf(1)}
	numbers := []func(i int) float64{
		func(int) float64 { return 7 },
		func(i int) float64 { return float64(i / 3) },
		func(int) float64 { return float64(r.IntN(100)) },
		func(int) float64 { return r.NormFloat64() },
		func(int) float64 { return math.Ldexp(1, r.IntN(2000)-1000) },
		func(int) float64 { return edges[r.IntN(len(edges))] },
	}
	pieces := []string{"", "\x00", "\xff", "a", "b", "1234567", "shared by many of them"}
	for round := range 600 {
		size := r.IntN(1 << r.IntN(12))
		scores, texts, items, want := make([]float64, size), make([]string, size), make([]Item, size), make([]int, size)
		for i := range items {
			scores[i] = numbers[round%len(numbers)](i)
			items[i], want[i] = Item{Float(scores[i]), i}, i
		}
		o := Order{Descending: r.IntN(2) == 0}
		if r.IntN(4) > 0 {
			o.Text = func(i int) string { return texts[i] }
			for range r.IntN(5) * size {
				texts[r.IntN(size)] += pieces[r.IntN(len(pieces))]
			}
		}
		slices.SortStableFunc(want, func(a, b int) int {
			if o.Descending {
				a, b = b, a
			}
			return cmp.Or(cmp.Compare(scores[a], scores[b]), strings.Compare(texts[a], texts[b]))
		})
		n := min(r.IntN(2*size+1), size)
		Sort(items, n, o)
		got := make([]int, size)
		for i, item := range items {
			got[i] = item.Index
		}
		require.Equal(t, want[:n], got[:n])
		require.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))

		arranged := slices.Sorted(slices.Values(got))
		Arrange(arranged, items)
		require.True(t, slices.Equal(got, arranged))
	}
}
