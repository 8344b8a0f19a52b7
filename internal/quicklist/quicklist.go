// Package quicklist is the value of a list key: a deque of strings that can also
// be read and edited by index.
//
// A small list is one node, a [packed.List] with spare room at the end that is
// being pushed to. A large one is a chain of such nodes, of 8 KB by default,
// under a directory of two levels:
//
//	pages     [ count | count | ... ]
//	               |
//	nodes     [ node | node | ... up to 128 ]
//	               |
//	elements  [ spare | e0 | e1 | e2 | ... ]
//
// A push or a pop touches the outermost node and two counts. An index is found
// by adding up page counts, then node counts, each from the nearer end. Redis
// links its nodes instead, but linked nodes cannot be shared: here Clone copies
// only the top level, and a writer copies the one page and node that it edits.
// An element longer than a node's limit has a node to itself, which is never
// edited and so never copied, even to be returned or moved to another list.
//
// # Redis's encodings
//
// Redis calls a list a listpack until a write would take it past a [Limit], and
// again once it has shrunk to half of that within a single node. To change form
// at the same moments, each node tracks what it would weigh in Redis, and nodes
// are cut, split and merged where Redis's are.
//
// That leaves 3% of a buffer unused, so a list of over 1 MB fills its nodes to
// the brim. If such a list shrinks to a few kilobytes, it may be packed again a
// little sooner or later than in Redis.
//
// A nil *List reads as empty. Indexes must be in range, and a string that is
// written must not be a view of the same list.
package quicklist

import (
	"errors"
	"strings"
	"unsafe"

	"github.com/ember/ember/internal/heap"
)

// An End is one of a list's ends, or the direction towards it.
type End uint8

// The ends of a list. Index 0 is at the Front.
const (
	Front End = iota
	Back
)

// A List is a sequence of strings. The zero List is empty.
type List struct {
	small node   // the elements, while chain is nil
	chain *chain // the elements of a large list
}

// Of returns a list of values, in the form that Redis gives a list that it
// builds in one go, as SORT with STORE does.
func Of(values []string, limit Limit) *List {
	c := &chain{limit: limit}
	for len(values) > 0 {
		n := c.cut(values)
		if values = values[n.Len():]; c.nodes == 0 && len(values) == 0 && !n.lone && limit.holds(int(n.weight), n.Len()) {
			return &List{small: n}
		}
		c.insert(c.nodes, n)
	}
	if c.nodes == 0 {
		return new(List)
	}
	return &List{chain: c}
}

// Len returns the number of elements.
func (l *List) Len() int {
	switch {
	case l == nil:
		return 0
	case l.chain != nil:
		return l.chain.count
	}
	return l.small.Len()
}

// Packed reports whether the list is in its small form, Redis's listpack.
func (l *List) Packed() bool { return l == nil || l.chain == nil }

// Short reports whether the list is one node, or its elements would fit in two, however many they now take.
func (l *List) Short(limit Limit) bool {
	if l.Packed() || l.chain.nodes == 1 {
		return true
	}
	room := 2 * limit.bytes()
	l.walk(Front, func(n *node) bool {
		room -= int(n.weight)
		return room >= 0
	})
	return room >= 0
}

// Size returns the heap bytes that the list takes.
func (l *List) Size() int64 {
	if l == nil {
		return 0
	}
	size := heap.Size(int(unsafe.Sizeof(*l)))
	if c := l.chain; c != nil {
		return size + heap.Size(int(unsafe.Sizeof(*c))) + c.heapSize() + c.spare.Size()
	}
	return size + l.small.Size()
}

// Clone returns a list that shares l's nodes until it writes to them. l must
// not be written while the clone lives.
func (l *List) Clone() *List {
	switch {
	case l == nil:
		return new(List)
	case l.chain != nil:
		return &List{chain: &chain{directory: l.chain.clone(), limit: l.chain.limit}}
	}
	return &List{small: node{List: l.small.Clone(), weight: l.small.weight}}
}

// At returns element i. It stays valid.
func (l *List) At(i int) string {
	n := &l.small
	if l.chain != nil {
		var k int
		k, i = l.chain.find(i)
		n = l.chain.node(k)
	}
	return n.keep(n.At(i))
}

// AppendRange appends count elements from start on to dst. They stay valid, and
// take one allocation for each node that they come from.
func (l *List) AppendRange(dst []string, start, count int) []string {
	if count == 0 {
		return dst
	}
	if l.chain == nil {
		return l.small.AppendCopies(dst, l.small.Seek(start), count)
	}
	k, i := l.chain.find(start)
	l.chain.walk(k, Back, func(n *node) bool {
		take := min(count, n.Len()-i)
		if n.lone {
			dst = append(dst, n.At(0))
		} else {
			dst = n.AppendCopies(dst, n.Seek(i), take)
		}
		i, count = 0, count-take
		return count > 0
	})
	return dst
}

// All yields the elements from the front, as views that are valid until the next write.
func (l *List) All(yield func(string) bool) {
	l.walk(Front, func(n *node) bool {
		for s := range n.All() {
			if !yield(s) {
				return false
			}
		}
		return true
	})
}

// Search calls found with the index of each element that equals s, among the
// first so many from an end, for as long as it returns true.
func (l *List) Search(s string, from End, among int, found func(i int) bool) {
	passed := 0
	l.walk(from, func(n *node) bool {
		more := n.search(s, from, func(distance int) bool {
			if distance += passed; distance >= among {
				return false
			}
			if from == Back {
				return found(l.Len() - 1 - distance)
			}
			return found(distance)
		})
		passed += n.Len()
		return more && passed < among
	})
}

// Index returns the index of the first element that equals s.
func (l *List) Index(s string) (index int, found bool) {
	l.Search(s, Front, l.Len(), func(i int) bool {
		index, found = i, true
		return false
	})
	return index, found
}

// walk yields the nodes, starting at an end.
func (l *List) walk(from End, yield func(*node) bool) {
	switch {
	case l.Len() == 0:
	case l.chain == nil:
		yield(&l.small)
	default:
		l.chain.walk(l.chain.last(from), from.Opposite(), yield)
	}
}

// Opposite returns the other end.
func (e End) Opposite() End { return Back - e }

// Push adds values at an end, one after another.
func (l *List) Push(end End, values []string, limit Limit) {
	l.Expect(values, limit)
	for _, s := range values {
		l.push(end, s)
	}
}

func (l *List) push(end End, s string) {
	if l.chain != nil {
		l.chain.push(end, s)
	} else {
		l.small.push(end, s, l.small.Bytes()/8)
	}
}

// Pop removes the element at an end and returns it. It stays valid.
func (l *List) Pop(end End, limit Limit) string {
	s := l.pop(end)
	l.shrunk(limit)
	return s
}

func (l *List) pop(end End) string {
	if l.chain == nil {
		return strings.Clone(l.small.pop(end))
	}
	return l.chain.pop(end)
}

// Move pops at one end, pushes the element at an end of dest, and returns it. If
// dest is l, the list does not change form in between, as it might with two calls.
func (l *List) Move(from End, dest *List, to End, limit Limit) string {
	var lone node
	if l.chain != nil {
		if _, n := l.chain.outermost(from); n.lone {
			lone = *n
		}
	}
	s := l.pop(from)
	dest.Expect([]string{s}, limit)
	if lone.lone && dest.chain != nil && len(s) > dest.chain.limit.bytes() {
		dest.chain.extend(to, lone)
	} else {
		dest.push(to, s)
	}
	l.shrunk(limit)
	return s
}

// Drop removes count elements at an end.
func (l *List) Drop(end End, count int, limit Limit) {
	if l.chain != nil {
		l.chain.drop(end, count)
	} else {
		for range count {
			l.small.pop(end)
		}
	}
	l.shrunk(limit)
}

// Set overwrites element i with s.
func (l *List) Set(i int, s string, limit Limit) {
	l.Expect([]string{s}, limit)
	if l.chain == nil {
		l.small.set(i, s)
		return
	}
	k, i := l.chain.find(i)
	l.chain.set(k, i, s)
	l.shrunk(limit)
}

// Insert adds s next to element i, on the side towards the given end.
func (l *List) Insert(i int, side End, s string, limit Limit) {
	l.Expect([]string{s}, limit)
	if l.chain != nil {
		k, i := l.chain.find(i)
		l.chain.insertBeside(k, i, side, s)
		return
	}
	if side == Back {
		i++
	}
	l.small.insert(i, s)
}

// Delete removes the elements at the given indexes, which must ascend.
func (l *List) Delete(indexes []int, limit Limit) {
	if l.chain != nil {
		l.chain.delete(indexes)
	} else {
		l.small.delete(indexes, 0)
	}
	l.shrunk(limit)
}

// Outgrows reports whether the list is in its small form, and values might not fit that.
func (l *List) Outgrows(values []string, limit Limit) bool {
	if l.chain != nil || limit == StayPacked {
		return false
	}
	weight := int(l.small.weight)
	for _, s := range values {
		if weight += len(s); weight > limit.bytes() {
			break // before the sum can overflow
		}
	}
	return !limit.holds(weight, l.small.Len()+len(values))
}

// Expect moves the list to its large form if values outgrow the small one. Every write that adds something starts with it.
func (l *List) Expect(values []string, limit Limit) {
	if l.chain == nil && l.Outgrows(values, limit) {
		l.unpack(limit)
	}
}

func (l *List) unpack(limit Limit) {
	l.chain = &chain{limit: limit}
	if l.small.Len() > 0 {
		l.chain.insert(0, l.small)
	}
	l.small = node{}
}

// shrunk ends every write that removes something.
func (l *List) shrunk(limit Limit) {
	if l.chain != nil {
		if l.chain.nodes > 1 {
			return
		}
		l.pack(limit)
	}
	if int64(l.small.Bytes()) < l.small.Size()/4 {
		l.small.Fit()
	}
}

// pack moves a chain of at most one node to the small form, if that would be half full at most.
func (l *List) pack(limit Limit) {
	c := l.chain
	if n := c.node(0); n == nil {
		l.chain = nil
	} else if !n.lone && limit.holdsTwice(int(n.weight), n.Len()) {
		*l = List{small: node{List: n.Clone(), weight: n.weight}}
		l.small.Fit()
	}
}

// Check reports the first broken invariant.
func (l *List) Check() error {
	switch {
	case l == nil:
		return nil
	case l.chain == nil:
		return l.small.check()
	case l.small.Len() > 0 || l.chain.spare.Len() > 0:
		return errors.New("quicklist: a large list has elements outside its nodes")
	}
	return l.chain.check()
}
