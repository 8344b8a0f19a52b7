package hashtable

import (
	"runtime"
	"slices"
)

// batchSize is how many lookups are in flight: more than a core can have
// cache misses outstanding, and few enough to stay in its first cache.
const batchSize = 64

// A batch is lookups that are made together. Each step is taken for all keys in
// a loop of its own, so that their cache misses overlap, and a mispredicted
// branch in one search does not throw away the loads of the next.
type batch struct {
	hashes   [batchSize]uint64
	segments [batchSize]*segment
	slots    [batchSize]slot // of each key, or zero if it is absent
}

// lookUp fills b for up to batchSize keys.
func (b *batch) lookUp(t *Table, keys []string) {
	segments := b.segments[:len(keys)]
	for i, key := range keys {
		b.hashes[i] = t.hash(key)
		segments[i] = t.segmentOf(b.hashes[i])
	}
	var homes [batchSize]uint16
	var touched slot
	for i, s := range segments {
		home := s.home(s.tag(b.hashes[i]))
		homes[i] = uint16(home)
		touched |= s.slots[home] | s.slots[min(home+4, len(s.slots)-1)]
	}
	for i, s := range segments {
		b.slots[i] = s.slots[s.probe(int(homes[i]), s.tag(b.hashes[i]))]
	}
	var candidates [batchSize]uint8
	n := 0
	for i := range segments {
		candidates[n] = uint8(i)
		n += oneIf(b.slots[i] != 0)
	}
	for _, i := range candidates[:n] {
		arena, offset := segments[i].arena, b.slots[i].offset()
		touched |= slot(arena[offset] | arena[min(offset+len(keys[i]), len(arena)-1)])
	}
	for _, i := range candidates[:n] {
		if s := segments[i]; s.keyAt(b.slots[i].offset()) != keys[i] {
			j, _ := s.find(b.hashes[i], keys[i])
			b.slots[i] = s.slots[j]
		}
	}
	runtime.KeepAlive(touched) // or the compiler would drop the loads
}

// Prefetch brings into the cache what lookups of keys will need.
func (t *Table) Prefetch(keys []string) {
	if t.n < prefetchFrom {
		return
	}
	var b batch
	for i := 0; i < len(keys); i += batchSize { // slices.Chunk would move keys to the heap
		b.lookUp(t, keys[i:min(i+batchSize, len(keys))])
	}
}

// prefetchFrom is the number of keys below which a table that is in use is likely to be in the cache already.
const prefetchFrom = 8192

// Select keeps those of keys that are in the table, or if present is false those
// that are not, in order and in place. On a large table it is faster than Has.
func (t *Table) Select(keys []string, present bool) []string {
	var b batch
	n, flip := 0, oneIf(!present)
	for some := range slices.Chunk(keys, batchSize) {
		b.lookUp(t, some)
		for i, key := range some {
			keys[n] = key
			n += oneIf(b.slots[i] != 0) ^ flip
		}
	}
	return keys[:n]
}

// oneIf compiles to no branch, for conditions that are a toss-up.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Batches yields all keys, a few hundred at a time, in a slice that the caller
// may change and that is then reused.
func (t *Table) Batches(yield func(keys []string) bool) {
	keys := make([]string, 0, min(t.n, maxEntries))
	for s := range t.segments(0, len(t.dir)) {
		if !yield(s.appendKeys(keys)) {
			return
		}
	}
}

// AppendKeys appends all keys, in the order of All.
func (t *Table) AppendKeys(keys []string) []string {
	for s := range t.segments(0, len(t.dir)) {
		keys = s.appendKeys(keys)
	}
	return keys
}

func (s *segment) appendKeys(keys []string) []string {
	for offset := range s.records {
		keys = append(keys, s.keyAt(offset))
	}
	return keys
}
