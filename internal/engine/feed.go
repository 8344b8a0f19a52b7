package engine

import (
	"context"
	"slices"

	"github.com/ember/ember/internal/errs"
)

// A Record is one item of a feed: a commit's effects, or an image that takes the place of everything before it,
// or what its reader has posted to itself.
type Record struct {
	Seq     uint64
	Payload []byte
	Image   *Image
	Posted  func()
	ticket  uint64
}

// recordOverhead is what a queued record costs beside its payload, with the queue's slack.
const recordOverhead = 128

// FeedOptions configures a feed.
type FeedOptions struct {
	// MaxBytes bounds the queue. A single commit may be larger.
	MaxBytes int64
	// Image starts the feed with an image.
	Image bool
	// Resync follows an overflow with a new image, and not with errs.Lagged.
	Resync bool
}

// A Feed queues an engine's commits for one reader. The journal's lock guards it.
type Feed struct {
	g       *Engine
	options FeedOptions
	queue   []Record
	head    int // the records before this have been read
	bytes   int64
	stale   bool  // commits are missing, and an image is to replace them
	err     error // what follows the queue
	wake    chan struct{}
}

// Subscribe returns a feed of every commit after this call.
func (g *Engine) Subscribe(o FeedOptions) (*Feed, error) {
	f := &Feed{g: g, options: o, stale: o.Image, wake: make(chan struct{}, 1)}
	err := g.exclusively(func() {
		j := &g.journal
		j.mu.Lock()
		defer j.mu.Unlock()
		j.feeds = append(j.feeds, f)
		j.recording.Store(true)
		f.refresh()
	})
	return f, err
}

func (f *Feed) signal() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *Feed) push(r Record) {
	if f.stale || f.err != nil {
		return
	}
	size := int64(len(r.Payload)) + recordOverhead
	if f.bytes > 0 && f.bytes+size > f.options.MaxBytes {
		f.overflow()
		return
	}
	if len(f.queue) == cap(f.queue) && f.head > len(f.queue)/2 {
		f.queue, f.head = slices.Delete(f.queue, 0, f.head), 0
	}
	f.queue, f.bytes = append(f.queue, r), f.bytes+size
	f.signal()
}

// Post queues fn behind the commits so far, for the reader to call. Data is what fn will need, and
// counts against MaxBytes. If the feed has ended or overflows, fn is dropped. Shards may be locked.
func (f *Feed) Post(data []byte, fn func()) {
	j := &f.g.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	f.push(Record{Seq: j.seq, Payload: data, Posted: fn, ticket: j.ticket.Load()})
}

func (f *Feed) overflow() {
	f.queue, f.head, f.bytes = nil, 0, 0
	if f.options.Resync {
		f.stale = true
	} else {
		f.err = errs.Lagged
	}
	f.signal()
}

// refresh gives a stale feed its image. All shards and the journal are locked.
func (f *Feed) refresh() {
	if f.stale {
		j := &f.g.journal
		f.stale = false
		f.queue = append(f.queue, Record{Seq: j.seq, Image: f.g.image(j.seq), ticket: j.ticket.Load()})
	}
}

// end takes the feed off the journal, and lets it run out into errs.Closed. The journal is locked.
func (f *Feed) end() {
	j := &f.g.journal
	j.feeds = slices.DeleteFunc(j.feeds, func(other *Feed) bool { return other == f })
	j.recording.Store(len(j.feeds) > 0 || j.log.Load() != nil)
	if f.err == nil {
		f.err = errs.Closed
	}
	f.signal()
}

// endFeeds is Finish for every feed. All shards are locked.
func (g *Engine) endFeeds() {
	j := &g.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, f := range slices.Clone(j.feeds) {
		f.refresh()
		f.end()
	}
}

// frozen runs fn with all shards and the journal locked. On a closed engine
// there is nothing to do: its feeds were refreshed and ended.
func (f *Feed) frozen(fn func()) {
	_ = f.g.exclusively(func() {
		f.g.journal.mu.Lock()
		defer f.g.journal.mu.Unlock()
		fn()
	})
}

// Finish ends the feed after the commits so far, which can still be read.
func (f *Feed) Finish() {
	f.frozen(func() {
		f.refresh()
		f.end()
	})
}

// Close ends the feed and drops its queue.
func (f *Feed) Close() {
	f.g.journal.mu.Lock()
	defer f.g.journal.mu.Unlock()
	f.queue, f.head, f.stale, f.err = nil, 0, false, errs.Closed
	f.end()
}

// Next returns the next record, once the log has made it durable.
func (f *Feed) Next(ctx context.Context) (Record, error) {
	for {
		if err := ctx.Err(); err != nil {
			return Record{}, err
		}
		r, ok, stale, err := f.pop()
		switch {
		case ok:
			if err := f.g.journal.wait(r.ticket); err != nil {
				f.fail(err)
				return Record{}, err
			}
			return r, nil
		case stale:
			f.frozen(f.refresh)
		case err != nil:
			f.signal() // for any other reader
			return Record{}, err
		default:
			select {
			case <-f.wake:
			case <-ctx.Done():
			}
		}
	}
}

func (f *Feed) fail(err error) {
	f.g.journal.mu.Lock()
	defer f.g.journal.mu.Unlock()
	f.queue, f.head, f.stale, f.err = nil, 0, false, err
}

func (f *Feed) pop() (r Record, ok, stale bool, err error) {
	f.g.journal.mu.Lock()
	defer f.g.journal.mu.Unlock()
	if f.head == len(f.queue) {
		return r, false, f.stale, f.err
	}
	r, f.queue[f.head] = f.queue[f.head], Record{}
	if f.head++; f.head == len(f.queue) {
		f.queue, f.head = recycle(f.queue), 0
	}
	if r.Image == nil {
		f.bytes -= int64(len(r.Payload)) + recordOverhead
	}
	return r, true, false, nil
}
