package ranktree

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/google/btree"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/heap/heaptest"
)

// modelled is a tree with the google/btree that it must agree with.
type modelled struct {
	tree  *Tree
	model *btree.BTreeG[key]
}

func (m modelled) keys() []key {
	keys := make([]key, 0, m.model.Len())
	m.model.Ascend(func(k key) bool { keys = append(keys, k); return true })
	return keys
}

func collect(entries iter.Seq2[string, float64]) (keys []key) {
	for member, score := range entries {
		keys = append(keys, key{score, member})
	}
	return keys
}

func entriesOf(keys []key) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, k := range keys {
			if !yield(k.member, k.score) {
				return
			}
		}
	}
}

func (m modelled) verify(t *testing.T, r *rand.Rand, draw func(*rand.Rand) key) {
	t.Helper()
	require.NoError(t, m.tree.Check())
	keys := m.keys()
	require.Equal(t, len(keys), m.tree.Len())
	require.True(t, slices.Equal(keys, collect(m.tree.Ascend(0, len(keys)))))
	for range 20 {
		k := draw(r)
		require.Equal(t, sort.Search(len(keys), func(i int) bool { return !keys[i].less(k) }), m.tree.Rank(k.score, k.member))
		require.Equal(t, sort.Search(len(keys), func(i int) bool { return keys[i].score > k.score }), m.tree.RankAbove(k.score))
		if len(keys) == 0 {
			continue
		}
		from := r.IntN(len(keys))
		member, score := m.tree.At(from)
		require.Equal(t, keys[from], key{score, member})
		require.Equal(t, from, m.tree.RankOf(score, member))

		to := min(len(keys), from+r.IntN(300))
		require.True(t, slices.Equal(keys[from:to], collect(m.tree.Ascend(from, to))))
		backward := collect(m.tree.Descend(from, to))
		slices.Reverse(backward)
		require.True(t, slices.Equal(keys[from:to], backward))
	}
}

func TestAgreesWithBTree(t *testing.T) {
	edges := []float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, 5e-324, math.MaxFloat64, math.Inf(1)}
	now := 0
	shapes := map[string]func(*rand.Rand) key{
		"distinct scores": func(r *rand.Rand) key { return key{float64(r.IntN(30000)), "m"} },
		"one score":       func(r *rand.Rand) key { return key{0, fmt.Sprint(r.IntN(30000))} },
		"rising scores": func(r *rand.Rand) key {
			now++
			return key{float64(now - r.IntN(3)*r.IntN(2)), "m"}
		},
		"edge scores": func(r *rand.Rand) key {
			return key{edges[r.IntN(len(edges))], fmt.Sprint(r.IntN(5000))[1:]}
		},
		// Few entries fill a leaf, which makes the tree tall.
		"long members": func(r *rand.Rand) key {
			n := r.IntN(9000)
			return key{float64(n % 50), fmt.Sprint(n) + strings.Repeat("x", []int{0, 126, 3000, 9000}[n%4])}
		},
	}
	for name, draw := range shapes {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			m := modelled{new(Tree), btree.NewG(8, key.less)}
			var frozen []modelled
			for round := range 40 {
				insertions := []int{95, 95, 50, 5}[round/5%4]
				for range 1500 {
					k := draw(r)
					if r.IntN(100) >= insertions {
						if m.tree.Len() > 0 && r.IntN(2) == 0 {
							member, score := m.tree.At(r.IntN(m.tree.Len()))
							k = key{score, strings.Clone(member)}
						}
						if _, had := m.model.Delete(k); had != m.tree.Delete(k.score, k.member) {
							t.Fatalf("Delete(%v) did not return %v", k, had)
						}
					} else if _, had := m.model.ReplaceOrInsert(k); !had {
						m.tree.Insert(k.score, k.member)
					}
				}
				switch keys := m.keys(); {
				case round%3 == 0:
					frozen = append(frozen, m)
					m = modelled{m.tree.Clone(), m.model.Clone()}
					for range 3 {
						from := r.IntN(len(keys) + 1)
						to := from + r.IntN((len(keys)-from)>>r.IntN(8)+1)
						m.tree.DeleteRange(from, to)
						for _, k := range keys[from:to] {
							m.model.Delete(k)
						}
						keys = slices.Delete(keys, from, to)
					}
				case round%13 == 0:
					m.tree = Build(entriesOf(keys))
				}
				m.verify(t, r, draw)
			}
			for _, old := range frozen {
				old.verify(t, r, draw)
			}
		})
	}
}

func numbered(n int) []key {
	keys := make([]key, n)
	for i := range keys {
		keys[i] = key{float64(i / 3), fmt.Sprintf("member:%09d", i)}
	}
	return keys
}

func TestDeleteRangeAcrossThreeLevels(t *testing.T) {
	keys := numbered(maxEntries*maxChildren*maxChildren + 1)
	whole, n := Build(entriesOf(keys)), len(keys)
	for _, cut := range [][2]int{{0, n}, {1, n}, {0, n - 1}, {1, n - 1}, {4096, n - 4097}, {100, n - 5000}} {
		tree := whole.Clone()
		tree.DeleteRange(cut[0], cut[1])
		require.NoError(t, tree.Check())
		require.True(t, slices.Equal(slices.Concat(keys[:cut[0]], keys[cut[1]:]), collect(tree.Ascend(0, tree.Len()))))
	}
	require.NoError(t, whole.Check())
}

func TestWalksStopWhenAsked(t *testing.T) {
	tree := Build(entriesOf(numbered(5000)))
	for _, walk := range []iter.Seq2[string, float64]{tree.Ascend(0, 5000), tree.Descend(0, 5000)} {
		calls := 0
		walk(func(string, float64) bool { calls++; return calls < 100 })
		assert.Equal(t, 100, calls)
	}
}

func shuffled(n int) []key {
	keys := numbered(n)
	rand.New(rand.NewPCG(3, 4)).Shuffle(n, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}

func TestSizeFollowsTheHeap(t *testing.T) {
	keys := shuffled(100_000)
	before, tree := heaptest.Live(), new(Tree)
	for _, k := range keys {
		tree.Insert(k.score, k.member)
	}
	assert.InEpsilon(t, heaptest.Live()-before, tree.Size(), 0.03)
	assert.Less(t, tree.Size(), int64(37*len(keys)))

	for _, k := range keys[1000:] {
		tree.Delete(k.score, k.member)
	}
	assert.Less(t, tree.Size(), int64(100*1000))
}

func BenchmarkInsert(b *testing.B) {
	keys, tree := shuffled(1_000_000), new(Tree)
	for i := 0; b.Loop(); i++ {
		if i%len(keys) == 0 {
			tree = new(Tree)
		}
		tree.Insert(keys[i%len(keys)].score, keys[i%len(keys)].member)
	}
	b.ReportMetric(float64(tree.Size())/float64(tree.Len()), "B/member")
}
