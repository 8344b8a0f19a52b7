package quicklist

import (
	"slices"
	"strings"

	"github.com/ember/ember/internal/packed"
)

const (
	// Past denseFrom bytes a list stops cutting nodes where Redis would, and
	// fills each to denseBytes: with its closing link, one size class exactly.
	denseFrom  = 1 << 20
	denseBytes = 8192 - 1

	// Overwriting lets a node outgrow its limit, as in Redis, but only this far.
	overgrownBytes = 128 << 10
)

// A chain is the large form of a list. It decides where nodes are cut.
type chain struct {
	directory
	limit Limit // as it was when the list grew large, which is what Redis keeps too

	// spare is the buffer of the last node that pops emptied. A queue goes round
	// in the same buffers, and a stack can hover at the edge of a node.
	spare packed.List
}

func (c *chain) dense() bool { return c.size > denseFrom }

// accepts reports whether s may be added to n, which may be nil.
func (c *chain) accepts(n *node, s string) bool {
	return n != nil && !n.lone && c.fits(s, n.Len(), n.Bytes(), n.weight)
}

// fits reports whether s may join count elements that take so many bytes here, and have a weight.
func (c *chain) fits(s string, count, bytes int, weight int32) bool {
	switch {
	case len(s) > c.limit.bytes():
		return false
	case c.dense():
		return bytes+packed.Cost(len(s)) <= denseBytes
	}
	return c.limit.holds(int(weight)+len(s)+entryAllowance, count+1)
}

// cut returns a node of the first of values, as many as pushing them would put in one.
func (c *chain) cut(values []string) (n node) {
	if len(values[0]) > c.limit.bytes() {
		return nodeOf(values[0], c.limit)
	}
	count, bytes := 0, 0
	for ; count == 0 || count < len(values) && c.fits(values[count], count, bytes, n.weight); count++ {
		bytes += packed.Cost(len(values[count]))
		n.weight += int32(packed.Weight(values[count]))
	}
	n.Append(values[:count]...)
	return n
}

// slack returns the spare room to leave in n after pushing s: an eighth of the
// list's size, as far as n will be allowed to use it.
func (c *chain) slack(n *node, s string) int {
	cost := packed.Cost(len(s))
	usable := denseBytes - n.Bytes()
	if !c.dense() {
		usable = min(c.limit.bytes()-1-n.Bytes(), min(c.limit.count()-n.Len(), 1<<14)*cost)
	}
	return max(0, int(min(int64(usable-cost), c.size/8)))
}

func (c *chain) push(end End, s string) {
	pg, n := c.outermost(end)
	switch {
	case !c.accepts(n, s):
		c.extend(end, c.start(end, s))
	case pg.owns(n) && n.room(end) >= packed.Cost(len(s)):
		n.push(end, s, 0)
		c.counted(pg, +1)
	default:
		pg, n = c.open(c.last(end))
		n.push(end, s, c.slack(n, s))
		c.close(pg, n)
	}
}

// start returns a node of s, with room for more at an end.
func (c *chain) start(end End, s string) node {
	if len(s) > c.limit.bytes() {
		return nodeOf(s, c.limit)
	}
	n := node{List: c.spare}
	c.spare = packed.List{}
	n.push(end, s, c.slack(&n, s))
	return n
}

// extend adds a node at an end.
func (c *chain) extend(end End, n node) {
	k := c.last(end)
	if c.seal(k); end == Back {
		k++
	}
	c.insert(k, n)
}

// pop removes the element at an end and returns it. It stays valid.
func (c *chain) pop(end End) string {
	pg, n := c.outermost(end)
	if n.Len() > 1 && pg.owns(n) {
		c.counted(pg, -1)
		return strings.Clone(n.pop(end))
	}
	s := n.keep(n.At(int(end) * (n.Len() - 1)))
	c.drop(end, 1)
	return s
}

// seal gives back the spare room of node k, if there is one, which is full.
func (c *chain) seal(k int) {
	if n := c.node(k); n != nil && !n.lone {
		pg, n := c.open(k)
		n.Fit()
		c.close(pg, n)
	}
}

// drop removes count elements at an end.
func (c *chain) drop(end End, count int) {
	for count > 0 {
		k := c.last(end)
		if c.node(k).Len() > count {
			pg, n := c.open(k)
			for range count {
				n.pop(end)
			}
			c.close(pg, n)
			return
		}
		n := c.remove(k)
		count -= n.Len()
		if n.Len() == 1 && !n.shared && !n.lone {
			n.pop(end)
			c.spare = n.List
		}
		if c.spare.Size() > c.size/4 {
			c.spare = packed.List{}
		}
	}
}

// insertBeside adds s on one side of element i of node k.
func (c *chain) insertBeside(k, i int, side End, s string) {
	n := c.node(k)
	gap, neighbour, atEdge := i, k-1, i == 0
	if side == Back {
		gap, neighbour, atEdge = i+1, k+1, i == n.Len()-1
	}
	switch {
	case c.accepts(n, s):
		c.insertInto(k, gap, s)
	case atEdge && c.accepts(c.node(neighbour), s):
		if side == Back {
			c.insertInto(neighbour, 0, s)
		} else {
			c.insertInto(neighbour, c.node(neighbour).Len(), s)
		}
	case atEdge:
		c.insert(max(k, neighbour), nodeOf(s, c.limit))
	case len(s) > c.limit.bytes():
		c.split(k, gap)
		c.insert(k+1, nodeOf(s, c.limit))
	case side == Back:
		c.split(k, gap)
		c.insertInto(k+1, 0, s)
		c.mergeAround(k)
	default:
		c.split(k, gap)
		c.insertInto(k, gap, s)
		c.mergeAround(k + 1)
	}
}

func (c *chain) insertInto(k, i int, s string) {
	pg, n := c.open(k)
	n.insert(i, s)
	c.close(pg, n)
}

// set overwrites element i of node k.
func (c *chain) set(k, i int, s string) {
	n := c.node(k)
	if n.lone {
		c.insertBeside(k, 0, Back, s)
		c.remove(k)
		return
	}
	if len(s) <= c.limit.bytes() && n.Bytes()+len(s) <= overgrownBytes {
		pg, n := c.open(k)
		n.set(i, s)
		c.close(pg, n)
		return
	}
	if i < n.Len()-1 {
		c.split(k, i+1)
	}
	c.insert(k+1, nodeOf(s, c.limit))
	c.deleteFrom(k, []int{i}, 0)
	if i > 0 {
		c.mergeAround(k + 1)
	}
}

// delete removes the elements at the given ascending indexes.
func (c *chain) delete(indexes []int) {
	for len(indexes) > 0 {
		last := indexes[len(indexes)-1]
		k, i := c.find(last)
		first, _ := slices.BinarySearch(indexes, last-i)
		c.deleteFrom(k, indexes[first:], last-i)
		indexes = indexes[:first]
		if c.dense() {
			c.merge(k)
		}
	}
}

func (c *chain) deleteFrom(k int, indexes []int, base int) {
	if len(indexes) == c.node(k).Len() {
		c.remove(k)
		return
	}
	pg, n := c.open(k)
	n.delete(indexes, base)
	c.close(pg, n)
}

// split makes the elements of node k from i on a node of their own.
func (c *chain) split(k, i int) {
	pg, n := c.open(k)
	tail := n.split(i)
	n.Fit()
	c.close(pg, n)
	c.insert(k+1, tail)
}

// mergeAround joins what it can of the five nodes around k, outer pairs first.
func (c *chain) mergeAround(k int) {
	if c.merge(k - 2) {
		k--
	}
	c.merge(k + 1)
	if c.merge(k - 1) {
		k--
	}
	c.merge(k)
}

// merge joins node k and the next, if both exist and one node can hold them.
func (c *chain) merge(k int) bool {
	a, b := c.node(k), c.node(k+1)
	if a == nil || b == nil || a.lone || b.lone || !c.limit.holds(int(a.weight+b.weight), a.Len()+b.Len()) {
		return false
	}
	next := c.remove(k + 1)
	pg, n := c.open(k)
	n.Extend(&next.List)
	n.weight += next.weight
	c.close(pg, n)
	return true
}
