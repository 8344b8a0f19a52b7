package quicklist

import (
	"fmt"
	"strings"

	"github.com/ember/ember/internal/packed"
)

// A node is a run of elements.
type node struct {
	packed.List
	weight int32 // of its entries in a Redis listpack
	shared bool  // another list may be reading the buffer
	lone   bool  // it holds one huge element, and is never edited
}

func nodeOf(s string, limit Limit) node {
	n := node{lone: len(s) > limit.bytes()}
	n.insert(0, s)
	return n
}

// keep returns a string that was read from n in a form that outlives writes.
func (n *node) keep(view string) string {
	if n.lone {
		return view
	}
	return strings.Clone(view)
}

// room returns the spare bytes at an end.
func (n *node) room(end End) int {
	front, back := n.Room()
	if end == Front {
		return front
	}
	return back
}

// push adds s at an end. If that takes moving the contents, it leaves about
// slack spare bytes there, so that later pushes do not.
func (n *node) push(end End, s string, slack int) {
	cost := packed.Cost(len(s))
	front, back := n.Room()
	// The far end keeps some of its room, or pushes that alternate between the
	// ends would move the contents every time.
	if end == Front {
		if front < cost {
			far := min(back, slack/3)
			n.Reserve(cost+slack-far, far)
		}
		n.PushFront(s)
	} else {
		if back < cost {
			far := min(front, slack/3)
			n.Reserve(far, cost+slack-far)
		}
		n.PushBack(s)
	}
	n.weight += int32(packed.Weight(s))
}

// pop removes the element at an end, and returns a view of it.
func (n *node) pop(end End) (s string) {
	if end == Front {
		s = n.PopFront()
	} else {
		s = n.PopBack()
	}
	n.weight -= int32(packed.Weight(s))
	return s
}

func (n *node) insert(i int, s string) {
	n.Insert(n.Seek(i), s)
	n.weight += int32(packed.Weight(s))
}

// set overwrites element i.
func (n *node) set(i int, s string) {
	p := n.Seek(i)
	old, _ := n.Next(p)
	n.weight += int32(packed.Weight(s) - packed.Weight(old))
	n.Replace(p, s)
}

// delete removes the elements at the given ascending indexes, less base.
func (n *node) delete(indexes []int, base int) {
	if len(indexes) == 1 {
		p := n.Seek(indexes[0] - base)
		s, _ := n.Next(p)
		n.weight -= int32(packed.Weight(s))
		n.Delete(p, 1)
		return
	}
	i := base - 1
	n.DeleteFunc(1, func(p packed.Pos) bool {
		if i++; len(indexes) == 0 || indexes[0] != i {
			return false
		}
		s, _ := n.Next(p)
		n.weight -= int32(packed.Weight(s))
		indexes = indexes[1:]
		return true
	})
}

// split removes the elements from i on, and returns them.
func (n *node) split(i int) node {
	tail := node{List: n.Split(i)}
	tail.weight = tail.reweigh()
	n.weight -= tail.weight
	return tail
}

// search calls found with how far from an end each element is that equals s, and reports whether it always returned true.
func (n *node) search(s string, from End, found func(distance int) bool) bool {
	if from == Back {
		var element string
		for p, distance := n.End(), 0; p > 0; distance++ {
			if element, p = n.Prev(p); element == s && !found(distance) {
				return false
			}
		}
		return true
	}
	for p, distance := packed.Pos(0), 0; ; distance++ {
		_, after, skipped := n.FindFrom(p, s, 1)
		if distance += skipped; skipped < 0 || !found(distance) {
			return skipped < 0
		}
		p = after
	}
}

func (n *node) reweigh() (weight int32) {
	for s := range n.All() {
		weight += int32(packed.Weight(s))
	}
	return weight
}

func (n *node) check() error {
	if err := n.Check(); err != nil {
		return err
	}
	if weight := n.reweigh(); weight != n.weight {
		return fmt.Errorf("quicklist: a node that weighs %d is recorded as %d", weight, n.weight)
	}
	if n.lone && n.Len() != 1 {
		return fmt.Errorf("quicklist: a lone node has %d elements", n.Len())
	}
	return nil
}
