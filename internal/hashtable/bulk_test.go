package hashtable

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBulkOperations(t *testing.T) {
	for _, c := range []struct{ a, b, shared int }{
		{0, 0, 0}, {5, 0, 0}, {700, 700, 0}, {1540, 300, 300}, {3000, 3000, 2990}, {36_000, 34_000, 9000},
	} {
		a, b := filled(1, 0, c.a, ""), filled(2, c.a-c.shared, c.a-c.shared+c.b, "")
		for i := range c.shared / 100 {
			a.Add(strings.Repeat("long", i), "")
			b.Add(strings.Repeat("long", 2*i), "")
		}
		inA, inB := maps.Collect(a.All()), maps.Collect(b.All())
		for _, present := range []bool{true, false} {
			want := maps.Clone(inA)
			maps.DeleteFunc(want, func(key, _ string) bool { _, ok := inB[key]; return ok != present })
			got := map[bool]func(*Table) *Table{true: a.Intersect, false: a.Subtract}[present](b)
			requireHolds(t, got, want)
			require.Less(t, got.Size(), int64(100*len(want)+1000))
		}

		union := a.Union(b)
		maps.Copy(inB, inA)
		requireHolds(t, union, inB)
		for key := range inB {
			union.Delete(key)
		}
		requireHolds(t, union, nil)
		requireHolds(t, a, inA)
	}
}

func BenchmarkBulk(b *testing.B) {
	x, y := filled(1, 0, 1_000_000, ""), filled(2, 500_000, 1_500_000, "")
	b.Run("Intersect", func(b *testing.B) {
		for b.Loop() {
			x.Intersect(y)
		}
	})
	b.Run("Union", func(b *testing.B) {
		for b.Loop() {
			x.Union(y)
		}
	})
}
