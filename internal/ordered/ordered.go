// Package ordered has the indexes that need order but not rank, with cheap clones.
// It is all that Ember sees of google/btree.
//
// A [Tree] is a sorted set of items. They are held by value, and clones share them: to change
// an item, Set it again, and never write through a pointer inside one that a clone may hold.
//
// A [Map] is built on it, for an index that is searched on every call or is mostly small.
package ordered

import (
	"errors"
	"fmt"
	"iter"
	"sync"
	"unsafe"

	"github.com/google/btree"

	"github.com/ember/ember/internal/heap"
)

// A node holds degree-1 to 2×degree-1 items. The first write after a clone copies
// one node on each level, so nodes are kept fairly small.
const degree = 16

// A Tree holds items in order; two items are the same if neither is less. It
// allows many readers or one writer, and Clone counts as a read. A nil Tree reads
// as empty.
type Tree[T any] struct {
	items   *btree.BTreeG[T]
	less    func(a, b T) bool
	cloning sync.Mutex // btree's Clone writes to its receiver, though to nothing that a read looks at
}

// New returns an empty tree that is ordered by less.
func New[T any](less func(a, b T) bool) *Tree[T] {
	// A free list would hold on to memory that Size knows nothing of.
	return &Tree[T]{items: btree.NewWithFreeListG(degree, less, btree.NewFreeListG[T](0)), less: less}
}

// Clone returns an independent tree in constant time. Both may be written afterwards.
func (t *Tree[T]) Clone() *Tree[T] {
	if t == nil {
		return nil
	}
	t.cloning.Lock()
	defer t.cloning.Unlock()
	return &Tree[T]{items: t.items.Clone(), less: t.less}
}

// Len returns the number of items.
func (t *Tree[T]) Len() int {
	if t == nil {
		return 0
	}
	return t.items.Len()
}

// Size estimates the tree's heap bytes, without what its items point to. btree does
// not tell how many nodes it has: filled in order they are half full, filled at random
// about two thirds, and the estimate lies between the two.
func (t *Tree[T]) Size() int64 {
	if t == nil {
		return 0
	}
	const (
		headers      = 128                                   // this struct, and btree's tree, context and free list
		nodeHeader   = 10 * int64(unsafe.Sizeof(uintptr(0))) // with its share of its parent's pointers
		itemsPerNode = degree + 4
	)
	var item T
	n, itemSize := t.Len(), int(unsafe.Sizeof(item))
	if n < 2*degree {
		return headers + nodeHeader + heap.SizeWithPointers(n*3/2*itemSize)
	}
	return headers + int64(n)*(nodeHeader+heap.SizeWithPointers(2*degree*itemSize))/itemsPerNode
}

// Set adds item, and returns the one that it replaced, if any.
func (t *Tree[T]) Set(item T) (old T, replaced bool) { return t.items.ReplaceOrInsert(item) }

// Delete removes the item that is the same as key, and returns it.
func (t *Tree[T]) Delete(key T) (old T, found bool) { return t.items.Delete(key) }

// DeleteMin removes the least item, and returns it.
func (t *Tree[T]) DeleteMin() (old T, found bool) { return t.items.DeleteMin() }

// Get returns the item that is the same as key.
func (t *Tree[T]) Get(key T) (item T, found bool) {
	if t == nil {
		return item, false
	}
	return t.items.Get(key)
}

// Min returns the least item.
func (t *Tree[T]) Min() (item T, found bool) {
	if t == nil {
		return item, false
	}
	return t.items.Min()
}

// Max returns the greatest item.
func (t *Tree[T]) Max() (item T, found bool) {
	if t == nil {
		return item, false
	}
	return t.items.Max()
}

// Ceil returns the least item that is not less than key.
func (t *Tree[T]) Ceil(key T) (item T, found bool) {
	for item := range t.Ascend(key) {
		return item, true
	}
	return item, false
}

// Floor returns the greatest item that is not greater than key.
func (t *Tree[T]) Floor(key T) (item T, found bool) {
	for item := range t.Descend(key) {
		return item, true
	}
	return item, false
}

// All yields the items from the least up. The tree must not be written during any walk.
func (t *Tree[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		if t != nil {
			t.items.Ascend(yield)
		}
	}
}

// Backward yields the items from the greatest down.
func (t *Tree[T]) Backward() iter.Seq[T] {
	return func(yield func(T) bool) {
		if t != nil {
			t.items.Descend(yield)
		}
	}
}

// Ascend yields the items from Ceil(from) up.
func (t *Tree[T]) Ascend(from T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if t != nil {
			t.items.AscendGreaterOrEqual(from, yield)
		}
	}
}

// Descend yields the items from Floor(from) down.
func (t *Tree[T]) Descend(from T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if t != nil {
			t.items.DescendLessOrEqual(from, yield)
		}
	}
}

// Check reports items out of order, as after a write through an item's pointer.
func (t *Tree[T]) Check() error {
	var previous T
	n := 0
	for item := range t.All() {
		if n > 0 && !t.less(previous, item) {
			return fmt.Errorf("ordered: item %d is out of order", n)
		}
		previous = item
		n++
	}
	if n != t.Len() {
		return errors.New("ordered: the length is not the number of items")
	}
	return nil
}
