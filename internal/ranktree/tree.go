// Package ranktree keeps (score, member) pairs in order, and finds the rank of
// a pair, or the pair at a rank, in logarithmic time.
//
// It is a B+ tree in which a branch records how many entries lie under each of
// its children, so a rank is the sum of the counts to the left of one descent:
//
//	branch   scores  [  -  |  40 |  75 ]    with child.from, the least key of each child
//	         counts  [  51 |  38 |  64 ]
//	         children   |     |     |
//	leaf             [ slots ->   free   <- members ]    one pointer-free allocation
//
// It leaves the textbook in three places.
//
// Leaves are not chained, because a chain cannot be copied on write. A read
// recurses from the root instead, which costs one call per leaf.
//
// A node's memory follows its contents and not its greatest fan-out, so a
// half-full node wastes nothing. Nodes therefore never borrow from a
// neighbour: a small one merges when the two fit in one, and else stays small.
//
// Scores lie apart from members and are searched first. A member's bytes are
// read only to break a tie, and a separator between two different scores has
// no member at all.
//
// Entries are ordered by score, with -0 equal to 0, and then by the member's
// bytes. A score must not be NaN. A Tree allows many readers or one writer.
// The members that it hands out are views, valid until its next write.
package ranktree

import (
	"sort"
	"unsafe"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

// Tree is an ordered set of (score, member) pairs. The zero value is empty.
type Tree struct {
	root *branch // nil when empty
	n    int
	size int64  // heap bytes of all nodes
	gen  uint64 // nodes of this generation may be edited in place
}

// Len returns the number of entries.
func (t *Tree) Len() int { return t.n }

// Uncached reports whether the tree is so large that a search is likely to miss
// the processor's caches. It then pays to start on several misses at once.
func (t *Tree) Uncached() bool { return t.n >= 1<<16 }

// Size returns the bytes that the tree takes on the heap.
func (t *Tree) Size() int64 { return heap.Size(int(unsafe.Sizeof(*t))) + t.size }

// Clone returns a tree that shares every node with t until it writes to them.
// t must not be written again while the clone lives.
func (t *Tree) Clone() *Tree {
	clone := *t
	clone.gen++
	return &clone
}

// Insert adds a pair, which must not be present. It copies member.
func (t *Tree) Insert(score float64, member string) {
	if t.root == nil {
		t.root = t.newBranch([]float64{0}, []int{0}, []child{{}})
	}
	t.root = t.own(t.root)
	t.insert(t.root, Entry{member, score}, true)
	t.n++
	if len(t.root.children) > maxChildren {
		t.root = t.newBranch([]float64{0}, []int{t.n}, []child{{branch: t.root}})
		t.splitBranch(t.root, 0)
	}
}

// Delete removes a pair, which must be present.
func (t *Tree) Delete(score float64, member string) {
	t.root = t.own(t.root)
	t.delete(t.root, Entry{member, score})
	t.n--
	t.lowerRoot()
}

// DeleteRange removes the entries of rank from up to, but not including, to.
// It needs 0 <= from <= to <= Len. Only the two leaves at the ends are edited.
func (t *Tree) DeleteRange(from, to int) {
	if from == to {
		return
	}
	t.root = t.own(t.root)
	t.deleteRange(t.root, from, to, t.n)
	t.n -= to - from
	t.lowerRoot()
}

// lowerRoot drops the levels at the top that no longer branch.
func (t *Tree) lowerRoot() {
	if t.n == 0 {
		t.root, t.size = nil, 0
		return
	}
	for len(t.root.children) == 1 && t.root.children[0].branch != nil {
		t.size -= t.root.size() + heap.Size(len(t.root.children[0].from))
		t.root = t.root.children[0].branch
	}
}

// Rank returns how many entries sort before the pair, and whether it is present.
func (t *Tree) Rank(score float64, member string) (rank int, found bool) {
	if t.root == nil {
		return 0, false
	}
	l, before := t.leafOf(Entry{member, score})
	i, found := l.find(Entry{member, score})
	return before + i, found
}

// RankOf is a faster Rank for a pair that is present.
func (t *Tree) RankOf(score float64, member string) int {
	l, before := t.leafOf(Entry{member, score})
	return before + l.indexOf(Entry{member, score})
}

// leafOf returns the leaf where k belongs, and the number of entries before it.
func (t *Tree) leafOf(k Entry) (l *leaf, before int) {
	for b := t.root; ; {
		i := b.find(k)
		c := &b.children[i]
		if c.branch == nil && t.Uncached() {
			relaxed.PrefetchAll(c.leaf.buf[:c.leaf.n*slotSize])
		}
		before += sum(b.counts[:i])
		if b = c.branch; b == nil {
			return &c.leaf, before
		}
	}
}

// ScoreRank returns how many entries have less than a score.
func (t *Tree) ScoreRank(score float64) int {
	if t.root == nil {
		return 0
	}
	l, before := t.leafOf(Entry{Score: score})
	return before + l.below(score)
}

// MemberRank returns how many members sort before member, if all are in order whatever
// their scores. Separators are no help with that, so it reads from many leaves.
func (t *Tree) MemberRank(member string) (rank int) {
	for b := t.root; b != nil; {
		i := sort.Search(len(b.children)-1, func(i int) bool { return b.children[i+1].first().member(0) >= member })
		rank += sum(b.counts[:i])
		c := &b.children[i]
		if b = c.branch; b == nil {
			rank += sort.Search(c.leaf.len(), func(i int) bool { return c.leaf.member(i) >= member })
		}
	}
	return rank
}

// Scores returns the least and the greatest score of a tree that is not empty.
func (t *Tree) Scores() (least, greatest float64) {
	root := child{branch: t.root}
	last := root.last()
	return root.first().score(0), last.score(last.len() - 1)
}

// Touch starts to fetch what an edit of the pair will need of its leaf, and does not wait for it.
func (t *Tree) Touch(score float64, member string) {
	for b := t.root; b != nil; {
		c := &b.children[b.find(Entry{member, score})]
		if b = c.branch; b == nil {
			c.leaf.touch()
		}
	}
}

// Read fills entries with those from a rank on. There must be so many.
func (t *Tree) Read(entries []Entry, from int) {
	if len(entries) > 0 {
		atAnEnd := len(entries) <= maxEntries && (from == 0 || from+len(entries) == t.n)
		t.root.read(entries, from, t.n, t.Uncached() && !atAnEnd)
	}
}

// An Entry is a member with its score.
type Entry struct {
	Member string
	Score  float64
}

func (k Entry) less(o Entry) bool {
	return k.Score < o.Score || k.Score == o.Score && k.Member < o.Member
}

func sum(counts []int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// one is 1 for true. It compiles to a flag move, which cannot be mispredicted.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
