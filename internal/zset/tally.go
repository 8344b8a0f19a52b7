package zset

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/ember/ember/internal/relaxed"
)

// A tally gathers the distinct members of several sources, for one command. Unlike
// a set it copies no member, and keeps them in the order in which they came: so
// its random seed shows in no result, and the entries need little sorting.
type tally struct {
	entries []Entry
	// A slot is zero, or an entry's index plus one under the high bits of its
	// hash. The slots are searched linearly, and are at most half full.
	slots []uint64
	seed  maphash.Seed
}

const indexMask = 1<<40 - 1

func newTally(n int) tally {
	return tally{make([]Entry, 0, n), newSlots(n), maphash.MakeSeed()}
}

func newSlots(n int) []uint64 { return make([]uint64, 2*n+1) }

func (t *tally) home(hash uint64) int {
	i, _ := bits.Mul64(hash<<24, uint64(len(t.slots)))
	return int(i)
}

// find returns member's slot, or the empty one that it would take.
func (t *tally) find(hash uint64, member string) *uint64 {
	for i := t.home(hash); ; {
		slot := &t.slots[i]
		if *slot == 0 || *slot^hash <= indexMask && t.entries[*slot&indexMask-1].Member == member {
			return slot
		}
		if i++; i == len(t.slots) {
			i = 0
		}
	}
}

func (t *tally) has(member string) bool {
	return *t.find(maphash.String(t.seed, member), member) != 0
}

// addAll folds in the weighted scores of a source.
func (t *tally) addAll(source Source, a Aggregate) {
	var hashes [batchSize]uint64
	r := reader{source: source}
	for batch := r.weighed(a); len(batch) > 0; batch = r.weighed(a) {
		if n := len(t.entries) + len(batch); n > cap(t.entries) {
			t.grow(2 * n)
		}
		for i := range batch {
			hashes[i] = maphash.String(t.seed, batch[i].Member)
			relaxed.Prefetch(unsafe.Pointer(&t.slots[t.home(hashes[i])]))
		}
		for i, e := range batch {
			if slot := t.find(hashes[i], e.Member); *slot == 0 {
				t.entries = append(t.entries, e)
				*slot = hashes[i]&^indexMask | uint64(len(t.entries))
			} else {
				total := &t.entries[*slot&indexMask-1].Score
				*total = a.fold(*total, e.Score)
			}
		}
	}
}

func (t *tally) grow(n int) {
	t.entries, t.slots = append(make([]Entry, 0, n), t.entries...), newSlots(n)
	for i, e := range t.entries {
		hash := maphash.String(t.seed, e.Member)
		*t.find(hash, e.Member) = hash&^indexMask | uint64(i+1)
	}
}
