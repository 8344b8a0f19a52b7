package zset

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
	"github.com/ember/ember/internal/set"
)

type model map[string]float64

func (m model) sorted() []Entry {
	entries := collect(maps.All(m))
	slices.SortFunc(entries, Compare)
	return entries
}

func (m model) count(is func(Entry) bool) (n int) {
	for member, score := range m {
		if is(Entry{Member: member, Score: score}) {
			n++
		}
	}
	return n
}

func collect(all iter.Seq2[string, float64]) []Entry {
	entries := []Entry{}
	for member, score := range all {
		entries = append(entries, Entry{Member: member, Score: score})
	}
	return entries
}

func add(s *Set, member string, score float64, limits Limits) {
	if _, ok := s.Score(member); !ok && !s.Admits(member, limits) {
		s.Expand(0, 0, 7)
	}
	s.Put(s.Find(member), member, score)
}

func TestAgreesWithModel(t *testing.T) {
	scores := []float64{0, 1, 2, 3, 0.1, -7.5, 1e300, 5e-324, math.Inf(1), math.Inf(-1)}
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 0))
		limits := Limits{[]int{0, 20, 1000}[seed%3], 1000}
		distinct := []int{1, len(scores)}[seed%2]
		draw := func() (string, float64) {
			n := r.IntN(150)
			return strings.Repeat(fmt.Sprint(n), []int{1, 1, 0, 1, 130}[n%5]), scores[r.IntN(distinct)]
		}
		s, m := new(Set), model{}
		frozen := map[*Set]model{}
		for step := range 500 {
			member, score := draw()
			from := r.IntN(len(m) + 1)
			span := Span{from, from + r.IntN(min(len(m)-from, 9)+1)}
			switch op := r.IntN(50); {
			case op == 0:
				frozen[s] = maps.Clone(m)
				s = s.Clone()
			case op == 1:
				s = Build(m.sorted(), limits, seed)
				require.Equal(t, len(m) <= limits.Entries, s.Small())
			case op == 2:
				s.RemoveRange(span)
				for _, e := range m.sorted()[span.From:span.To] {
					delete(m, e.Member)
				}
				span = Span{}
			case op < 12:
				if p := s.Find(member); p.Found {
					s.Remove(p, member)
				}
				delete(m, member)
				span = Span{}
			default:
				add(s, member, score, limits)
				m[member] = score
			}
			if step%5 != 0 {
				continue
			}
			require.NoError(t, s.Check())
			want := m.sorted()
			require.Equal(t, want, collect(s.All()))
			require.Equal(t, want[span.From:span.To], collect(s.Walk(span)))
			backward := collect(s.Backward())
			slices.Reverse(backward)
			require.Equal(t, want, backward)

			member, score = draw()
			rank, found, ok := s.Rank(member)
			if _, has := m[member]; assert.Equal(t, has, ok) && ok {
				require.Equal(t, want[rank], Entry{Member: member, Score: found})
				require.Equal(t, want[rank], s.At(rank))
			}
			require.Equal(t, m.count(func(e Entry) bool { return e.Score < score }), s.ScoreRank(score, false))
			require.Equal(t, m.count(func(e Entry) bool { return e.Score <= score }), s.ScoreRank(score, true))
			below, upTo := s.ScoreRank(score, false), s.ScoreRank(2, false)
			within := collect(s.Within([][2]float64{{score, 2}, {math.Inf(-1), score}}))
			require.True(t, slices.Equal(slices.Concat(want[min(below, upTo):upTo], want[:below]), within))
			if distinct == 1 {
				require.Equal(t, m.count(func(e Entry) bool { return e.Member < member }), s.LexRank(member, false))
				require.Equal(t, m.count(func(e Entry) bool { return e.Member <= member }), s.LexRank(member, true))
			}
		}
		for old, want := range frozen {
			require.NoError(t, old.Check())
			require.Equal(t, want.sorted(), collect(old.All()))
		}
	}
}

func inBothForms(t *testing.T, test func(t *testing.T, build func(model) *Set)) {
	for name, limits := range map[string]Limits{"small": {1000, 1000}, "large": {}} {
		t.Run(name, func(t *testing.T) {
			test(t, func(m model) *Set { return Build(m.sorted(), limits, 1) })
		})
	}
}

func TestLexRankWithRisingScores(t *testing.T) {
	inBothForms(t, func(t *testing.T, build func(model) *Set) {
		s := build(model{"a": 1, "b": 2, "c": 3})
		assert.Equal(t, []int{1, 2, 3}, []int{s.LexRank("b", false), s.LexRank("b", true), s.LexRank("z", false)})
	})
}

func TestCombine(t *testing.T) {
	inBothForms(t, func(t *testing.T, build func(model) *Set) {
		inf := math.Inf(1)
		sources := func() []Source {
			return []Source{{Sorted: build(model{"a": 1, "b": 2, "c": inf}), Weight: 2}, {Sorted: build(model{"b": 5, "c": inf}), Weight: -1}}
		}
		for a, want := range map[Aggregate]model{
			Sum: {"a": 2, "b": -1, "c": 0}, Min: {"a": 2, "b": -5, "c": -inf},
			Max: {"a": 2, "b": 4, "c": inf}, Count: {"a": 2, "b": 1, "c": 1},
		} {
			assert.Equal(t, want.sorted(), Union(sources(), a))
			delete(want, "a")
			assert.Equal(t, want.sorted(), Intersection(sources(), a))
		}
		assert.Equal(t, model{"a": 1}.sorted(), Difference(sources()))
		assert.Equal(t, model{"a": 1}.sorted(), Difference(append(sources(), Source{})))
	})
}

func TestSampleIsDistinctAndEven(t *testing.T) {
	inBothForms(t, func(t *testing.T, build func(model) *Set) {
		s, r, hits := build(model{"a": 1, "b": 2, "c": 3, "d": 4}), rand.New(rand.NewPCG(1, 1)), map[string]int{}
		for range 2000 {
			picked := model{}
			s.Sample(r, 2, func(member string, score float64) { picked[member] = score; hits[member]++ })
			require.Len(t, picked, 2)
		}
		for member := range s.All() {
			assert.InDelta(t, 1000, hits[member], 100)
		}
	})
}

func shuffled(n int) []Entry {
	r, entries := rand.New(rand.NewPCG(1, 2)), make([]Entry, n)
	for i := range entries {
		entries[i] = Entry{Member: fmt.Sprintf("member:%09d", i), Score: r.Float64()}
	}
	return entries
}

func filled(entries []Entry) *Set {
	s := new(Set)
	s.Expand(0, 0, 1)
	for _, e := range entries {
		s.Put(s.Find(e.Member), e.Member, e.Score)
	}
	return s
}

func TestSizeFollowsTheHeap(t *testing.T) {
	entries := shuffled(125_000)
	before := heaptest.Live()
	s := filled(entries)
	assert.InEpsilon(t, heaptest.Live()-before, s.Size(), 0.03)
	assert.LessOrEqual(t, s.Size(), int64(77*len(entries)))
	runtime.KeepAlive(entries)
}

func BenchmarkPut(b *testing.B) {
	entries := shuffled(1_000_000)
	var s *Set
	for b.Loop() {
		s = filled(entries)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*s.Len()), "ns/member")
	b.ReportMetric(float64(s.Size())/float64(s.Len()), "B/member")
}

func BenchmarkRank(b *testing.B) {
	entries := shuffled(1_000_000)
	s := filled(entries)
	for i := 0; b.Loop(); i++ {
		s.Rank(entries[i%1000*1000+i/1000%1000].Member)
	}
}

func TestCombineAgreesWithModel(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var sources []Source
		union, seen, first := model{}, map[string]int{}, model{}
		for k := range 1 + r.IntN(5) {
			m, source := model{}, Source{Weight: float64(1 + r.IntN(3))}
			if r.IntN(3) == 0 {
				source.Plain = set.Empty(set.Hashtable, 0, 0, 1)
			}
			for range r.IntN(1 << r.IntN(11)) {
				member := fmt.Sprint(r.IntN(400))
				if m[member] = float64(r.IntN(50)); source.Plain != nil {
					m[member] = 1
					source.Plain.Add(member, set.Config{})
				}
			}
			if source.Plain == nil {
				source.Sorted = Build(m.sorted(), Limits{128, 64}, 1)
			}
			if sources = append(sources, source); k == 0 {
				first = m
			}
			for member, score := range m {
				union[member] += score * source.Weight
				seen[member]++
			}
		}
		inter := maps.Clone(union)
		maps.DeleteFunc(inter, func(member string, _ float64) bool { return seen[member] < len(sources) })
		maps.DeleteFunc(first, func(member string, _ float64) bool { return seen[member] > 1 })
		require.True(t, slices.Equal(first.sorted(), Difference(sources)))
		require.True(t, slices.Equal(union.sorted(), Union(sources, Sum)))
		require.True(t, slices.Equal(inter.sorted(), Intersection(sources, Sum)))
		require.Equal(t, min(len(inter), 40), IntersectionLen(sources, 40))
	}
}

func TestPopsFromASetThatIsTooLargeForTheCache(t *testing.T) {
	entries := Sorted(shuffled(1<<16 + 200))
	s := Build(entries, Limits{}, 1)
	for range 150 {
		s.RemoveRange(Span{0, 1})
		s.RemoveRange(Span{s.Len() - 1, s.Len()})
	}
	require.NoError(t, s.Check())
	require.True(t, slices.Equal(entries[150:len(entries)-150], collect(s.All())))
}
