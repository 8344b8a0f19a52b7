package ordered

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

func TestMatchesASortedSlice(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	tree, model := New(cmp.Less[int]), []int{-1, 1000}
	tree.Set(-1)
	tree.Set(1000)
	for range 2000 {
		n := rng.IntN(300)
		i, present := slices.BinarySearch(model, n)
		_, found := tree.Get(n)
		require.Equal(t, present, found)
		require.Equal(t, model[i:], slices.Collect(tree.Ascend(n)))
		ceil, _ := tree.Ceil(n)
		floor, _ := tree.Floor(n)
		if present {
			require.Equal(t, []int{n, n}, []int{floor, ceil})
			tree.Delete(n)
			model = slices.Delete(model, i, i+1)
		} else {
			require.Equal(t, model[i-1:i+1], []int{floor, ceil})
			tree.Set(n)
			model = slices.Insert(model, i, n)
		}
	}
	require.NoError(t, tree.Check())
	slices.Reverse(model)
	require.Equal(t, model, slices.Collect(tree.Backward()))
}

func TestGoroutinesCloneOneTree(t *testing.T) {
	tree := New(cmp.Less[int])
	for n := range 1000 {
		tree.Set(n)
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			clone := tree.Clone()
			for want := range 1000 {
				got, _ := clone.DeleteMin()
				least, _ := tree.Min()
				assert.Equal(t, []int{want, 0}, []int{got, least})
			}
		})
	}
	wg.Wait()
	assert.Len(t, slices.Collect(tree.All()), 1000)
}

func TestSizeIsNearTheHeap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, scatter := range []uint64{1, 1 << 60} {
		before := heaptest.Live()
		tree := New(func(a, b [3]uint64) bool { return a[0] < b[0] })
		for n := range uint64(50_000) {
			tree.Set([3]uint64{n + rng.Uint64N(scatter)})
		}
		used := heaptest.Live() - before
		assert.InEpsilon(t, used, tree.Size(), 0.3, "%d bytes in use, %d estimated", used, tree.Size())
	}
}
