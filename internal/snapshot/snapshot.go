// Package snapshot writes and loads the file that holds a whole store, on all cores.
//
// A snapshot is a set of streams, one for each shard, whose frames (see package
// record) are interleaved in whatever order they were produced:
//
//	aux    the stream
//	seq    the frame's place in its stream, from 1
//	body   one payload
//
// A stream's payloads are applied in order, and different streams' in parallel.
// The last frame is a trailer. Its aux is all ones, its seq is the number of the
// first transaction that the snapshot does not hold, and its body is the seed.
package snapshot

import (
	"encoding/binary"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ember/ember/internal/record"
)

const (
	trailer = math.MaxUint64
	// writeBackSize is how much is handed to the disk at a time. A steady flow
	// overlaps with encoding, and leaves no backlog to hold up the log's syncs.
	writeBackSize = 2 << 20
)

// A Source is a store frozen at one moment.
type Source struct {
	// Last is the number of the last transaction that it holds.
	Last uint64
	// Seed is that of the hash which dealt the keys to the streams. A store with the same one loads them without contention.
	Seed    uint64
	Streams int
	// Dump emits the payloads of one stream. Calls for different streams overlap.
	Dump func(stream int, emit func(payload []byte) error) error
}

// Write writes and syncs a snapshot.
func Write(f *record.File, src Source, workers int) (record.Extent, error) {
	var mu sync.Mutex
	extent := record.Empty()
	reserved, handed := extent.Size, int64(0)
	put := func(seq, stream uint64, payload []byte) error {
		mu.Lock()
		offset := reserved
		reserved += record.FrameSize + int64(len(payload))
		mu.Unlock()
		fr, err := f.WriteFrame(offset, seq, stream, payload)

		mu.Lock()
		extent.Add(fr)
		from, to := handed, max(handed, offset/writeBackSize*writeBackSize)
		handed = to
		mu.Unlock()
		if to > from {
			f.WriteBack(from, to-from)
		}
		return err
	}
	err := share(src.Streams, workers, func(next func() (int, bool)) error {
		var pace pacer
		for stream, ok := next(); ok; stream, ok = next() {
			var seq uint64
			err := src.Dump(stream, func(payload []byte) error {
				pace.yield()
				seq++
				return put(seq, uint64(stream), payload)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = put(src.Last+1, trailer, binary.LittleEndian.AppendUint64(nil, src.Seed))
	}
	if err == nil {
		err = f.Sync()
	}
	return extent, err
}

// A pacer lets other goroutines run. With every core writing a snapshot, they
// would otherwise wait out the scheduler's whole slice of 10 ms.
type pacer struct{ due time.Time }

func (p *pacer) yield() {
	if before := time.Now(); before.After(p.due) {
		runtime.Gosched()
		// Work for as long as the others did, or a program that is always busy would starve the snapshot.
		after := time.Now()
		p.due = after.Add(after.Sub(before))
	}
}

// share runs workers that draw the numbers below n from next, which runs dry once one of them fails.
func share(n, workers int, work func(next func() (int, bool)) error) error {
	var drawn atomic.Int64
	next := func() (int, bool) {
		i := drawn.Add(1) - 1
		return int(i), i < int64(n)
	}
	var group errgroup.Group
	for range min(n, workers) {
		group.Go(func() error {
			defer drawn.Store(int64(n))
			return work(next)
		})
	}
	return group.Wait()
}
