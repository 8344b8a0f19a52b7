package set

import (
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

var defaults = Config{MaxInts: 512, MaxEntries: 128, MaxValue: 64, Salt: 1}

func of(c Config, members ...string) *Set {
	s := new(Set)
	s.Expect(members, c)
	return with(s, c, members)
}

func with(s *Set, c Config, members []string) *Set {
	for _, member := range members {
		s.Add(member, c)
	}
	return s.orNil()
}

func numbered(prefix string, n int) []string {
	members := make([]string, n)
	for i := range members {
		members[i] = prefix + strconv.Itoa(i)
	}
	return members
}

// randomMember draws from integers of every width and, if mixed, from other strings.
func randomMember(r *rand.Rand, spread int, mixed bool) string {
	n := r.IntN(spread)
	switch {
	case mixed && n%3 == 0:
		return []string{"", "0", "-", "+", "m", strings.Repeat("x", 70)}[n/3%6] + strconv.Itoa(n)
	case n%7 == 6:
		edges := []int64{math.MinInt64, math.MaxInt64, math.MinInt32 - 1, math.MaxInt32, math.MinInt16, math.MaxInt16 + 1}
		return strconv.FormatInt(edges[n/7%6], 10)
	}
	return strconv.Itoa(n - 5)
}

func requireHolds(t *testing.T, s *Set, want map[string]bool) {
	t.Helper()
	require.NoError(t, s.Check())
	require.Equal(t, len(want), s.Len())
	require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Sorted(s.All()))
	require.Equal(t, slices.Collect(s.All()), s.Members())
}

func TestAgainstMap(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := Config{MaxInts: r.IntN(60), MaxEntries: r.IntN(60), MaxValue: r.IntN(100), Salt: seed}
		s, model, spread := Empty(Intset, 0, 0, 0), map[string]bool{}, 1+r.IntN(80)
		var frozen *Set
		var frozenModel map[string]bool
		for i := range 200 {
			member := randomMember(r, spread, seed%2 == 0 && i > 50)
			require.True(t, s.Has(member) == model[member])
			if r.IntN(200) < i {
				require.True(t, s.Remove(member) == model[member])
				delete(model, member)
			} else {
				require.True(t, s.Add(member, c) != model[member])
				model[member] = true
			}
			if i == 70 {
				frozen, frozenModel, s = s, maps.Clone(model), s.Clone()
			}
		}
		requireHolds(t, s, model)
		requireHolds(t, frozen, frozenModel)
	}
}

func TestEncodings(t *testing.T) {
	grown := func(members ...string) *Set { return with(of(defaults, members[0]), defaults, members) }
	for want, sets := range map[Encoding][]*Set{
		Intset:   {grown(numbered("", 512)...), grown("-9223372036854775808")},
		Listpack: {grown(numbered("m", 128)...), grown(append(numbered("", 127), "a")...), grown("1", "01"), grown(strings.Repeat("x", 64))},
		Hashtable: {
			grown(numbered("", 513)...), grown(numbered("m", 129)...), grown(append(numbered("", 128), "a")...),
			grown("1", strings.Repeat("x", 65)), of(defaults, slices.Repeat([]string{"a"}, 129)...),
		},
	} {
		for i, s := range sets {
			assert.Equal(t, want, s.Encoding(), "%v %d", want, i)
		}
	}
	assert.Equal(t, []string{"-1", "3", "b", "2", "a"}, grown("3", "-1", "b", "2", "a").Members())
}

func TestAlgebra(t *testing.T) {
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := Config{MaxInts: r.IntN(40), MaxEntries: r.IntN(40), MaxValue: 64, Salt: seed}
		sets, models := make([]*Set, 1+r.IntN(5)), []map[string]bool{}
		for i := range sets {
			model, mixed := map[string]bool{}, r.IntN(3) == 0
			for range r.IntN(1 << r.IntN(9)) {
				model[randomMember(r, 100, mixed)] = true
			}
			if i > 0 && r.IntN(10) == 0 {
				sets[i], model = sets[0], models[0]
			} else if len(model) > 0 {
				sets[i] = of(c, slices.Sorted(maps.Keys(model))...)
			}
			models = append(models, model)
		}
		inter, union, diff := maps.Clone(models[0]), maps.Clone(models[0]), maps.Clone(models[0])
		for _, model := range models[1:] {
			maps.DeleteFunc(inter, func(m string, _ bool) bool { return !model[m] })
			maps.DeleteFunc(diff, func(m string, _ bool) bool { return model[m] })
			maps.Copy(union, model)
		}
		requireHolds(t, Inter(slices.Clone(sets), c), inter)
		requireHolds(t, Diff(slices.Clone(sets), c), diff)
		result := Union(slices.Clone(sets), c)
		requireHolds(t, result, union)
		require.Equal(t, slices.Sorted(maps.Keys(inter)), slices.Sorted(slices.Values(InterMembers(slices.Clone(sets), c))))
		require.Equal(t, slices.Sorted(maps.Keys(union)), slices.Sorted(slices.Values(UnionMembers(slices.Clone(sets), c))))
		require.Equal(t, len(inter), InterLen(slices.Clone(sets), 0))
		require.Equal(t, min(len(inter), 3), InterLen(slices.Clone(sets), 3))
		for member := range union {
			result.Remove(member)
		}
		for i, s := range sets {
			requireHolds(t, s, models[i])
		}
	}
}

func TestSizeIsTheHeap(t *testing.T) {
	for _, members := range [][]string{numbered("", 100), numbered("m", 20), numbered("m", 200)} {
		sets := make([]*Set, 3000)
		before := heaptest.Live()
		for i := range sets {
			sets[i] = of(defaults, members...)
		}
		assert.InEpsilon(t, heaptest.Live()-before, sets[0].Size()*int64(len(sets)), 0.05)
		runtime.KeepAlive(sets)
	}
}
