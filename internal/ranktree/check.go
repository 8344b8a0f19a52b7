package ranktree

import (
	"errors"
	"fmt"
)

// Check returns an error if an invariant of the tree is broken.
func (t *Tree) Check() error {
	var n int
	var size int64
	if t.root != nil {
		c := checker{gen: t.gen}
		if err := c.branch(t.root, 1); err != nil {
			return fmt.Errorf("ranktree: near rank %d: %w", c.seen, err)
		}
		n, size = c.seen, (&child{branch: t.root}).size()
	}
	if n != t.n || size != t.size {
		return fmt.Errorf("ranktree: holds %d entries in %d bytes, but records %d in %d", n, size, t.n, t.size)
	}
	return nil
}

// checker visits entries and separators in order.
type checker struct {
	gen       uint64
	height    int
	seen      int
	last      Entry
	separated bool // last is a separator, which the next entry may equal
}

func (c *checker) branch(b *branch, depth int) error {
	n := len(b.children)
	if n == 0 || n > maxChildren || len(b.scores) != n || len(b.counts) != n || b.gen > c.gen {
		return errors.New("malformed branch")
	}
	for i := range b.children {
		if i > 0 {
			if !c.last.less(b.separator(i)) {
				return errors.New("separator does not follow the entry before it")
			}
			c.last, c.separated = b.separator(i), true
		}
		before := c.seen
		var err error
		if below := &b.children[i]; below.branch != nil {
			err = c.branch(below.branch, depth+1)
		} else {
			err = c.leaf(&below.leaf, depth)
		}
		if err != nil {
			return err
		}
		if c.seen-before != b.counts[i] {
			return errors.New("wrong count")
		}
	}
	return nil
}

func (c *checker) leaf(l *leaf, depth int) error {
	if c.height == 0 {
		c.height = depth
	}
	if depth != c.height {
		return errors.New("leaves at different depths")
	}
	if l.n == 0 || l.n > maxEntries || l.free() < 0 || l.gen > c.gen {
		return errors.New("malformed leaf")
	}
	live := 0
	for i := range l.len() {
		k := l.entry(i)
		if inOrder := c.seen == 0 || c.last.less(k) || c.separated && c.last == k; !inOrder {
			return errors.New("entries out of order")
		}
		c.last, c.separated = k, false
		c.seen++
		live += entrySize(k.Member)
	}
	if live != l.live() {
		return errors.New("wrong count of a leaf's bytes")
	}
	return nil
}
