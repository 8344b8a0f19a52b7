package hashtable

import (
	"math/bits"
	"unsafe"

	"github.com/ember/ember/internal/relaxed"
)

// GetAll is Get for up to 64 keys, whose cache misses overlap. If keys[i] is in
// the table, it sets values[i] and bit i of found.
func (t *Table) GetAll(keys, values []string) (found uint64) {
	var b batch
	b.lookUp(t, keys)
	for i := range keys {
		found |= uint64(oneIf(b.slots[i] != 0)) << (i & 63)
	}
	for left := found; left != 0; left &= left - 1 {
		i := bits.TrailingZeros64(left)
		_, values[i] = b.segments[i].at(b.slots[i].offset())
	}
	return found
}

// GetEach calls fn with the index and value of each of keys that is in the table. Their cache misses overlap.
func (t *Table) GetEach(keys []string, fn func(i int, value string)) {
	var b batch
	for start := 0; start < len(keys); start += batchSize {
		some := keys[start:min(start+batchSize, len(keys))]
		b.lookUp(t, some)
		for i := range some {
			if b.slots[i] != 0 {
				_, value := b.segments[i].at(b.slots[i].offset())
				fn(start+i, value)
			}
		}
	}
}

// Touch starts to fetch the slot where a lookup of key will begin, and does not wait for it.
func (t *Table) Touch(key string) {
	hash := t.hash(key)
	s := t.segmentOf(hash)
	relaxed.Prefetch(unsafe.Pointer(&s.slots[s.home(s.tag(hash))]))
}
