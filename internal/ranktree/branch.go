package ranktree

import (
	"strings"
	"unsafe"

	"github.com/ember/ember/internal/heap"
)

// maxChildren gives a million entries three levels of branches, of which the
// upper two stay in the processor's cache.
const maxChildren = 64

// branch is an inner node: three parallel slices, so that a search reads only
// scores and a rank only counts.
//
// The separator of child i is (scores[i], children[i].from). It sorts after
// every entry of the children before, and not after any entry of child i.
// Child 0 needs none, and its own is ignored.
type branch struct {
	gen      uint64
	scores   []float64
	counts   []int
	children []child
}

// child is a branch or, if that is nil, a leaf. Neither is ever empty.
type child struct {
	from   string
	branch *branch
	leaf   leaf
}

func (b *branch) separator(i int) Entry { return Entry{b.children[i].from, b.scores[i]} }

// separate returns the shortest key that sorts after left and not after right.
func separate(left, right Entry) Entry {
	if left.Score != right.Score {
		return Entry{Score: right.Score}
	}
	n := 0
	for n < len(left.Member) && left.Member[n] == right.Member[n] {
		n++
	}
	return Entry{strings.Clone(right.Member[:n+1]), right.Score}
}

// find returns the child where k belongs.
func (b *branch) find(k Entry) (i int) {
	scores := b.scores[1:]
	for j := stride - 1; j < len(scores); j += stride {
		i += stride * one(scores[j] < k.Score)
	}
	for _, score := range scores[i:min(i+stride-1, len(scores))] {
		i += one(score < k.Score)
	}
	if i == len(scores) || scores[i] != k.Score {
		return i
	}
	for end := len(scores); i < end; {
		if mid := (i + end) / 2; scores[mid] == k.Score && b.children[mid+1].from <= k.Member {
			i = mid + 1
		} else {
			end = mid
		}
	}
	return i
}

// locate returns the child that holds a rank among the n entries under b, and the rank within it.
func (b *branch) locate(rank, n int) (i, within int) {
	counts := b.counts
	if rank > n/2 {
		for i, rank = len(counts), rank-n; rank < 0; rank += counts[i] {
			i--
		}
		return i, rank
	}
	for ; rank >= counts[i]; i++ {
		rank -= counts[i]
	}
	return i, rank
}

// read fills entries from a rank on, among the n entries under b. cold says that the leaves are not in the cache.
func (b *branch) read(entries []Entry, from, n int, cold bool) {
	for i, start := b.locate(from, n); len(entries) > 0; i, start = i+1, 0 {
		some := entries[:min(len(entries), b.counts[i]-start)]
		if c := &b.children[i]; c.branch != nil {
			c.branch.read(some, start, b.counts[i], cold)
		} else {
			if cold {
				c.leaf.touch()
			}
			c.leaf.read(some, start)
		}
		entries = entries[len(some):]
	}
}

// first returns the first leaf under c.
func (c *child) first() *leaf {
	for c.branch != nil {
		c = &c.branch.children[0]
	}
	return &c.leaf
}

// last returns the last leaf under c.
func (c *child) last() *leaf {
	for c.branch != nil {
		c = &c.branch.children[len(c.branch.children)-1]
	}
	return &c.leaf
}

// size returns the heap bytes of the node and its slices, but not of what its
// children point to.
func (b *branch) size() int64 {
	return heap.Size(int(unsafe.Sizeof(*b))) +
		heap.Size(cap(b.scores)*8) +
		heap.Size(cap(b.counts)*int(unsafe.Sizeof(0))) +
		heap.SizeWithPointers(cap(b.children)*int(unsafe.Sizeof(child{})))
}

// size returns the heap bytes of all that c points to.
func (c *child) size() int64 {
	size := heap.Size(len(c.from)) + c.leaf.size()
	if c.branch != nil {
		size += c.branch.size()
		for i := range c.branch.children {
			size += c.branch.children[i].size()
		}
	}
	return size
}
