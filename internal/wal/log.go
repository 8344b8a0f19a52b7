// Package wal is the write-ahead log: group commit on the way in, and on the
// way out a replay that tells a torn tail from damage.
//
// The log is a run of files of frames (see package record). A frame holds the
// transactions that one write carried:
//
//	seq    the number of its first transaction; numbers run on from file to file
//	aux    the last transaction that was known to be synced when it was written
//	body   | uvarint length | payload | uvarint length | payload | ...
//
// A power cut can lose any unsynced frame and keep a later one, so a valid
// frame past a hole proves nothing by itself. Its aux does: if that covers the
// transaction which the hole swallowed, synced data has been damaged. So that
// the last sync has such a witness too, a frame with no body follows it.
//
// No goroutine serves the log. The first caller that needs a write or a sync
// takes that turn and does it for everyone, with the mutex released.
package wal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/record"
)

const (
	// spillSize is how much a bulk load buffers: enough to make a write call's cost vanish, and still in cache.
	spillSize = 256 << 10
	// keepSize is the largest buffer that is used again.
	keepSize = 2 << 20

	// DefaultBusyCalls take about a millisecond. Below that rate a window would save little, and each sync would write much of it again.
	DefaultBusyCalls = 1024
)

// Options configure a Log.
type Options struct {
	// Interval is zero if Wait is to sync. Otherwise Wait only writes, and a sync follows within this time.
	Interval time.Duration
	// BusyCalls is how many write calls in one Interval make a log busy. It then writes through a window.
	BusyCalls int
	// Grew is told the size of each write, with no lock held. Its calls do not overlap, and it may wait, to slow the log down.
	Grew func(bytes int64)
	// Failed is told of the log's first failure, with no lock held.
	Failed func(error)
}

// A Log appends transactions to its newest segment. It is safe for concurrent use.
type Log struct {
	opts    Options
	failure atomic.Pointer[error]
	full    atomic.Bool // the open batch has reached spillSize

	mu       sync.Mutex
	segments []*Segment
	open     batch   // takes appends
	cut      []batch // unwritten batches of earlier segments
	spare    []byte
	// The last transaction to have reached each stage.
	appended, written, synced uint64
	writing, syncing          turn
	crowded                   bool        // the last sync served several callers
	timer                     *time.Timer // nil unless a sync is due
	closed                    bool
}

// A batch is a frame in the making.
type batch struct {
	segment *Segment
	first   uint64
	frame   []byte // room for the header, then the body
}

func (b batch) empty() bool { return len(b.frame) == record.FrameSize }

// A turn is the right to do one kind of I/O. Log.mu guards it.
type turn struct {
	taken   bool
	rounds  uint64
	waiters int
	ended   sync.Cond
}

func (t *turn) end() {
	t.taken = false
	t.rounds++
	t.waiters = 0
	t.ended.Broadcast()
}

// await waits for the round in progress, if any.
func (t *turn) await() {
	for round := t.rounds; t.taken && t.rounds == round; {
		t.waiters++
		t.ended.Wait()
	}
}

// New returns a log that continues after transaction last, which is synced, in the last of the segments.
func New(segments []*Segment, last uint64, opts Options) *Log {
	l := &Log{opts: opts, segments: segments, appended: last, written: last, synced: last}
	l.writing.ended.L, l.syncing.ended.L = &l.mu, &l.mu
	l.startBatch(segments[len(segments)-1])
	return l
}

func (l *Log) startBatch(s *Segment) {
	l.open = batch{s, l.appended + 1, slices.Grow(l.spare[:0], record.FrameSize)[:record.FrameSize]}
	l.spare = nil
	if l.full.Load() {
		l.full.Store(false)
	}
}

// Append buffers a copy of one transaction and returns its number. It does no I/O.
func (l *Log) Append(payload []byte) (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return 0, errs.Closed
	}
	if err := l.Err(); err != nil {
		return 0, err
	}
	l.open.frame = append(binary.AppendUvarint(l.open.frame, uint64(len(payload))), payload...)
	if len(l.open.frame) >= spillSize {
		l.full.Store(true)
	}
	l.appended++
	return l.appended, nil
}

// Wait returns once transaction seq is synced or, if the log has an Interval, written.
func (l *Log) Wait(seq uint64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.opts.Interval > 0 {
		return l.writeThrough(min(seq, l.appended))
	}
	return l.syncThrough(min(seq, l.appended))
}

// Full reports whether much has gathered in the buffer.
func (l *Log) Full() bool { return l.full.Load() }

// Spill writes out the buffer if it is Full.
func (l *Log) Spill() error {
	if !l.Full() {
		return l.Err()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writeThrough(l.appended)
}

// Sync returns once all that has been appended is synced.
func (l *Log) Sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.Err(); err != nil {
		return err
	}
	return l.syncThrough(l.appended)
}

// Err returns the failure that stopped the log, a case of errs.LogFailed, or nil.
func (l *Log) Err() error {
	if err := l.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Fail stops the log for good, and returns Err.
func (l *Log) Fail(cause error) error {
	err := fmt.Errorf("%w: %w", errs.LogFailed, cause)
	if l.failure.CompareAndSwap(nil, &err) && l.opts.Failed != nil {
		l.opts.Failed(err)
	}
	return l.Err()
}

// Last returns the number of the last transaction appended.
func (l *Log) Last() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.appended
}

// The methods from here to Rotate are called with l.mu held, and release it during I/O.

func (l *Log) writeThrough(seq uint64) error {
	for l.written < seq {
		if l.writing.taken {
			l.writing.await()
		} else if err := l.write(); err != nil {
			return err
		}
	}
	return nil
}

// write takes the free writing turn and writes all that is buffered, be it an empty frame.
func (l *Log) write() error {
	if err := l.Err(); err != nil {
		return err
	}
	l.writing.taken = true
	defer l.writing.end()
	cut, open, last, synced := l.cut, l.open, l.appended, l.synced
	l.cut = nil
	l.startBatch(open.segment)

	l.mu.Unlock()
	var err error
	for i := 0; i < len(cut) && err == nil; i++ {
		err = l.writeBatch(cut[i], synced)
	}
	if err == nil {
		err = l.writeBatch(open, synced)
	}
	l.mu.Lock()

	if err != nil {
		return err
	}
	if cap(open.frame) <= keepSize {
		l.spare = open.frame
	}
	l.written = last
	if l.opts.Interval > 0 && l.timer == nil && l.synced < last && !l.closed {
		l.timer = time.AfterFunc(l.opts.Interval, l.tick)
	}
	return nil
}

// writeBatch alone is called with l.mu released.
func (l *Log) writeBatch(b batch, synced uint64) error {
	if err := b.segment.write(b.frame, b.first, synced, &l.opts); err != nil {
		return l.Fail(err)
	}
	if l.opts.Grew != nil {
		l.opts.Grew(int64(len(b.frame)))
	}
	return nil
}

func (l *Log) syncThrough(seq uint64) error {
	for l.synced < seq {
		if l.syncing.taken {
			l.syncing.await()
			continue
		}
		if err := l.sync(); err != nil {
			return err
		}
		if l.open.empty() && !l.writing.taken && !l.closed {
			_ = l.write() // the witness; its failure is the next caller's to hear of
		}
	}
	return nil
}

// sync takes the free syncing turn, and writes and syncs all that has been appended.
func (l *Log) sync() error {
	l.syncing.taken = true
	defer l.syncing.end()
	if l.crowded {
		// The callers that the last sync woke are about to append again.
		// Letting them run first makes one sync of what would be two.
		l.mu.Unlock()
		runtime.Gosched()
		l.mu.Lock()
	}
	if err := l.writeThrough(l.appended); err != nil {
		return err
	}
	if err := l.Err(); err != nil {
		return err
	}
	segments, last := l.segments, l.written

	l.mu.Unlock()
	var err error
	for _, s := range segments {
		if s.dirty.Swap(false) {
			if err = s.File.Sync(); err != nil {
				err = l.Fail(err)
				break
			}
		}
	}
	l.mu.Lock()

	if err == nil {
		l.synced, l.crowded = last, l.syncing.waiters > 0
	}
	return err
}

func (l *Log) tick() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = nil
	if !l.closed {
		_ = l.syncThrough(l.written) // a failure stops the log, and so is heard of
	}
}

// Rotate sends later appends to a new segment, and returns the number of the
// last transaction before it. It does no I/O.
func (l *Log) Rotate(next *Segment) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.open.empty() {
		l.cut = append(l.cut, l.open)
	}
	l.segments = append(slices.Clip(l.segments), next)
	l.startBatch(next)
	return l.appended
}

// Retire closes every segment but the newest, once a durable snapshot covers them.
func (l *Log) Retire() error {
	l.mu.Lock()
	err := l.writeThrough(l.appended)
	old := l.segments[:len(l.segments)-1]
	l.segments = l.segments[len(old):]
	l.syncing.await()
	l.writing.await()
	l.mu.Unlock()
	for _, s := range old {
		err = errors.Join(err, s.close())
	}
	return err
}

// Close syncs the log and closes its files. If it returns nil, each segment's file ends at its Extent.
func (l *Log) Close() error {
	l.mu.Lock()
	l.closed = true
	if l.timer != nil {
		l.timer.Stop()
	}
	_ = l.syncThrough(l.appended) // a failure is in l.Err
	l.syncing.await()
	l.writing.await()
	l.mu.Unlock()

	var closing error
	for _, s := range l.segments {
		if l.Err() == nil {
			if err := s.trim(); err != nil {
				_ = l.Fail(err)
			}
		}
		closing = errors.Join(closing, s.close())
	}
	return errors.Join(l.Err(), closing)
}
