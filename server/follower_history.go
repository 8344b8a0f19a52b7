package server

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ember/ember/internal/backlog"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/resp"
)

// maxUnspelled is how far the store's writers may get ahead of the goroutine that spells their commits.
const maxUnspelled = 256 << 20

// A history is the stream that followers get: the store's commits as Redis commands, under a replication ID.
// The first follower starts it. If it cannot go on it ends, and followers sync afresh with the next.
//
// One goroutine, the pump, writes the stream. Whatever must happen at a certain place in it is posted to the feed.
type history struct {
	server *Server
	id     string
	feed   *engine.Feed
	ended  context.Context
	end    context.CancelCauseFunc

	// These are the pump's.
	db      int // the one that the stream has selected, or -1
	scratch []byte
	asked   int64 // where the last request for acknowledgements ends

	mu        sync.Mutex // may be taken inside a transaction
	log       *backlog.Backlog
	seq       uint64           // the newest commit in the stream
	written   int64            // where that ends
	spoken    [dialects]extent // where each dialect was needed
	followers []*follower
	deserted  time.Time // when the last follower left
}

// An extent is the ends of the first and the last of some commits. It is zero if there were none.
type extent struct{ first, last int64 }

// openHistory returns the present history, which it starts if need be.
func (s *Server) openHistory() (*history, error) {
	r := &s.replication
	r.starting.Lock()
	defer r.starting.Unlock()
	if h := r.liveHistory(); h != nil {
		return h, nil
	}
	feed, err := s.engine.Subscribe(engine.FeedOptions{MaxBytes: maxUnspelled})
	if err != nil {
		return nil, err
	}
	h := &history{server: s, id: randomID(), feed: feed, db: -1, log: backlog.New(), deserted: time.Now()}
	h.ended, h.end = context.WithCancelCause(context.Background())
	// A follower that has nothing on disk reports offset 0, so the earlier writes must lie beyond it.
	h.written = h.control("PING")
	r.history.Store(h)
	s.goroutines.Go(h.pump)
	s.goroutines.Go(h.tend)
	return h, nil
}

var (
	errServerClosed = errors.New("the server has closed")
	errReplaced     = errors.New("the store's contents were replaced")
)

func (h *history) pump() {
	for h.ended.Err() == nil {
		if err := h.step(); err != nil {
			h.end(err)
		}
	}
	h.feed.Close()
	h.server.replication.history.CompareAndSwap(h, nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.followers {
		f.drop(context.Cause(h.ended))
	}
}

func (h *history) step() error {
	record, err := h.feed.Next(h.ended)
	switch {
	case err != nil:
		return err
	case record.Image != nil:
		return errReplaced
	case record.Posted != nil:
		h.mu.Lock()
		defer h.mu.Unlock()
		h.seq = record.Seq
		record.Posted()
		return nil
	}
	commands, err := engine.Spell(record.Payload)
	if err != nil {
		return err
	}
	h.encode(commands)

	h.mu.Lock()
	defer h.mu.Unlock()
	for _, command := range commands {
		h.require(command.Args[0], h.log.End()+int64(len(h.scratch)))
	}
	h.seq = record.Seq
	if len(commands) > 0 {
		h.written = h.write(h.scratch)
	}
	return nil
}

// encode puts one commit in h.scratch.
func (h *history) encode(commands []engine.Command) {
	b := reused(h.scratch)
	for i, command := range commands {
		if command.DB != h.db {
			b, h.db = resp.AppendCommand(b, "SELECT", strconv.Itoa(command.DB)), command.DB
		}
		if i == 0 && len(commands) > 1 {
			b = resp.AppendCommand(b, "MULTI")
		}
		b = resp.AppendCommand(b, command.Args...)
	}
	if len(commands) > 1 {
		b = resp.AppendCommand(b, "EXEC")
	}
	h.scratch = b
}

// require notes a command in the commit that will end at an offset, and drops the followers that may not know it.
func (h *history) require(name string, offset int64) {
	d := dialectOf(name)
	if d == dialectRedis70 {
		return
	}
	if h.spoken[d].last = offset; h.spoken[d].first == 0 {
		h.spoken[d].first = offset
	}
	for _, f := range h.followers {
		if f.knows < d {
			f.drop(fmt.Errorf("it is not known to have %s", name))
		}
	}
}

// write extends the stream, and returns its new end. The caller holds h.mu.
func (h *history) write(b []byte) int64 {
	config := h.server.config.Load()
	for _, f := range h.followers {
		if config.outputLimits[classReplica].exceeded(h.log.End()-f.cursor.Offset(), &f.overSoft) {
			f.drop(errTooFarBehind)
		}
		f.wake()
	}
	h.log.Write(b, config.backlogBytes)
	return h.log.End()
}

// control is write for a command that changes nothing.
func (h *history) control(args ...string) int64 { return h.write(resp.AppendCommand(nil, args...)) }

// tend pings the followers, drops the silent ones, and ends a history that has long had none.
func (h *history) tend() {
	for {
		config := h.server.config.Load()
		select {
		case <-h.ended.Done():
			return
		case <-h.server.done:
			h.end(errServerClosed)
			return
		case <-time.After(seconds(config.pingSeconds)):
		}
		h.feed.Post(nil, func() {
			for _, f := range h.followers {
				if f.acked >= 0 && time.Since(f.heard) > seconds(config.linkSeconds) {
					f.drop(errSilent)
				}
			}
			if len(h.followers) > 0 {
				h.control("PING")
			} else if config.backlogSeconds > 0 && time.Since(h.deserted) > seconds(config.backlogSeconds) {
				h.end(errors.New("the backlog has expired"))
			}
		})
	}
}

// poster returns a function that has the pump run fn, with h.mu held, and one that waits for that.
func (h *history) poster(fn func()) (post func(), wait func(context.Context) error) {
	done := make(chan struct{})
	post = func() {
		h.feed.Post(nil, func() {
			fn()
			close(done)
		})
	}
	return post, func(ctx context.Context) error {
		select {
		case <-done:
			return nil
		case <-h.ended.Done():
			return context.Cause(h.ended)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// unreachable is an offset that no follower has.
const unreachable = math.MaxInt64

// settled returns where the commits so far end, or unreachable if they are not all in the stream yet.
func (h *history) settled() int64 {
	seq := h.server.engine.Seq()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seq < seq {
		return unreachable
	}
	return h.written
}

// settle is settled, after waiting for the pump. It must not be called inside a transaction.
func (h *history) settle(ctx context.Context) int64 {
	if offset := h.settled(); offset != unreachable {
		return offset
	}
	var offset int64
	post, wait := h.poster(func() { offset = h.written })
	if post(); wait(ctx) != nil {
		return unreachable
	}
	return offset
}

// askForAcks makes the followers say how far they are, unless nothing was written since they were last asked.
func (h *history) askForAcks() {
	h.feed.Post(nil, func() {
		if h.asked < h.written {
			h.asked = h.control("REPLCONF", "GETACK", "*")
		}
	})
}

// relay passes a request that is no commit on to the followers, behind the commits so far.
func (h *history) relay(request []byte) {
	h.feed.Post(request, func() { h.written = h.write(request) })
}

func (h *history) remove(f *follower) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.followers = slices.DeleteFunc(h.followers, func(other *follower) bool { return other == f })
	h.deserted, f.cursor = time.Now(), backlog.Cursor{}
}
