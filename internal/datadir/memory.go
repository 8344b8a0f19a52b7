package datadir

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const (
	// tidyInterval is how many bytes of payload are applied between two looks at the heap.
	tidyInterval = 1 << 20
	// tidyFloor is an amount of garbage that is never worth a collection.
	tidyFloor = 8 << 20
)

// A tidy store keeps the garbage that loading makes under an eighth of the process's heap.
//
// Overwrites in the log and containers that grow leave garbage, and Go lets it
// equal the live heap before it collects: a store that fits in memory would
// need twice as much to open. Changing GOGC would affect the whole program, so
// this asks for single collections, and for none if loading makes no garbage.
type tidy struct {
	Store
	applied atomic.Int64

	mu     sync.Mutex
	others int64 // the least that the heap has held besides the store, since the last collection here
}

func newTidy(store Store) *tidy { return &tidy{Store: store, others: heapBytes()} }

func (t *tidy) Apply(payload []byte) error {
	n := int64(len(payload))
	if applied := t.applied.Add(n); applied/tidyInterval != (applied-n)/tidyInterval {
		t.collect()
	}
	return t.Store.Apply(payload)
}

func (t *tidy) collect() {
	t.mu.Lock()
	defer t.mu.Unlock()
	heap := heapBytes()
	others := heap - t.Size()
	if t.others = min(t.others, others); others-t.others > max(heap/8, tidyFloor) {
		runtime.GC()
		t.others = heapBytes() - t.Size()
	}
}

// heapBytes counts live objects and those that are yet to be swept.
func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
