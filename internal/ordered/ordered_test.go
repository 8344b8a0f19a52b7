package ordered

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

type number uint

func (n number) Less(other number) bool             { return n < other }
func (n number) Search(sorted []number) (int, bool) { return slices.BinarySearch(sorted, n) }

// A modelled Map knows what it should hold.
type modelled struct {
	Map[number, int]
	owner Owner
	model map[number]int
}

func (m *modelled) clone() *modelled {
	c := *m
	c.owner.Gen++
	c.model = maps.Clone(m.model)
	return &c
}

func (m *modelled) edit(t *testing.T, key number, value int, put bool) {
	want, known := m.model[key]
	if !put {
		old, found := m.Delete(&m.owner, key)
		require.True(t, old == want && found == known)
		delete(m.model, key)
		return
	}
	_, stored, existed := m.Put(&m.owner, key)
	require.True(t, *stored == want && existed == known)
	*stored, m.model[key] = value, value
}

func (m *modelled) verify(t *testing.T, from number) {
	require.NoError(t, m.Check())
	require.Equal(t, m.Bytes(), m.owner.Bytes)
	require.Equal(t, len(m.model), m.Len())
	keys := slices.Sorted(maps.Keys(m.model))
	i, _ := from.Search(keys)
	for key, value := range m.Ascend(from) {
		require.True(t, key == keys[i] && *value == m.model[key])
		i++
	}
	require.Len(t, keys, i)

	var floor *int
	for key := range number(span) {
		if value := m.Get(key); value != nil {
			floor = value
		}
		require.True(t, floor == m.Floor(key))
	}
	if len(keys) > 0 {
		least, _ := m.Min()
		greatest, _ := m.Max()
		require.Equal(t, []number{keys[0], keys[len(keys)-1]}, []number{least, greatest})
	}
}

const span = 1000

func TestMapMatchesAModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	m := &modelled{model: map[number]int{}}
	var others []*modelled
	for round := range 200 {
		put, start, step := r.IntN(2) == 0, r.IntN(span), []int{1, span - 1, 7, 331}[r.IntN(4)]
		for i := range r.IntN(span + 200) {
			m.edit(t, number((start+i*step)%span), round, put)
		}
		m.verify(t, number(r.IntN(span)))
		if r.IntN(4) == 0 {
			sibling := m.clone()
			sibling.edit(t, number(start), -1, !put)
			others, m = append(others, m, sibling), m.clone()
		}
	}
	for _, other := range others {
		other.verify(t, 0)
	}
}

func TestGoroutinesCloneOneMap(t *testing.T) {
	original := &modelled{model: map[number]int{}}
	for key := range number(span) {
		original.edit(t, key, 1, true)
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			c := original.clone()
			for key := range number(span) {
				c.Delete(&c.owner, key)
				assert.NotNil(t, original.Get(key))
			}
		})
	}
	wg.Wait()
	original.verify(t, 0)
}

func TestBytesAreTheHeapsAndShrink(t *testing.T) {
	const n = 100_000
	var (
		m Map[number, int64]
		o Owner
	)
	before := heaptest.Live()
	for key := range number(n) {
		m.Put(&o, key)
	}
	require.InEpsilon(t, heaptest.Live()-before, o.Bytes, 0.05)
	require.Less(t, o.Bytes, int64(22*n))
	for key := range number(n) {
		if key%100 != 0 {
			m.Delete(&o, key)
		}
	}
	require.Less(t, o.Bytes, int64(2*n+n/10))
}
