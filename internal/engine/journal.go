package engine

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A Log makes commits durable.
type Log interface {
	// Append buffers a copy of payload as the next record, and returns its
	// number, which is never 0. Shards are locked, so it does no I/O.
	Append(payload []byte) (seq uint64, err error)
	// Wait returns once a record is as safe as the log's policy promises.
	Wait(seq uint64) error
	// Spill is called in place of Wait by those who wait later. It keeps the buffer small.
	Spill() error
	// Full reports whether Spill has anything to write. It is cheap.
	Full() bool
	// Err returns the failure that has ended the log, or nil. It is cheap.
	Err() error
}

// The journal puts commits in one order, and gives them to the log and the
// feeds. With neither, commits skip it, and writers share no cache line.
type journal struct {
	// recording turns true only while every shard is locked, so no commit is half recorded.
	recording atomic.Bool
	log       atomic.Pointer[Log]
	ticket    atomic.Uint64 // the log's newest record

	mu    sync.Mutex
	seq   uint64 // the newest commit
	feeds []*Feed
}

func (j *journal) attach(log Log, last uint64) {
	if log == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.log.Store(&log)
	j.ticket.Store(last)
	j.seq = max(j.seq, last)
	j.recording.Store(true)
}

// append records a commit, under seq unless that is 0, and returns the log
// record that makes it durable. A commit that changed nothing may have relied on
// one that is not durable yet, as SAdd of a member just added does, so it gets the newest record.
func (j *journal) append(payload []byte, seq uint64) (ticket uint64, err error) {
	if len(payload) == 0 {
		return j.ticket.Load(), nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if log := j.log.Load(); log != nil {
		if ticket, err = (*log).Append(payload); err != nil {
			return 0, err
		}
		j.ticket.Store(ticket)
	}
	j.seq = max(j.seq+1, seq)
	if len(j.feeds) > 0 {
		record := Record{Seq: j.seq, Payload: slices.Clone(payload), ticket: ticket}
		for _, f := range j.feeds {
			f.push(record)
		}
	}
	return ticket, nil
}

func (j *journal) wait(ticket uint64) error {
	if ticket == 0 {
		return nil
	}
	return (*j.log.Load()).Wait(ticket)
}

func (j *journal) spill() error { return (*j.log.Load()).Spill() }

func (j *journal) full() bool { return (*j.log.Load()).Full() }

func (j *journal) stats() (seq uint64, feeds int, backlog int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, f := range j.feeds {
		backlog = max(backlog, f.bytes)
	}
	return j.seq, len(j.feeds), backlog
}

// Seq returns the number of the newest commit. Commits are numbered only while there is a log or a feed.
func (g *Engine) Seq() uint64 {
	g.journal.mu.Lock()
	defer g.journal.mu.Unlock()
	return g.journal.seq
}
