// Package radix sorts by number and then by text, without comparing.
//
// A comparison sort mispredicts a branch at about every second step. This one
// deals items into buckets by the highest bits in which their keys differ, with
// about as many buckets as items, and does the same within each bucket. Items
// whose keys are equal then take the next seven bytes of their text as keys.
package radix

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// An Item stands for something that is being sorted.
type Item struct {
	Key   uint64
	Index int // the caller's
}

// Float returns a key that sorts as f does, with -0 equal to 0. f must not be NaN.
func Float(f float64) uint64 {
	b := math.Float64bits(f + 0)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// Few is how many items are sorted without an allocation.
const Few = 32

// An Order says how to sort. The zero Order is by key alone, least first.
type Order struct {
	Text       func(index int) string // breaks a tie between keys
	Descending bool
}

// flip returns what to XOR a key with.
func (o Order) flip() uint64 {
	if o.Descending {
		return math.MaxUint64
	}
	return 0
}

// Sort puts the first n items of an order in their places, with equal ones as they came. It overwrites the keys.
func Sort(items []Item, n int, o Order) {
	var spare []Item
	if len(items) > Few {
		spare = make([]Item, len(items))
	}
	if o.Descending {
		for i := range items {
			items[i].Key ^= o.flip()
		}
	}
	if byKey(items, spare, n); o.Text == nil {
		return
	}
	for start, end := nextTie(items, 0, n); start < end; start, end = nextTie(items, end, n) {
		o.byText(items[start:end], spare, n-start, 0)
	}
}

// nextTie returns the first run of several equal keys that starts in [from, n), or an empty one.
func nextTie(items []Item, from, n int) (start, end int) {
	for start = from; start < min(n, len(items)-1); start++ {
		if key := items[start].Key; items[start+1].Key == key {
			for end = start + 2; end < len(items) && items[end].Key == key; {
				end++
			}
			return start, end
		}
	}
	return 0, 0
}

// maxBits keeps the places that one pass writes to within the first cache.
const maxBits = 9

func byKey(items, spare []Item, n int) {
	if len(items) <= Few {
		insertionSort(items)
	} else {
		deal(items, spare, n)
	}
}

func deal(items, spare []Item, n int) {
	least, greatest, sorted := items[0].Key, items[0].Key, true
	for _, item := range items {
		least, greatest = min(least, item.Key), max(greatest, item.Key)
		sorted = sorted && item.Key == greatest
	}
	if sorted {
		return
	}
	shift := max(bits.Len64(greatest-least)-min(bits.Len(uint(len(items))), maxBits), 0) & 63
	var table [1 << maxBits]int
	places := table[:(greatest-least)>>shift+1]
	for _, item := range items {
		places[(item.Key-least)>>shift]++
	}
	start := 0
	for i, count := range places {
		places[i], start = start, start+count
	}
	for _, item := range spare[:copy(spare, items)] {
		place := &places[(item.Key-least)>>shift]
		items[*place] = item
		*place++
	}
	// One insertion sort does for all the small buckets between two large ones.
	done, start := 0, 0
	for _, end := range places {
		if start >= n {
			break
		}
		if end-start > Few/2 {
			insertionSort(items[done:start])
			byKey(items[start:end], spare, n-start)
			done = end
		}
		start = end
	}
	insertionSort(items[done:start])
}

func insertionSort(items []Item) {
	for i, item := range items {
		for ; i > 0 && item.Key < items[i-1].Key; i-- {
			items[i] = items[i-1]
		}
		items[i] = item
	}
}

// The key of a text is its next seven bytes, and a byte that counts them or says that more follow.
const (
	keyBytes = 7
	more     = keyBytes + 1
)

func textKey(s string) uint64 {
	if len(s) > keyBytes {
		return binary.BigEndian.Uint64([]byte(s[:8]))&^0xff | more
	}
	key := uint64(len(s))
	for i := range len(s) {
		key |= uint64(s[i]) << ((56 - 8*i) & 63)
	}
	return key
}

// byText sorts items whose texts share their first depth bytes.
func (o Order) byText(items, spare []Item, n, depth int) {
	flip := o.flip()
	for differ := uint64(0); differ == 0; depth += keyBytes {
		for i := range items {
			items[i].Key = textKey(o.Text(items[i].Index)[depth:]) ^ flip
			differ |= items[i].Key ^ items[0].Key
		}
		if differ == 0 && byte(items[0].Key^flip) != more {
			return
		}
	}
	byKey(items, spare, n)
	for start, end := nextTie(items, 0, n); start < end; start, end = nextTie(items, end, n) {
		if byte(items[start].Key^flip) == more {
			o.byText(items[start:end], spare, n-start, depth)
		}
	}
}

// Arrange puts values in the order of items, whose indexes are theirs. It overwrites the indexes.
func Arrange[T any](values []T, items []Item) {
	for start := range items {
		if items[start].Index == start {
			continue
		}
		first, to := values[start], start
		for from := items[to].Index; from != start; to, from = from, items[from].Index {
			values[to], items[to].Index = values[from], to
		}
		values[to], items[to].Index = first, to
	}
}
