package quicklist

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

// A twin is a list and the slice that it should equal.
type twin struct {
	list  *List
	model []string
}

func (w *twin) push(end End, s string) {
	if end == Front {
		w.model = slices.Insert(w.model, 0, s)
	} else {
		w.model = append(w.model, s)
	}
}

func (w *twin) drop(end End, n int) (last string) {
	for range n {
		if end == Front {
			last, w.model = w.model[0], w.model[1:]
		} else {
			last, w.model = w.model[len(w.model)-1], w.model[:len(w.model)-1]
		}
	}
	return last
}

func (w *twin) edit(t *testing.T, r *rand.Rand, limit Limit, value func() string) {
	end, s, size := End(r.IntN(2)), value(), len(w.model)
	if size == 0 || r.IntN(4) == 0 {
		values := []string{s, value(), value()}[:1+r.IntN(3)]
		w.list.Push(end, values, limit)
		for _, s := range values {
			w.push(end, s)
		}
		return
	}
	switch i := r.IntN(size); r.IntN(7) {
	case 0:
		require.Equal(t, w.drop(end, 1), w.list.Pop(end, limit))
	case 1:
		n := min(size, r.IntN(6))
		w.list.Drop(end, n, limit)
		w.drop(end, n)
	case 2:
		w.list.Set(i, s, limit)
		w.model[i] = s
	case 3:
		to, moved := End(r.IntN(2)), w.drop(end, 1)
		require.Equal(t, moved, w.list.Move(end, w.list, to, limit))
		w.push(to, moved)
	case 4:
		var indexes []int
		for ; i < size && len(indexes) < 3; i += 1 + r.IntN(4) {
			indexes = append(indexes, i)
		}
		w.list.Delete(indexes, limit)
		for _, i := range slices.Backward(indexes) {
			w.model = slices.Delete(w.model, i, i+1)
		}
	default:
		w.list.Insert(i, end, s, limit)
		w.model = slices.Insert(w.model, i+int(end), s)
	}
}

func (w *twin) verify(t *testing.T, r *rand.Rand) {
	require.NoError(t, w.list.Check())
	require.Equal(t, len(w.model), w.list.Len())
	require.True(t, slices.Equal(w.model, slices.Collect(w.list.All)))
	if len(w.model) > 0 {
		i := r.IntN(len(w.model))
		n := r.IntN(len(w.model) - i + 1)
		require.Equal(t, w.model[i], w.list.At(i))
		require.True(t, slices.Equal(w.model[i:i+n], w.list.AppendRange(nil, i, n)))
	}
}

func matches(l *List, s string, from End, among int) []int {
	return slices.Collect(func(yield func(int) bool) { l.Search(s, from, among, yield) })
}

func TestMatchesComeInOrderFromEitherEnd(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	long := strings.Repeat("x", 300)
	words := []string{"", "a", "b", "ab", "12345678a12345678", "12345678b12345678", long + "a" + long, long + "b" + long}
	for _, limit := range []Limit{1, 7, -5} {
		values := make([]string, 200)
		for i := range values {
			values[i] = words[r.IntN(len(words))]
		}
		l := Of(values, limit)
		for _, s := range words {
			among := r.IntN(len(values) + 50)
			var front, back []int
			for i := range min(among, len(values)) {
				if values[i] == s {
					front = append(front, i)
				}
				if j := len(values) - 1 - i; values[j] == s {
					back = append(back, j)
				}
			}
			require.Equal(t, front, matches(l, s, Front, among))
			require.Equal(t, back, matches(l, s, Back, among))
		}
	}
}

func TestOfCutsNodesWherePushesWould(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, limit := range []Limit{3, -1, DefaultLimit} {
		values := make([]string, 300)
		for i := range values {
			values[i] = strings.Repeat("x", r.IntN(1<<r.IntN(15)))
		}
		pushed := &List{chain: &chain{limit: limit}}
		pushed.Push(Back, values, limit)
		built := Of(values, limit)
		require.NoError(t, built.Check())
		require.Equal(t, pushed.chain.nodes, built.chain.nodes)
		for k := range built.chain.nodes {
			require.Equal(t, pushed.chain.node(k).Len(), built.chain.node(k).Len())
		}
	}
}

func TestAHugeElementMovesWithoutACopy(t *testing.T) {
	huge := strings.Repeat("x", 1<<16)
	from, to := Of([]string{"a", huge}, DefaultLimit), Of([]string{"b"}, DefaultLimit)
	moved := from.Move(Back, to, Front, DefaultLimit)
	require.NoError(t, errors.Join(from.Check(), to.Check()))
	require.Equal(t, []string{"a"}, slices.Collect(from.All))
	require.Equal(t, []string{huge, "b"}, slices.Collect(to.All))
	require.Same(t, unsafe.StringData(moved), unsafe.StringData(to.At(0)))
}

func TestMatchesASlice(t *testing.T) {
	filler := strings.Repeat("x", 9000)
	for _, c := range []struct {
		limit        Limit
		start, steps int
		sizes        []int
	}{
		{0, 0, 1000, []int{0, 3}},
		{4, 0, 3000, []int{0, 0, 0, 3, 40, 9000}},
		{2, 1000, 3000, []int{0, 3}}, // several pages
		{-1, 0, 3000, []int{0, 30, 300, 2000, 5000}},
		{DefaultLimit, 3000, 1000, []int{0, 30, 300, 2000}}, // dense
	} {
		t.Run(fmt.Sprint(c.limit), func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, uint64(c.limit)))
			value := func() string { return strconv.Itoa(r.IntN(1e5)) + filler[:c.sizes[r.IntN(len(c.sizes))]] }
			var w twin
			for range c.start {
				w.model = append(w.model, value())
			}
			w.list = Of(w.model, c.limit)
			var frozen []twin
			for step := range c.steps {
				w.edit(t, r, c.limit, value)
				if step%25 == 0 {
					w.verify(t, r)
				}
				if step%100 == 0 {
					frozen = append(frozen, w)
					w = twin{w.list.Clone(), slices.Clone(w.model)}
				}
				if c.start == 0 && step%150 == 0 {
					w.list.Drop(Back, len(w.model), c.limit)
					w.model = nil
				}
			}
			for _, old := range frozen {
				old.verify(t, r)
			}
		})
	}
}

func TestChangesFormWithRedis(t *testing.T) {
	var l List
	value := []string{strings.Repeat("v", 32)}
	for l.Packed() {
		l.Push(Back, value, DefaultLimit)
	}
	assert.Equal(t, 241, l.Len())
	for !l.Packed() {
		l.Pop(Back, DefaultLimit)
	}
	assert.Equal(t, 120, l.Len())
}

func TestOverwritingKeepsNodesSmall(t *testing.T) {
	l := Of(slices.Repeat([]string{""}, 500), DefaultLimit)
	for i := range l.Len() {
		l.Set(i, strings.Repeat("x", 8000), DefaultLimit)
	}
	require.NoError(t, l.Check())
	for k := range l.chain.nodes {
		require.Less(t, l.chain.node(k).Bytes(), overgrownBytes+100)
	}
}

func TestSizeIsTrueAndSmall(t *testing.T) {
	const n = 1_000_000
	value := []string{strings.Repeat("v", 32)}
	before := heaptest.Live()
	l := new(List)
	for range n {
		l.Push(Front, value, DefaultLimit)
	}
	assert.InEpsilon(t, heaptest.Live()-before, l.Size(), 0.005)
	assert.LessOrEqual(t, l.Size(), int64(34*n))

	var most []int
	for i := range n {
		if i%1000 != 0 {
			most = append(most, i)
		}
	}
	l.Delete(most, DefaultLimit)
	require.NoError(t, l.Check())
	assert.Less(t, l.Size(), int64(200*l.Len()))
}

func TestAQueueReusesItsBuffers(t *testing.T) {
	value := []string{strings.Repeat("v", 32)}
	for _, n := range []int{10, 100_000} {
		l := Of(slices.Repeat(value, n), DefaultLimit)
		allocs := testing.AllocsPerRun(1, func() {
			for range 10_000 {
				l.Push(Back, value, DefaultLimit)
				l.Drop(Front, 1, DefaultLimit)
			}
		})
		assert.Less(t, allocs, 15.0, "with %d elements", n)
	}
}

func BenchmarkList(b *testing.B) {
	value := []string{strings.Repeat("v", 32)}
	for _, n := range []int{100, 1_000_000} {
		l := Of(slices.Repeat(value, n), DefaultLimit)
		b.Run(fmt.Sprint("PushPop/", n), func(b *testing.B) {
			for b.Loop() {
				l.Push(Front, value, DefaultLimit)
				l.Pop(Back, DefaultLimit)
			}
		})
		b.Run(fmt.Sprint("At/", n), func(b *testing.B) {
			for i := 0; b.Loop(); i = (i + 7919) % n {
				l.At(i)
			}
		})
		b.Run(fmt.Sprint("CloneAndPush/", n), func(b *testing.B) {
			for b.Loop() {
				l.Clone().Push(Back, value, DefaultLimit)
			}
		})
	}
}
