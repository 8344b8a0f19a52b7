package datadir

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// slowestPace is in bytes a second. However long a snapshot takes, writers never stop.
	slowestPace = 8 << 20
	// overduePace holds from when a snapshot is overdue until its goroutine has had the CPU to begin it.
	overduePace = 64 << 20
	// shortestWait lets small debts add up to one that is worth a timer.
	shortestWait = time.Millisecond
)

// A pacer keeps the log that is written beside one snapshot within the room that the disk has for it.
//
// The first third of the room is free. From there on the log may go as fast as
// would fill the rest by the time that the snapshot is expected to end, so a
// writer that the snapshot keeps up with never waits.
type pacer struct {
	room     int64
	began    time.Time
	expected time.Duration // what the last snapshot took

	grown   atomic.Int64 // the store since it began; new data brings its own room
	fresh   atomic.Int64 // the part of that which came too late for the snapshot
	saved   atomic.Int64 // the store's size when it was captured, or 0
	measure chan struct{}
	ended   chan struct{}
	watcher sync.WaitGroup

	// These belong to the log's writing turn.
	used int64
	paid time.Time // until when the writes so far may take
}

// newPacer calls size on a goroutine of its own, since that can wait for a transaction, which the log must not.
func newPacer(room int64, expected time.Duration, size func() int64) *pacer {
	p := &pacer{room: room, began: time.Now(), expected: expected, measure: make(chan struct{}, 1), ended: make(chan struct{})}
	p.watcher.Go(func() {
		for base := size(); ; {
			select {
			case <-p.measure:
				now := size()
				p.grown.Store(max(0, now-base))
				if saved := p.saved.Load(); saved > 0 {
					p.fresh.Store(max(0, now-saved))
				}
			case <-p.ended:
				return
			}
		}
	})
	return p
}

// wrote waits for as long as a write to the log has to take, or until the snapshot ends.
func (p *pacer) wrote(bytes int64) {
	grown := p.grown.Load()
	if p.used += bytes; p.used-grown < p.room/6 {
		return
	}
	select {
	case p.measure <- struct{}{}:
	default:
	}
	if p.used-grown < p.room/3 {
		return
	}

	now := time.Now()
	elapsed := now.Sub(p.began)
	toGo := max(elapsed, p.expected-elapsed, shortestWait) // what is overdue may take as long again
	// New data may take three times its size. The next snapshot needs one, and this one another unless the data is fresh.
	left := p.room + grown + p.fresh.Load() - p.used
	pace := max(float64(left)/toGo.Seconds(), slowestPace)
	if earliest := now.Add(-shortestWait); p.paid.Before(earliest) {
		p.paid = earliest
	}
	p.paid = p.paid.Add(time.Duration(float64(bytes) / pace * float64(time.Second)))
	if wait := p.paid.Sub(now); wait >= shortestWait {
		select {
		case <-time.After(wait):
		case <-p.ended:
		}
	}
}

// end lets the writers go, and returns how long the snapshot took.
func (p *pacer) end() time.Duration {
	close(p.ended)
	p.watcher.Wait()
	return time.Since(p.began)
}

// awaitOverdue slows a write down if the log is well past the size at which a snapshot should have begun.
func (d *Dir) awaitOverdue(bytes, logBytes int64) {
	if logBytes < d.opts.Slack {
		return
	}
	d.mu.Lock()
	overdue := d.compacting && !d.status.Snapshotting && logBytes > d.share()*9/8
	if overdue && d.begun == nil {
		d.begun = make(chan struct{})
	}
	begun := d.begun
	d.mu.Unlock()
	if overdue {
		select {
		case <-time.After(time.Duration(float64(bytes) / overduePace * float64(time.Second))):
		case <-begun:
		}
	}
}

// share is the room for the log before a snapshot, and again for the log beside it. The caller holds d.mu.
func (d *Dir) share() int64 { return d.status.SnapshotBytes/2 + d.opts.Slack }
