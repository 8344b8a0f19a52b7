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

func (b *branch) separator(i int) key { return key{b.scores[i], b.children[i].from} }

// separate returns the shortest key that sorts after left and not after right.
func separate(left, right key) key {
	if left.score != right.score {
		return key{score: right.score}
	}
	n := 0
	for n < len(left.member) && left.member[n] == right.member[n] {
		n++
	}
	return key{right.score, strings.Clone(right.member[:n+1])}
}

// find returns the child where k belongs.
func (b *branch) find(k key) (i int) {
	scores := b.scores[1:]
	for j := stride - 1; j < len(scores); j += stride {
		i += stride * one(scores[j] < k.score)
	}
	for _, score := range scores[i:min(i+stride-1, len(scores))] {
		i += one(score < k.score)
	}
	if i == len(scores) || scores[i] != k.score {
		return i
	}
	for end := len(scores); i < end; {
		if mid := (i + end) / 2; scores[mid] == k.score && b.children[mid+1].from <= k.member {
			i = mid + 1
		} else {
			end = mid
		}
	}
	return i
}

// locate returns the child that holds the given rank, and the rank within it.
func (b *branch) locate(rank int) (i, within int) {
	for rank >= b.counts[i] {
		rank -= b.counts[i]
		i++
	}
	return i, rank
}

func (b *branch) ascend(from, to int, yield func(string, float64) bool) bool {
	i, start := b.locate(from)
	for left := to - from; left > 0; i, start = i+1, 0 {
		c, end := &b.children[i], min(b.counts[i], start+left)
		left -= end - start
		if c.branch != nil {
			if !c.branch.ascend(start, end, yield) {
				return false
			}
			continue
		}
		for j := start; j < end; j++ {
			if !yield(c.leaf.member(j), c.leaf.score(j)) {
				return false
			}
		}
	}
	return true
}

func (b *branch) descend(from, to int, yield func(string, float64) bool) bool {
	i, last := b.locate(to - 1)
	for left := to - from; left > 0; i-- {
		c, end := &b.children[i], b.counts[i]
		if left == to-from {
			end = last + 1
		}
		start := max(0, end-left)
		left -= end - start
		if c.branch != nil {
			if !c.branch.descend(start, end, yield) {
				return false
			}
			continue
		}
		for j := end - 1; j >= start; j-- {
			if !yield(c.leaf.member(j), c.leaf.score(j)) {
				return false
			}
		}
	}
	return true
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
