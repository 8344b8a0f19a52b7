package server

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/pubsub"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/socket"
)

// Replies are sent in the middle of a pipeline once they, or the requests that they answer, come to this many bytes.
const (
	flushAt    = 256 << 10
	flushAfter = 1 << 20
)

// A client is a connection. One goroutine reads its requests, runs them and writes the replies; only the fields up to
// shown are for others.
type client struct {
	server     *Server
	conn       net.Conn
	id         int64
	created    time.Duration // since the server started
	ctx        context.Context
	cancel     func()
	killed     atomic.Bool
	woken      atomic.Bool          // the store has ended its block, though it may not have run since
	sent       atomic.Int64         // bytes not yet added to the statistics
	actsAs     atomic.Pointer[user] // state.user, with no delay
	lostTarget atomic.Bool          // the client that it redirects invalidations to has gone
	out        outbox
	tooSlow    bool        // it was dropped for not reading; guarded by out.mu
	shown      clientState // state as of the last settle; guarded by server.mu

	state      clientState
	in         inbox
	parser     resp.Parser
	session    engine.Session
	call       call
	batch      *batch // nil until it sends a pipeline
	multi      multi
	watched    watchList
	tracker    *tracker // nil unless tracking is on
	subscriber pubsub.Subscriber
	block      block
	targets    map[string]*migrationTarget // connections that MIGRATE has opened, by address
	tallies    []tally
	answered   int64 // state.received at the last flush
	skipping   int   // how many replies CLIENT REPLY SKIP still silences
	closing    bool  // send the replies so far, then close

	introduction introduction
	follower     *follower // nil until it has asked for the stream
}

// A clientState is what CLIENT LIST and INFO show of a client.
type clientState struct {
	name, libName, libVersion string

	user          *user // nil until it has authenticated
	db            int
	resp3         bool
	subscriptions [pubsub.Kinds]int
	inMulti       bool
	queued        int
	queuedBytes   int64
	watching      int
	tracking      trackingOptions
	opted         bool // CLIENT CACHING applies to the next command
	monitoring    bool
	isFollower    bool
	isPrimary     bool
	readsReplicas bool
	muted         bool
	noEvict       bool
	noTouch       bool
	blocked       bool
	block         block // the one that it waits in; zero if it is only paused

	lastCommand            *command
	lastActive             time.Duration // since the server started
	unparsed, parserSize   int
	replySize              int
	received, sent, served int64
}

func (s *clientState) subscribed() bool { return s.subscriptions != [pubsub.Kinds]int{} }

// A clientClass selects an output limit.
type clientClass uint8

const (
	classNormal clientClass = iota
	classReplica
	classPubSub
	classGuest
	classes
)

func (s *clientState) class() clientClass {
	switch {
	case s.user == nil:
		return classGuest
	case s.subscribed():
		return classPubSub
	}
	return classNormal
}

func newClient(s *Server, conn net.Conn, id int64) *client {
	c := &client{server: s, conn: conn, id: id, created: s.uptime()}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.state.lastActive = c.created
	c.logOut()
	c.shown = c.state
	c.in.conn, c.in.socket = conn, socket.Of(conn, &s.lull)
	c.out.init(c)
	return c
}

func (s *Server) uptime() time.Duration { return time.Since(s.started) }

// bind readies the client to run commands.
func (c *client) bind() {
	c.session.Engine, c.session.OnBlock = c.server.engine, c.aboutToBlock
	c.session.Origin = rand.Uint64() | 1 // not the id, which a client of another server on the store may have too
	c.session.OnWake = func() { c.woken.Store(true) }
	c.session.Defer(true)
	c.call = call{server: c.server, client: c, session: &c.session}
	c.call.selectDB(0)
	c.describe()
}

// serve runs the client until its connection ends.
func (c *client) serve() {
	defer c.close()
	growStack(0)
	c.bind()
	for c.open() {
		requests, err := c.parse()
		if requests != nil {
			c.handleAll(requests)
			continue
		}
		if err == nil {
			err = c.read()
		}
		if err != nil {
			if problem, ok := errors.AsType[resp.ProtocolError](err); ok {
				c.call.fail(refusal(problem.Error()))
			}
			break
		}
	}
	c.leave()
	c.flush()
}

// growStack grows a new goroutine's stack to what commands need, in one step and while there is little on it to move.
//
//go:noinline
func growStack(i int) byte {
	var frame [5 << 10]byte
	frame[i] = 1
	return frame[i/2]
}

func (c *client) open() bool { return !c.closing && !c.killed.Load() }

// parse returns the next few requests that have arrived.
func (c *client) parse() ([][]string, error) {
	config := c.server.config.Load()
	c.parser.Guest, c.parser.MaxBulk = c.state.user == nil, config.maxBulk
	c.call.reply.Limit = config.replyLimit()
	if c.parser.Guest {
		return c.parser.Next(1) // it may be AUTH, which lifts the limits
	}
	return c.parser.Next(readAhead)
}

// read gets more requests. First it sends the replies so far, unless the pipeline was only cut short by the buffer.
func (c *client) read() error {
	if !c.parser.Full() || c.state.received-c.answered >= flushAfter || !c.in.ready() {
		if c.flush(); c.closing {
			return nil
		}
	}
	n, err := c.parser.Fill(&c.in)
	c.state.received += int64(n)
	c.resume()
	return err
}

// resume is called before commands run, whenever the client has waited.
func (c *client) resume() {
	c.out.hold()
	c.state.lastActive = c.server.uptime()
}

// flush sends the replies so far, once their writes are durable.
func (c *client) flush() {
	c.session.Release()
	r := &c.call.reply
	if err := c.session.Flush(); err != nil {
		// The replies claim writes that may be lost, and there is no telling which.
		r.Buf = r.Buf[:0]
		c.call.fail(err)
		c.closing = true
	}
	c.settle()
	c.out.send(r.Buf)
	c.answered = c.state.received
	r.sent += int64(len(r.Buf))
	r.Buf = reused(r.Buf)
}

// describe tells the outbox of a change of protocol or class.
func (c *client) describe() { c.out.describe(c.state.resp3, c.state.class()) }

// kill closes the connection at once. Any goroutine may call it.
func (c *client) kill() {
	first := !c.killed.Swap(true)
	c.cancel()
	if first {
		_ = c.conn.Close() // nothing is left to do about an error
	}
}

// leave gives up all that the client holds in the server and the store.
func (c *client) leave() {
	c.discard()
	c.stopMonitoring()
	c.stopTracking()
	c.server.engine.Hub().Remove(&c.subscriber)
	c.countSubscriptions()
}

func (c *client) close() {
	s := c.server
	if bug := recover(); bug != nil {
		// The server lives in someone else's process, so a bug costs one connection.
		s.panicked(bug, debug.Stack())
		c.leave()
	}
	c.out.finish()
	c.settle()

	s.mu.Lock()
	delete(s.clients, c.id)
	if c.tooSlow {
		s.stats.slowReaders++
	}
	s.mu.Unlock()
	if c.tooSlow {
		s.log.Warn("dropped a client that did not read its output", "peer", addressText(c.conn.RemoteAddr()))
	}
	c.kill()
}
