package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/ember/ember/internal/backlog"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/memconn"
	"github.com/ember/ember/internal/number"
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

func cmdReplConf(c *call) error {
	if c.args.left()%2 != 0 {
		return errSyntax
	}
	in := &c.client.introduction
	for c.args.more() {
		switch word := c.args.next(); strings.ToLower(word) {
		case "listening-port":
			in.port = c.args.int64()
		case "ip-address":
			in.ip = c.args.address()
		case "capa":
			capability := c.args.next()
			in.psync2 = in.psync2 || isWord(capability, "psync2")
			in.redis8 = in.redis8 || isWord(capability, "rdb-channel-repl")
			in.ember = in.ember || isWord(capability, "ember")
		case "version":
			major, _, _ := strings.Cut(c.args.next(), ".")
			n, ok := number.ParseInt(major)
			if !ok || n < 1 || n > math.MaxUint8 {
				return refusal("ERR Unrecognized version format")
			}
			in.valkey = int(n)
		case "rdb-only":
			in.rdbOnly = c.args.int64In(0, 1, nil) == 1
		case "rdb-filter-only":
			return refusal("ERR Unsupported rdb-filter-only option: " + echo(c.args.next(), maxEcho))
		case "ack":
			c.acknowledge()
			return nil
		case "getack": // only a primary's is answered
			return nil
		default:
			return refusal("ERR Unrecognized REPLCONF option: " + echo(word, maxEcho))
		}
	}
	return c.reply.ok(c.args.end())
}

// address reads a host's name or number, which INFO will show.
func (a *arguments) address() string {
	host := a.next()
	if len(host) > 255 || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || r == ',' || r == '=' }) {
		a.fail(refusal("ERR Invalid host"))
		return ""
	}
	return strings.Clone(host)
}

// acknowledge takes the rest of REPLCONF ACK, which has no reply even if it is wrong.
func (c *call) acknowledge() {
	acked, synced := c.args.int64(), int64(-1)
	if c.args.accept("FACK") {
		synced = c.args.int64()
	}
	f := c.client.follower
	if f == nil || f.history == nil || c.args.err != nil {
		return
	}
	f.history.mu.Lock()
	f.acked, f.synced, f.heard = max(f.acked, acked), max(f.synced, synced), time.Now()
	f.history.mu.Unlock()
	c.server.replication.acks.broadcast()
}

func cmdSync(c *call) error { return c.serveFollower("", 0) }

func cmdPSync(c *call) error {
	id, next := c.args.next(), c.args.int64()
	if c.args.accept("FAILOVER") {
		return refusal("ERR PSYNC FAILOVER is not supported; promote this server with REPLICAOF NO ONE")
	}
	if c.args.err != nil {
		return c.args.err
	}
	return c.serveFollower(cmp.Or(id, "?"), max(next, 0)-1)
}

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

// sendCopy sends a snapshot that no stream will follow, as redis-cli --rdb asks for.
func (f *follower) sendCopy(image *engine.Image, announce bool) error {
	s := f.client.server
	err := s.store.Sync()
	if err == nil && announce {
		err = f.sendLine("+FULLRESYNC " + randomID() + " 0")
	}
	if err != nil {
		return err
	}
	return f.sendSnapshot(image, f.formats(dialectRedis70), transfer.WriteOptions{Now: s.engine.Clock().Now().UnixMilli()})
}

// sendSnapshot sends the image in the first of the formats that can hold it. A trial run finds that format and the
// length, so the snapshot is never held in memory, and a follower that cannot be served is told why.
func (f *follower) sendSnapshot(image *engine.Image, formats []format, o transfer.WriteOptions) (err error) {
	var trial meter
	for _, format := range formats {
		trial, o.Target = meter{follower: f, pinged: time.Now()}, format.target
		if _, err = transfer.Write(&trial, image, o); err == nil || f.ctx.Err() != nil {
			f.learn(format.proves)
			break
		}
	}
	if err != nil {
		return errors.Join(err, f.sendLine("-ERR "+strings.Join(strings.Fields(err.Error()), " ")))
	}
	if err := f.sendLine("$" + strconv.FormatInt(trial.bytes, 10)); err != nil {
		return err
	}
	_, err = transfer.Write(f, image, o)
	return err
}

func (f *follower) learn(d dialect) {
	if h := f.history; h != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		f.knows = max(f.knows, d)
	}
}

// A meter counts bytes, and meanwhile keeps a follower from timing out.
type meter struct {
	follower *follower
	bytes    int64
	pinged   time.Time
}

func (m *meter) Write(b []byte) (int, error) {
	m.bytes += int64(len(b))
	if time.Since(m.pinged) < time.Second {
		return len(b), m.follower.ctx.Err()
	}
	m.pinged = time.Now()
	_, err := io.WriteString(m.follower, "\n")
	return len(b), err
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
