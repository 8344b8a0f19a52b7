package ranktree

import (
	"slices"

	"github.com/ember/ember/internal/heap"
)

// The functions here take a branch that the tree owns, and keep t.size true.

// newBranch returns a branch that holds copies of the slices.
func (t *Tree) newBranch(scores []float64, counts []int, children []child) *branch {
	b := &branch{t.gen, slices.Clone(scores), slices.Clone(counts), slices.Clone(children)}
	t.size += b.size()
	return b
}

// own returns b if the tree may edit it, and else a copy to take its place.
func (t *Tree) own(b *branch) *branch {
	if b.gen == t.gen {
		return b
	}
	return t.refit(b)
}

// refit returns a copy of b, without spare capacity, to take its place.
func (t *Tree) refit(b *branch) *branch {
	t.size -= b.size()
	return t.newBranch(b.scores, b.counts, b.children)
}

func (t *Tree) ownChild(b *branch, i int) *branch {
	c := &b.children[i]
	if c.branch.gen != t.gen {
		c.branch = t.refit(c.branch)
	}
	return c.branch
}

// link adds c, whose bytes are already counted, as child i.
func (t *Tree) link(b *branch, i int, separator Entry, count int, c child) {
	t.size -= b.size()
	b.scores = slices.Insert(b.scores, i, 0)
	b.counts = slices.Insert(b.counts, i, count)
	b.children = slices.Insert(b.children, i, c)
	t.size += b.size()
	t.setSeparator(b, i, separator)
}

// unlink removes the children from up to to, with all that they point to.
func (t *Tree) unlink(b *branch, from, to int) {
	for i := from; i < to; i++ {
		t.size -= b.children[i].size()
	}
	b.scores = slices.Delete(b.scores, from, to)
	b.counts = slices.Delete(b.counts, from, to)
	b.children = slices.Delete(b.children, from, to)
}

func (t *Tree) setSeparator(b *branch, i int, k Entry) {
	c := &b.children[i]
	t.size += heap.Size(len(k.Member)) - heap.Size(len(c.from))
	b.scores[i], c.from = k.Score, k.Member
}

// insert adds k under b, which it may leave with one child too many. last says
// whether b is the last branch of its level.
func (t *Tree) insert(b *branch, k Entry, last bool) {
	i := b.find(k)
	last = last && i == len(b.children)-1
	b.counts[i]++
	if b.children[i].branch != nil {
		below := t.ownChild(b, i)
		t.insert(below, k, last)
		if len(below.children) > maxChildren {
			t.splitBranch(b, i)
		}
		return
	}
	l, bytes := &b.children[i].leaf, entrySize(k.Member)
	j, _ := l.find(k)
	if !l.admits(bytes) {
		t.splitLeaf(b, i, j, k, last)
		return
	}
	t.reserve(l, bytes)
	l.insert(j, k)
}

// splitLeaf inserts k at slot j of child i, which is full, and makes two leaves of it.
func (t *Tree) splitLeaf(b *branch, i, j int, k Entry, last bool) {
	old, bytes := &b.children[i].leaf, entrySize(k.Member)
	var left, right leaf
	n := old.len()
	oversized := n == 1 || old.live() > maxLeafBytes // by a huge member, which is best left where it lies
	cut, goesLeft := n/2, j <= n/2
	if oversized {
		// k joins the lighter side, so that huge members cannot gather and overflow a leaf's counts.
		cut, goesLeft = j, old.recordBytes(0, j) < old.recordBytes(j, n)
	}
	switch {
	case oversized && j == 0:
		left, right = newLeaf(t.gen, bytes), *old
		left.insert(0, k)
	case oversized && j == n:
		left, right = *old, newLeaf(t.gen, bytes)
		right.insert(0, k)
	case j == n && last:
		// Entries that come in order, as times and snapshots do, fill leaf after leaf with no copy.
		left, right = *old, newLeaf(t.gen, max(bytes, old.live()))
		right.insert(0, k)
	case goesLeft:
		left, right = old.slice(t.gen, 0, cut, bytes), old.slice(t.gen, cut, n, 0)
		left.insert(j, k)
	default:
		left, right = old.slice(t.gen, 0, cut, 0), old.slice(t.gen, cut, n, bytes)
		right.insert(j-cut, k)
	}
	t.replace(old, left)
	b.counts[i] = left.len()
	t.size += right.size()
	t.link(b, i+1, separate(left.entry(left.len()-1), right.entry(0)), right.len(), child{leaf: right})
}

// splitBranch makes two branches of child i, which the tree owns.
func (t *Tree) splitBranch(b *branch, i int) {
	old := b.children[i].branch
	half := len(old.children) / 2
	left := t.newBranch(old.scores[:half], old.counts[:half], old.children[:half])
	right := t.newBranch(old.scores[half:], old.counts[half:], old.children[half:])
	t.size -= old.size()
	t.setSeparator(right, 0, Entry{})
	b.children[i].branch, b.counts[i] = left, sum(left.counts)
	t.link(b, i+1, old.separator(half), sum(right.counts), child{branch: right})
}

func (t *Tree) delete(b *branch, k Entry) {
	i := b.find(k)
	if c := &b.children[i]; c.branch != nil {
		t.delete(t.ownChild(b, i), k)
	} else if c.leaf.len() > 1 {
		j := c.leaf.indexOf(k)
		t.removeEntries(&c.leaf, j, j+1, recordSize(k.Member))
	}
	if b.counts[i]--; b.counts[i] == 0 {
		t.unlink(b, i, i+1)
	} else {
		t.mend(b, i)
	}
}

// deleteRange removes some of the total entries under b.
func (t *Tree) deleteRange(b *branch, from, to, total int) {
	first, start := b.locate(from, total)
	i, left := first, to-from
	if start > 0 {
		n := min(left, b.counts[i]-start)
		t.deleteWithin(b, i, start, start+n)
		i, left = i+1, left-n
	}
	end := i
	for ; left > 0 && left >= b.counts[end]; end++ {
		left -= b.counts[end]
	}
	if end > i {
		t.unlink(b, i, end)
	}
	if left > 0 {
		t.deleteWithin(b, i, 0, left)
	}
	// A node that is popped from is about to go, and is not worth merging.
	if from == 0 || to == total {
		return
	}
	if left > 0 {
		t.mend(b, i)
	}
	if start > 0 && first < len(b.children) {
		t.mend(b, first)
	}
}

// deleteWithin removes some, but not all, of the entries of child i.
func (t *Tree) deleteWithin(b *branch, i, from, to int) {
	if c := &b.children[i]; c.branch == nil {
		t.removeEntries(&c.leaf, from, to, c.leaf.recordBytes(from, to))
	} else {
		t.deleteRange(t.ownChild(b, i), from, to, b.counts[i])
	}
	b.counts[i] -= to - from
}

// mend merges child i with a neighbour if it is under a quarter full and the
// two fill at most three quarters of a node, so that no split follows at once.
func (t *Tree) mend(b *branch, i int) {
	const full = 1 << 10
	fill := func(i int) int {
		c := &b.children[i]
		if c.branch != nil {
			return len(c.branch.children) * full / maxChildren
		}
		return max(c.leaf.len()*full/maxEntries, c.leaf.live()/(maxLeafBytes/full))
	}
	switch own := fill(i); {
	case own >= full/4:
	case i > 0 && fill(i-1)+own <= full*3/4:
		t.merge(b, i-1)
	case i+1 < len(b.children) && own+fill(i+1) <= full*3/4:
		t.merge(b, i)
	}
}

// merge moves all of child i+1 into child i.
func (t *Tree) merge(b *branch, i int) {
	left, right := &b.children[i], &b.children[i+1]
	if left.branch == nil {
		t.reserve(&left.leaf, right.leaf.live())
		left.leaf.extend(&right.leaf, 0, right.leaf.len())
	} else {
		l, r := left.branch, right.branch
		t.size -= l.size() + r.size()
		left.branch = t.newBranch(
			slices.Concat(l.scores, r.scores), slices.Concat(l.counts, r.counts), slices.Concat(l.children, r.children))
		t.setSeparator(left.branch, len(l.children), b.separator(i+1))
		right.branch = nil
	}
	b.counts[i] += b.counts[i+1]
	t.unlink(b, i+1, i+2)
}
