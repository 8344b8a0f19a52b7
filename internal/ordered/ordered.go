// Package ordered is a sorted map with cheap clones, for every index that needs
// order but not rank. It is all that Ember sees of google/btree.
//
// That tree calls a function for each comparison and takes several allocations even when it is empty, so
// it is given whole leaves, in which keys and values lie side by side. The last leaf is held directly:
//
//	Map ─┬─ B-tree, by bound ─┬─ up to 17: 2 5 11 17
//	     │                    └─ up to 40: 19 23 31
//	     └─ last leaf: 41 43
//
// So a small map has no tree, and keys that come in order do not touch it. A leaf splits when it is full,
// gives back memory as it empties, and is dropped when it is empty; leaves are never merged.
package ordered

import (
	"errors"
	"iter"
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/google/btree"
)

// A Key orders a [Map].
type Key[K any] interface {
	Less(other K) bool
	// Search returns how many of some sorted keys are less than this one, and whether the next equals it.
	// It is where a Map spends its time, and a key's own type can do it with no call for each comparison.
	Search(sorted []K) (index int, found bool)
}

// An Owner is whoever writes to some Maps.
type Owner struct {
	// Gen marks the memory that it may edit. To clone Maps, copy them and their Owner, and add one to the copy's Gen.
	Gen uint64
	// Bytes is the heap that the Maps take, without what their keys and values point to.
	Bytes int64
}

// A Map holds values in order of key.
//
// The zero Map is empty, and a nil one reads so. It allows many readers or one writer, and a pointer into it is valid until the next write.
type Map[K Key[K], V any] struct {
	last  leaf[K, V] // has the keys above the index's bound; empty only if the Map is
	index *index[K, V]
	len   int
}

// leafItems is the most that a leaf holds: moving half of them should cost no more than finding it.
const leafItems = 64

type leaf[K, V any] struct {
	keys   []K
	values []V
	gen    uint64
}

// A bounded leaf has the keys up to its bound that are above the bound of the one before.
type bounded[K, V any] struct {
	bound K
	*leaf[K, V]
}

type index[K, V any] struct {
	leaves  *btree.BTreeG[bounded[K, V]]
	bound   K // the greatest
	gen     uint64
	cloning sync.Mutex // btree's Clone writes to its receiver, though to nothing that a read looks at
}

// degree makes a node of the tree hold 15 to 31 leaves. The first write after a clone copies one on each level.
const degree = 16

// indexedBytes is about what a leaf's header and its place in the tree take.
const indexedBytes = 16 * bits.UintSize / 8

func (l *leaf[K, V]) bytes() int64 {
	var (
		key   K
		value V
	)
	return int64(cap(l.keys))*int64(unsafe.Sizeof(key)) + int64(cap(l.values))*int64(unsafe.Sizeof(value))
}

// keep makes l a leaf of o's, in new memory with room for n items, that has its items from one on.
func (l *leaf[K, V]) keep(o *Owner, from, n int) {
	o.Bytes -= l.bytes()
	*l = leaf[K, V]{append(slices.Grow([]K(nil), n), l.keys[from:]...), append(slices.Grow([]V(nil), n), l.values[from:]...), o.Gen}
	o.Bytes += l.bytes()
}

// Len returns the number of keys.
func (m *Map[K, V]) Len() int {
	if m == nil {
		return 0
	}
	return m.len
}

// leafOf returns the only leaf that could hold key.
func (m *Map[K, V]) leafOf(key K) (found bounded[K, V]) {
	if m.index == nil || m.index.bound.Less(key) {
		return bounded[K, V]{leaf: &m.last}
	}
	m.index.leaves.AscendGreaterOrEqual(bounded[K, V]{bound: key}, func(b bounded[K, V]) bool {
		found = b
		return false
	})
	return found
}

// Get returns the value at key, only to be read, or nil.
func (m *Map[K, V]) Get(key K) *V {
	if m.Len() == 0 {
		return nil
	}
	l := m.leafOf(key)
	if i, found := key.Search(l.keys); found {
		return &l.values[i]
	}
	return nil
}

// Put returns the value at key to be written, which is zero unless it existed. The stored key may be replaced by an equal one.
func (m *Map[K, V]) Put(o *Owner, key K) (stored *K, value *V, existed bool) {
	l := m.own(o, m.leafOf(key))
	i, existed := key.Search(l.keys)
	if !existed {
		if len(l.keys) == leafItems {
			m.split(o, l, i)
			return m.Put(o, key)
		}
		var zero V
		before := l.bytes()
		l.keys, l.values = slices.Insert(l.keys, i, key), slices.Insert(l.values, i, zero)
		o.Bytes += l.bytes() - before
		m.len++
	}
	return &l.keys[i], &l.values[i], existed
}

// Set stores a value at key.
func (m *Map[K, V]) Set(o *Owner, key K, value V) {
	_, stored, _ := m.Put(o, key)
	*stored = value
}

// split moves the first items of a full leaf to a new one, before a key is inserted at i.
func (m *Map[K, V]) split(o *Owner, l *leaf[K, V], i int) {
	n := leafItems / 2
	if i == leafItems { // keys that come in order will never fill what is left behind
		n = leafItems - leafItems/8
	}
	lower := *l
	o.Bytes += lower.bytes() + indexedBytes
	l.keep(o, n, leafItems)
	lower.keys, lower.values = slices.Delete(lower.keys, n, leafItems), slices.Delete(lower.values, n, leafItems)
	ix, bound := m.ownIndex(o), lower.keys[n-1]
	if ix.leaves.ReplaceOrInsert(bounded[K, V]{bound, &lower}); l == &m.last {
		ix.bound = bound
	}
}

// Delete removes key, and returns its value.
func (m *Map[K, V]) Delete(o *Owner, key K) (old V, found bool) {
	b := m.leafOf(key)
	i, found := key.Search(b.keys)
	if !found {
		return old, false
	}
	l := m.own(o, b)
	old = l.values[i]
	l.keys, l.values = slices.Delete(l.keys, i, i+1), slices.Delete(l.values, i, i+1)
	m.len--

	needed := len(l.keys)
	if l == &m.last { // which is filled and drained over and over
		needed = max(needed, leafItems/8)
	}
	if len(l.keys) == 0 && m.index != nil {
		m.drop(o, bounded[K, V]{b.bound, l})
	} else if cap(l.keys) >= 8*needed {
		l.keep(o, 0, 2*needed)
	}
	return old, true
}

// drop removes an empty leaf that is not the only one.
func (m *Map[K, V]) drop(o *Owner, b bounded[K, V]) {
	o.Bytes -= b.bytes() + indexedBytes
	ix := m.ownIndex(o)
	if b.leaf == &m.last {
		b, _ = ix.leaves.Max()
		m.last = *b.leaf
	}
	ix.leaves.Delete(b)
	if greatest, ok := ix.leaves.Max(); ok {
		ix.bound = greatest.bound
	} else {
		m.index = nil
	}
}

// own returns b's leaf, or the copy that takes its place if it is not o's.
func (m *Map[K, V]) own(o *Owner, b bounded[K, V]) *leaf[K, V] {
	if b.gen != o.Gen {
		if b.leaf != &m.last {
			b.leaf = new(*b.leaf)
			m.ownIndex(o).leaves.ReplaceOrInsert(b)
		}
		// The capacities stay, so that a write which turns out to change nothing leaves the size alone too.
		*b.leaf = leaf[K, V]{append(make([]K, 0, cap(b.keys)), b.keys...), append(make([]V, 0, cap(b.values)), b.values...), o.Gen}
	}
	return b.leaf
}

func (m *Map[K, V]) ownIndex(o *Owner) *index[K, V] {
	switch old := m.index; {
	case old == nil:
		less := func(a, b bounded[K, V]) bool { return a.bound.Less(b.bound) }
		// A free list would hold on to memory that Bytes knows nothing of.
		m.index = &index[K, V]{leaves: btree.NewWithFreeListG(degree, less, btree.NewFreeListG[bounded[K, V]](0)), gen: o.Gen}
	case old.gen != o.Gen:
		old.cloning.Lock()
		defer old.cloning.Unlock()
		m.index = &index[K, V]{leaves: old.leaves.Clone(), bound: old.bound, gen: o.Gen}
	}
	return m.index
}

// Min returns the least key and its value, which is nil if there is none.
func (m *Map[K, V]) Min() (key K, value *V) {
	if m.Len() == 0 {
		return key, nil
	}
	l := &m.last
	if m.index != nil {
		first, _ := m.index.leaves.Min()
		l = first.leaf
	}
	return l.keys[0], &l.values[0]
}

// Max is Min for the greatest key.
func (m *Map[K, V]) Max() (key K, value *V) {
	if m.Len() == 0 {
		return key, nil
	}
	i := len(m.last.keys) - 1
	return m.last.keys[i], &m.last.values[i]
}

// Ascend yields the keys from one on, and their values to be read. The Map must not be written during any walk.
func (m *Map[K, V]) Ascend(from K) iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) { m.ascend(from, yield) }
}

func (m *Map[K, V]) ascend(from K, yield func(K, *V) bool) {
	if m.Len() == 0 {
		return
	}
	more := true
	walk := func(b bounded[K, V]) bool {
		for i, _ := from.Search(b.keys); more && i < len(b.keys); i++ {
			more = yield(b.keys[i], &b.values[i])
		}
		return more
	}
	if m.index != nil && !m.index.bound.Less(from) {
		m.index.leaves.AscendGreaterOrEqual(bounded[K, V]{bound: from}, walk)
	}
	if more {
		walk(bounded[K, V]{leaf: &m.last})
	}
}

// Floor returns the value of the greatest key that is not above key, to be read, or nil.
func (m *Map[K, V]) Floor(key K) (value *V) {
	if m.Len() == 0 {
		return nil
	}
	l := m.leafOf(key)
	switch i, found := key.Search(l.keys); {
	case found:
		return &l.values[i]
	case i > 0:
		return &l.values[i-1]
	case m.index != nil:
		m.index.leaves.DescendLessOrEqual(bounded[K, V]{bound: key}, func(b bounded[K, V]) bool {
			if b.leaf != l.leaf {
				value = &b.values[len(b.values)-1]
			}
			return value == nil
		})
	}
	return value
}

// Bytes returns what the Map adds to its Owner's. It visits every leaf.
func (m *Map[K, V]) Bytes() int64 {
	if m == nil {
		return 0
	}
	total := m.last.bytes()
	if m.index != nil {
		m.index.leaves.Ascend(func(b bounded[K, V]) bool {
			total += b.bytes() + indexedBytes
			return true
		})
	}
	return total
}

// Check reports a key that is not where a search looks for it, or a wrong length. The zero key must be the least.
func (m *Map[K, V]) Check() error {
	var least, previous K
	n := 0
	for key, value := range m.Ascend(least) {
		if n++; n > 1 && !previous.Less(key) || m.Get(key) != value {
			return errors.New("ordered: a key is out of place")
		}
		previous = key
	}
	if n != m.Len() {
		return errors.New("ordered: the length is not the number of keys")
	}
	return nil
}
