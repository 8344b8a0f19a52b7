package hashtable

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

func newRand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

// member returns a distinct key of 16 bytes for each i.
func member(i int) string { return "member" + strconv.Itoa(1_000_000_000+i) }

func filled(salt uint64, from, to int, value string) *Table {
	t := New(salt, 0, 0)
	for i := from; i < to; i++ {
		t.Add(member(i), value)
	}
	return t
}

func requireHolds(t *testing.T, table *Table, want map[string]string) {
	t.Helper()
	require.NoError(t, table.Check())
	require.Equal(t, len(want), table.Len())
	require.True(t, maps.Equal(want, maps.Collect(table.All())), "contents differ from the model")
}

func TestAgainstMap(t *testing.T) {
	long := strings.Repeat("0123456789", 70)
	for seed, maxLen := range []int{1, 10, 260, 600} {
		r := newRand(uint64(seed))
		table, model := New(r.Uint64(), seed*500, 20), map[string]string{}
		frozen := map[*Table]map[string]string{}
		for phase := range 8 {
			for range 8000 {
				id := r.IntN(4000)
				key := strconv.Itoa(id) + long[:id%maxLen/2]
				if id == 0 {
					key = ""
				}
				value := long[r.IntN(10):][:r.IntN(maxLen)]
				want, had := model[key]
				got, ok := table.Get(key)
				if ok != had || got != want {
					t.Fatalf("Get(%q) = %q, %v; want %q, %v", key, got, ok, want, had)
				}
				switch op := r.IntN(20); {
				case op < []int{2, 10, 20, 20}[phase%4]:
					require.True(t, table.Delete(key) == had)
					delete(model, key)
				case op%2 == 0:
					require.True(t, table.Set(key, value) != had)
					model[key] = value
				case table.Add(key, value):
					require.False(t, had)
					model[key] = value
				}
			}
			requireHolds(t, table, model)
			frozen[table] = maps.Clone(model)
			table = table.Clone()
		}
		for table, model := range frozen {
			requireHolds(t, table, model)
		}
	}
}

func TestKeysOutliveWrites(t *testing.T) {
	table := filled(1, 0, 2000, "old")
	var keys []string
	want := map[string]bool{}
	for key := range table.All() {
		keys = append(keys, key)
		want[strings.Clone(key)] = true
	}
	for i, key := range keys {
		table.Delete(key)
		table.Add(member(-i-1), "new")
	}
	for _, key := range keys {
		require.True(t, want[key])
	}
}

func TestScanAcrossResizes(t *testing.T) {
	const stay = 1500
	for _, count := range []int{1, 10, 300} {
		table := filled(uint64(count), 0, stay, "")
		seen := map[string]int{}
		for cursor, page := uint64(0), 0; cursor != 0 || page == 0; page++ {
			cursor = table.Scan(cursor, count, func(key, _ string) { seen[key]++ })
			require.Less(t, cursor, uint64(1)<<32)
			if period := 600 / count; page%period == 0 {
				for i := stay; i < 6*stay; i++ {
					if page/period%2 == 0 {
						table.Add(member(i), "")
					} else {
						table.Delete(member(i))
					}
				}
			}
		}
		for i := range stay {
			require.Contains(t, seen, member(i))
		}
		for key, times := range seen {
			require.Equal(t, 1, times, key)
		}
	}
}

func TestScanPagesAtCount(t *testing.T) {
	table := filled(1, 0, 10_000, "")
	for cursor := uint64(0); ; {
		n := 0
		cursor = table.Scan(cursor, 10, func(_, _ string) { n++ })
		require.Less(t, n, 30)
		if cursor == 0 {
			break
		}
		require.GreaterOrEqual(t, n, 10)
	}
	n := 0
	assert.Zero(t, table.Scan(0, math.MaxInt, func(_, _ string) { n++ }))
	assert.Equal(t, 10_000, n)
}

// requireUniform applies a chi-squared test, at five standard deviations.
func requireUniform(t *testing.T, table *Table, draw func(fn func(key, value string))) {
	t.Helper()
	counts, total := map[string]int{}, 0
	for total < 40*table.Len() {
		draw(func(key, _ string) { counts[key]++; total++ })
	}
	require.Len(t, counts, table.Len())
	n := float64(table.Len())
	var chi2 float64
	for _, count := range counts {
		d := float64(count) - float64(total)/n
		chi2 += d * d / (float64(total) / n)
	}
	assert.Less(t, chi2, n+5*math.Sqrt(2*n))
}

func TestRandomIsUniform(t *testing.T) {
	lopsided := filled(3, 0, 40_000, "")
	var doomed []string
	lopsided.Scan(0, 39_000, func(key, _ string) { doomed = append(doomed, key) })
	for i, key := range doomed {
		if i%200 != 0 {
			lopsided.Delete(key)
		}
	}
	require.NoError(t, lopsided.Check())

	r := newRand(1)
	for _, table := range []*Table{filled(1, 0, 200, ""), filled(2, 0, 1540, ""), lopsided} {
		requireUniform(t, table, func(fn func(key, value string)) { fn(table.Random(r)) })
		for _, n := range []int{5, table.Len() / 4} {
			requireUniform(t, table, func(fn func(key, value string)) {
				distinct := map[string]bool{}
				table.Sample(r, n, func(key, value string) { distinct[key] = true; fn(key, value) })
				require.Len(t, distinct, n)
			})
		}
	}
}

func TestSize(t *testing.T) {
	// Segments are as full as at a million entries, which is sixteen times this.
	const n = 62_500
	for valueLen, limit := range map[int]int64{0: 30, 8: 39, 32: 70, 500: 600} {
		before := heaptest.Live()
		table := filled(1, 0, n, strings.Repeat("v", valueLen))
		assert.InEpsilon(t, heaptest.Live()-before, table.Size(), 0.03)
		assert.LessOrEqual(t, table.Size(), limit*n, "values of %d bytes", valueLen)
		for i := 100; i < n; i++ {
			table.Delete(member(i))
		}
		require.NoError(t, table.Check())
		assert.Less(t, table.Size(), 3*limit*100)
	}
}

func TestPresizing(t *testing.T) {
	const n = 20_000
	table := New(1, n, 16)
	assert.Less(t, table.Size(), int64(n))
	segments := len(table.dir)
	for i := range n {
		table.Add(member(i), "")
	}
	require.NoError(t, table.Check())
	assert.Len(t, table.dir, segments)
	assert.Less(t, table.Size(), int64(30*n))
}

func TestCollidingKeysChangeTheSalt(t *testing.T) {
	// Finding a segment's worth of such keys takes minutes, so the one segment
	// is split by hand instead, as they would split it.
	table := filled(1, 0, 100, "v")
	want := maps.Collect(table.All())
	for range craftedDepth + 1 {
		table.split(0)
	}
	assert.NotEqual(t, uint64(1), table.salt)
	assert.Len(t, table.dir, 1)
	requireHolds(t, table, want)
}

func TestNoAllocations(t *testing.T) {
	table, key := filled(1, 0, 1000, "12345678"), member(7)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		var score [8]byte
		table.Set(key, string(score[:]))
		table.Get(key)
	}))
}

func BenchmarkTable(b *testing.B) {
	for _, n := range []int{200, 1_000_000} {
		var text strings.Builder
		for _, i := range newRand(1).Perm(n) {
			text.WriteString(member(i))
		}
		keys := text.String()
		b.Run(fmt.Sprint("Add/", n), func(b *testing.B) {
			var table *Table
			for i := 0; b.Loop(); i = (i + 1) % n {
				if i == 0 {
					table = New(1, 0, 0)
				}
				table.Add(keys[i*16:][:16], "")
			}
		})
		b.Run(fmt.Sprint("Has/", n), func(b *testing.B) {
			table := filled(1, 0, n, "")
			for i := 0; b.Loop(); i = (i + 1) % n {
				table.Has(keys[i*16:][:16])
			}
			b.ReportMetric(float64(table.Size())/float64(n), "B/entry")
		})
	}
}
