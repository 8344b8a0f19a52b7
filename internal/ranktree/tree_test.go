package ranktree

import (
	"fmt"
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
	model *btree.BTreeG[Entry]
}

func (m modelled) keys() []Entry {
	keys := make([]Entry, 0, m.model.Len())
	m.model.Ascend(func(k Entry) bool { keys = append(keys, k); return true })
	return keys
}

func read(tree *Tree, from, to int) []Entry {
	entries := make([]Entry, to-from)
	tree.Read(entries, from)
	return entries
}

func (m modelled) verify(t *testing.T, r *rand.Rand, draw func(*rand.Rand) Entry) {
	t.Helper()
	require.NoError(t, m.tree.Check())
	keys := m.keys()
	require.Equal(t, len(keys), m.tree.Len())
	require.True(t, slices.Equal(keys, read(m.tree, 0, len(keys))))
	for range 20 {
		k := draw(r)
		m.tree.Touch(k.Score, k.Member)
		rank, found := m.tree.Rank(k.Score, k.Member)
		require.Equal(t, sort.Search(len(keys), func(i int) bool { return !keys[i].less(k) }), rank)
		require.Equal(t, m.model.Has(k), found)
		require.Equal(t, sort.Search(len(keys), func(i int) bool { return keys[i].Score >= k.Score }), m.tree.ScoreRank(k.Score))
		if len(keys) == 0 {
			continue
		}
		least, greatest := m.tree.Scores()
		require.Equal(t, [2]float64{keys[0].Score, keys[len(keys)-1].Score}, [2]float64{least, greatest})
		if least == greatest {
			require.Equal(t, rank, m.tree.MemberRank(k.Member))
		}
		from := r.IntN(len(keys))
		require.Equal(t, from, m.tree.RankOf(keys[from].Score, keys[from].Member))
		to := min(len(keys), from+r.IntN(300))
		require.True(t, slices.Equal(keys[from:to], read(m.tree, from, to)))
	}
}

func TestAgreesWithBTree(t *testing.T) {
	edges := []float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, 5e-324, math.MaxFloat64, math.Inf(1)}
	now := 0
	shapes := map[string]func(*rand.Rand) Entry{
		"distinct scores": func(r *rand.Rand) Entry { return Entry{"m", float64(r.IntN(30000))} },
		"one score":       func(r *rand.Rand) Entry { return Entry{fmt.Sprint(r.IntN(30000)), 0} },
		"rising scores": func(r *rand.Rand) Entry {
			now++
			return Entry{"m", float64(now - r.IntN(3)*r.IntN(2))}
		},
		"edge scores": func(r *rand.Rand) Entry {
			return Entry{fmt.Sprint(r.IntN(5000))[1:], edges[r.IntN(len(edges))]}
		},
		// Few entries fill a leaf, which makes the tree tall.
		"long members": func(r *rand.Rand) Entry {
			n := r.IntN(9000)
			return Entry{fmt.Sprint(n) + strings.Repeat("x", []int{0, 251, 3000, 9000}[n%4]), float64(n % 50)}
		},
	}
	for name, draw := range shapes {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			m := modelled{new(Tree), btree.NewG(8, Entry.less)}
			var frozen []modelled
			for round := range 40 {
				insertions := []int{95, 95, 50, 5}[round/5%4]
				for range 1500 {
					k := draw(r)
					if r.IntN(100) >= insertions {
						if m.tree.Len() > 0 && r.IntN(2) == 0 {
							rank := r.IntN(m.tree.Len())
							k = read(m.tree, rank, rank+1)[0]
							k.Member = strings.Clone(k.Member)
						}
						if _, had := m.model.Delete(k); had {
							m.tree.Delete(k.Score, k.Member)
						}
					} else if _, had := m.model.ReplaceOrInsert(k); !had {
						m.tree.Insert(k.Score, k.Member)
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
					m.tree = Build(keys)
				}
				m.verify(t, r, draw)
			}
			for _, old := range frozen {
				old.verify(t, r, draw)
			}
		})
	}
}

func numbered(n int) []Entry {
	keys := make([]Entry, n)
	for i := range keys {
		keys[i] = Entry{fmt.Sprintf("member:%09d", i), float64(i / 3)}
	}
	return keys
}

func TestDeleteRangeAcrossThreeLevels(t *testing.T) {
	keys := numbered(maxEntries*maxChildren*maxChildren + 1)
	whole, n := Build(keys), len(keys)
	for _, cut := range [][2]int{{0, n}, {1, n}, {0, n - 1}, {1, n - 1}, {4096, n - 4097}, {100, n - 5000}} {
		tree := whole.Clone()
		tree.DeleteRange(cut[0], cut[1])
		require.NoError(t, tree.Check())
		require.True(t, slices.Equal(slices.Concat(keys[:cut[0]], keys[cut[1]:]), read(tree, 0, tree.Len())))
	}
	require.NoError(t, whole.Check())
}

func shuffled(n int) []Entry {
	keys := numbered(n)
	rand.New(rand.NewPCG(3, 4)).Shuffle(n, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}

func TestSizeFollowsTheHeap(t *testing.T) {
	keys := shuffled(100_000)
	before, tree := heaptest.Live(), new(Tree)
	for _, k := range keys {
		tree.Insert(k.Score, k.Member)
	}
	assert.InEpsilon(t, heaptest.Live()-before, tree.Size(), 0.03)
	assert.Less(t, tree.Size(), int64(37*len(keys)))

	for _, k := range keys[1000:] {
		tree.Delete(k.Score, k.Member)
	}
	assert.Less(t, tree.Size(), int64(100*1000))
}

func BenchmarkInsert(b *testing.B) {
	keys, tree := shuffled(1_000_000), new(Tree)
	for i := 0; b.Loop(); i++ {
		if i%len(keys) == 0 {
			tree = new(Tree)
		}
		tree.Insert(keys[i%len(keys)].Score, keys[i%len(keys)].Member)
	}
	b.ReportMetric(float64(tree.Size())/float64(tree.Len()), "B/member")
}

// A leaf counts its bytes in 32 bits, and a member may have 512 MB.
func TestHugeMembersDoNotGatherInOneLeaf(t *testing.T) {
	const huge = 20 * maxLeafBytes
	for _, scores := range [][]float64{{62.1, 62.2, 62.3, 62.4, 62.5}, {-1, -2, -3, -4, -5}, {62.1, 62.9, 62.5, 62.3, 62.4, 62.35}} {
		tree := new(Tree)
		for i := range 2 * maxEntries {
			tree.Insert(float64(i+one(i > 62)*100), "")
		}
		tree.Delete(163, "")
		for _, score := range scores {
			tree.Insert(score, strings.Repeat("x", huge))
			require.NoError(t, tree.Check())
			for _, c := range tree.root.children {
				require.Less(t, c.leaf.live(), 3*huge)
			}
		}
	}
}
