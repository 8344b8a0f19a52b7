package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/ember/ember/internal/backlog"
	"github.com/ember/ember/internal/memconn"
	"github.com/ember/ember/internal/transfer"
)

// A follower is a client that has asked for the stream. The client's goroutine goes on reading its acknowledgements,
// and another writes to the connection, in place of the outbox.
type follower struct {
	introduction
	client  *client
	history *history
	ctx     context.Context
	drop    context.CancelCauseFunc // the cause is logged
	more    chan struct{}           // the stream has grown

	// The history's lock guards these.
	cursor        backlog.Cursor
	knows         dialect
	online        bool  // it has been sent its snapshot
	acked, synced int64 // the offsets that it has applied and has on disk, or -1
	heard         time.Time
	overSoft      time.Time
}

var (
	errTooFarBehind = errors.New("it is further behind than client-output-buffer-limit allows")
	errSilent       = errors.New("it has been silent for longer than repl-timeout")
)

// serveFollower turns the client into a follower that has a history up to an offset. For SYNC, id is empty.
func (c *call) serveFollower(id string, offset int64) error {
	s, client := c.server, c.client
	if client.follower != nil {
		return nil
	}
	if l := s.Link(); l != nil && l.Status().State != LinkUp {
		return refusal("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	f := &follower{introduction: client.introduction, client: client, more: make(chan struct{}, 1), acked: -1, synced: -1, heard: time.Now()}
	f.ctx, f.drop = context.WithCancelCause(client.ctx)
	start, err := f.join(id, offset)
	if err != nil {
		f.drop(nil)
		f.leave()
		return err
	}
	client.follower, client.state.isFollower = f, true
	client.flush()
	client.out.finish()
	s.goroutines.Go(func() { f.serve(start) })
	return nil
}

// join gives the follower its place in the stream, and returns what sends all that comes before it.
func (f *follower) join(id string, offset int64) (start func() error, err error) {
	s := f.client.server
	if f.rdbOnly {
		image, err := s.engine.Freeze(nil)
		return func() error { return f.sendCopy(image, id != "") }, err
	}
	if f.history, err = s.openHistory(); err != nil {
		return nil, err
	}
	h := f.history
	if id == h.id && f.resume(offset) {
		s.countSync(func(n *syncCounts) { n.partial++ })
		return func() error {
			if f.psync2 {
				return f.sendLine("+CONTINUE " + h.id)
			}
			return f.sendLine("+CONTINUE")
		}, nil
	}

	var formats []format
	post, wait := h.poster(func() {
		offset, formats, h.db = h.log.End(), f.formats(h.needed()), -1
		f.cursor, _ = h.log.At(offset)
		if f.knows = max(f.dialect(), formats[0].proves); f.ctx.Err() == nil {
			h.followers = append(h.followers, f)
		}
	})
	image, err := s.engine.Freeze(post)
	if err == nil {
		err = wait(f.ctx)
	}
	s.countSync(func(n *syncCounts) {
		if n.full++; id != "" && id != "?" {
			n.refused++
		}
	})
	announce := id != ""
	return func() error {
		if announce {
			if err := f.sendLine(fmt.Sprintf("+FULLRESYNC %s %d", h.id, offset)); err != nil {
				return err
			}
		}
		// A Redis follower that has followers of its own passes the stream on, and needs to know its database.
		return f.sendSnapshot(image, formats, transfer.WriteOptions{Aux: map[string]string{"repl-stream-db": "0"}})
	}, err
}

// resume places the follower at an offset, if the backlog has what follows and the follower will understand it.
func (f *follower) resume(offset int64) bool {
	h := f.history
	h.mu.Lock()
	defer h.mu.Unlock()
	cursor, kept := h.log.At(offset)
	knows, enough := h.knownAt(&f.introduction, offset)
	if !kept || !enough || h.ended.Err() != nil {
		return false
	}
	f.cursor, f.knows, h.followers = cursor, knows, append(h.followers, f)
	return true
}

func (f *follower) leave() {
	if f.history != nil {
		f.history.remove(f)
	}
}

// serve writes to the follower until it is dropped or goes away.
func (f *follower) serve(start func() error) {
	c, s := f.client, f.client.server
	defer c.kill()
	defer f.leave()
	context.AfterFunc(f.ctx, c.kill) // which ends a write that waits

	err := start()
	if err == nil && !f.rdbOnly {
		s.log.Info("a follower has joined", "follower", f.address())
		err = f.sendStream()
	}
	f.drop(err)
	if cause := context.Cause(f.ctx); !errors.Is(cause, context.Canceled) && !s.stopped() {
		s.log.Warn("dropped a follower", "follower", f.address(), "reason", cause)
	}
}

func (f *follower) wake() {
	select {
	case f.more <- struct{}{}:
	default:
	}
}

func (f *follower) sendStream() error {
	h := f.history
	for {
		h.mu.Lock()
		// A follower is dropped before the stream gets what it must not be sent.
		b, err := f.cursor.Next(), f.ctx.Err()
		f.online = true
		h.mu.Unlock()
		switch {
		case err != nil:
			return err
		case len(b) > 0:
			if _, err := f.Write(b); err != nil {
				return err
			}
		default:
			select {
			case <-f.more:
			case <-f.ctx.Done():
			}
		}
	}
}

func (f *follower) sendLine(line string) error {
	_, err := io.WriteString(f, line+"\r\n")
	return err
}

// Write waits for the follower to take b, for at most repl-timeout at a time.
func (f *follower) Write(b []byte) (written int, err error) {
	c := f.client
	for written < len(b) && err == nil {
		deadline := time.Now().Add(seconds(c.server.config.Load().linkSeconds))
		// A connection in memory takes any amount, so the limit on a slow follower would never be reached.
		for pipe, ok := c.conn.(*memconn.Conn); ok && pipe.Unread() > flushAfter; time.Sleep(time.Millisecond) {
			if f.ctx.Err() != nil || time.Now().After(deadline) {
				return written, cmp.Or(f.ctx.Err(), errSilent)
			}
		}
		var n int
		if err = c.conn.SetWriteDeadline(deadline); err == nil {
			n, err = c.conn.Write(b[written:min(len(b), written+flushAt)])
		}
		written += n
	}
	c.sent.Add(int64(written))
	return written, err
}

// address returns where the follower says that it listens.
func (f *follower) address() string { return net.JoinHostPort(f.host(), strconv.FormatInt(f.port, 10)) }

func (f *follower) host() string {
	peer, _ := f.client.addresses()
	host, _, _ := net.SplitHostPort(peer) // what has no such form is shown as nothing
	return cmp.Or(f.ip, host)
}
