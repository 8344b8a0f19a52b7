package quicklist

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/ember/ember/internal/heap"
)

// pageNodes bounds a page. Ten million 32-byte elements fill about 320 pages of
// 128 nodes, so that both steps of a search, and both copies after a Clone,
// are about as long.
const pageNodes = 128

// A directory is a copy-on-write sequence of nodes, which are numbered from 0.
// It keeps the totals, so a change to a node goes between open and close,
// unless the node is owned and keeps its buffer: then it need only be counted.
type directory struct {
	pages []page
	nodes int
	count int   // of elements
	size  int64 // heap bytes of the pages' arrays and the nodes' buffers
}

type page struct {
	nodes  []node
	count  int
	shared bool // another list may be reading the array, and all its nodes
}

func (p *page) size() int64 {
	return heap.SizeWithPointers(cap(p.nodes) * int(unsafe.Sizeof(node{})))
}

// owns reports whether n, one of the page's nodes, may be edited as it is.
func (p *page) owns(n *node) bool { return !p.shared && !n.shared }

func (d *directory) heapSize() int64 {
	return d.size + heap.SizeWithPointers(cap(d.pages)*int(unsafe.Sizeof(page{})))
}

func (d *directory) clone() directory {
	c := *d
	c.pages = slices.Clone(d.pages)
	for i := range c.pages {
		c.pages[i].shared = true
	}
	return c
}

// last returns the number of the node at an end.
func (d *directory) last(end End) int {
	if end == Front {
		return 0
	}
	return d.nodes - 1
}

// outermost returns the node at an end for reading, and its page, or nil if there is none.
func (d *directory) outermost(end End) (*page, *node) {
	switch {
	case d.nodes == 0:
		return nil, nil
	case end == Front:
		return &d.pages[0], &d.pages[0].nodes[0]
	}
	pg := &d.pages[len(d.pages)-1]
	return pg, &pg.nodes[len(pg.nodes)-1]
}

// locate returns the page and slot of node k.
func (d *directory) locate(k int) (p, slot int) {
	if k < d.nodes/2 {
		for ; k >= len(d.pages[p].nodes); p++ {
			k -= len(d.pages[p].nodes)
		}
		return p, k
	}
	for p, k = len(d.pages), k-d.nodes; k < 0; {
		p--
		k += len(d.pages[p].nodes)
	}
	return p, k
}

// find returns the number of the node that holds element i, and i's index in it.
func (d *directory) find(i int) (k, index int) {
	var p int
	if i < d.count/2 {
		for ; i >= d.pages[p].count; p++ {
			i, k = i-d.pages[p].count, k+len(d.pages[p].nodes)
		}
	} else {
		for p, i, k = len(d.pages), i-d.count, d.nodes; i < 0; {
			p--
			i, k = i+d.pages[p].count, k-len(d.pages[p].nodes)
		}
	}
	nodes, slot := d.pages[p].nodes, 0
	if i < d.pages[p].count/2 {
		for ; i >= nodes[slot].Len(); slot++ {
			i -= nodes[slot].Len()
		}
	} else {
		for slot, i = len(nodes), i-d.pages[p].count; i < 0; {
			slot--
			i += nodes[slot].Len()
		}
	}
	return k + slot, i
}

// node returns node k for reading, or nil if there is none.
func (d *directory) node(k int) *node {
	if k < 0 || k >= d.nodes {
		return nil
	}
	p, slot := d.locate(k)
	return &d.pages[p].nodes[slot]
}

// walk yields the nodes from k towards an end.
func (d *directory) walk(k int, toward End, yield func(*node) bool) {
	p, slot := d.locate(k)
	for yield(&d.pages[p].nodes[slot]) {
		if toward == Back {
			if slot++; slot == len(d.pages[p].nodes) {
				if p, slot = p+1, 0; p == len(d.pages) {
					return
				}
			}
		} else if slot--; slot < 0 {
			if p--; p < 0 {
				return
			}
			slot = len(d.pages[p].nodes) - 1
		}
	}
}

// own returns page p, ready for writing.
func (d *directory) own(p int) *page {
	pg := &d.pages[p]
	if pg.shared {
		d.setNodes(pg, slices.Clone(pg.nodes))
		for i := range pg.nodes {
			pg.nodes[i].shared = true
		}
		pg.shared = false
	}
	return pg
}

func (d *directory) setNodes(pg *page, nodes []node) {
	d.size -= pg.size()
	pg.nodes = nodes
	d.size += pg.size()
}

// tally adds a node to the totals, or with a sign of -1 takes it out.
func (d *directory) tally(pg *page, n *node, sign int) {
	d.counted(pg, sign*n.Len())
	d.size += int64(sign) * n.Size()
}

// counted notes that a page has gained elements, or lost some.
func (d *directory) counted(pg *page, change int) {
	pg.count += change
	d.count += change
}

// open returns node k, ready for writing, and its page for close.
func (d *directory) open(k int) (*page, *node) {
	p, slot := d.locate(k)
	pg := d.own(p)
	n := &pg.nodes[slot]
	d.tally(pg, n, -1)
	if n.shared {
		n.List, n.shared = n.Clone(), false
	}
	return pg, n
}

func (d *directory) close(pg *page, n *node) { d.tally(pg, n, +1) }

// insert makes n node k.
func (d *directory) insert(k int, n node) {
	p, slot := d.locate(k)
	if k == d.nodes && k > 0 {
		p, slot = p-1, len(d.pages[p-1].nodes)
	}
	switch {
	case d.nodes > 0 && len(d.pages[p].nodes) < pageNodes:
	case slot == 0:
		d.pages = slices.Insert(d.pages, p, page{})
	case slot == pageNodes:
		d.pages = append(d.pages, page{})
		p, slot = p+1, 0
	default:
		d.splitPage(p)
		d.insert(k, n)
		return
	}
	pg := d.own(p)
	d.setNodes(pg, slices.Insert(pg.nodes, slot, n))
	d.tally(pg, &n, +1)
	d.nodes++
}

func (d *directory) splitPage(p int) {
	var right page
	left := d.own(p)
	d.setNodes(&right, slices.Clone(left.nodes[pageNodes/2:]))
	left.nodes = slices.Delete(left.nodes, pageNodes/2, pageNodes)
	for i := range right.nodes {
		right.count += right.nodes[i].Len()
	}
	left.count -= right.count
	d.pages = slices.Insert(d.pages, p+1, right)
}

// remove takes out node k and returns it.
func (d *directory) remove(k int) node {
	p, slot := d.locate(k)
	pg := d.own(p)
	n := pg.nodes[slot]
	d.tally(pg, &n, -1)
	d.nodes--
	if len(pg.nodes) > 1 {
		d.setNodes(pg, deleteAndShrink(pg.nodes, slot))
	} else {
		d.setNodes(pg, nil)
		d.pages = deleteAndShrink(d.pages, p)
	}
	return n
}

func deleteAndShrink[T any](s []T, i int) []T {
	s = slices.Delete(s, i, i+1)
	if len(s) < cap(s)/4 {
		return append([]T(nil), s...)
	}
	return s
}

func (d *directory) check() error {
	var sum directory
	for _, pg := range d.pages {
		if len(pg.nodes) == 0 || len(pg.nodes) > pageNodes {
			return fmt.Errorf("quicklist: a page has %d nodes", len(pg.nodes))
		}
		var recount page
		for _, n := range pg.nodes {
			if err := n.check(); err != nil {
				return err
			}
			if n.Len() == 0 {
				return errors.New("quicklist: a node is empty")
			}
			sum.tally(&recount, &n, +1)
		}
		if recount.count != pg.count {
			return fmt.Errorf("quicklist: a page of %d elements is counted as %d", recount.count, pg.count)
		}
		sum.nodes += len(pg.nodes)
		sum.size += pg.size()
	}
	if sum.nodes != d.nodes || sum.count != d.count || sum.size != d.size {
		return fmt.Errorf("quicklist: %d nodes, %d elements and %d bytes are recorded as %d, %d and %d",
			sum.nodes, sum.count, sum.size, d.nodes, d.count, d.size)
	}
	return nil
}
