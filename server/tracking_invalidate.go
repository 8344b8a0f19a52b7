package server

// No cached value goes stale
//
// Commands run in parallel, so a write may land at any point of a tracked read. Three rules make each order safe.
//
// A read is noted before it is made. A write that the read did not see therefore finds the note. One that it did see
// may find it too, which costs a needless invalidation.
//
// An invalidation follows the replies that were being made when it arose: the outbox holds it back, also when it is
// bound for another connection. If it came first, the client would cache the reply, and the note would be spent.
//
// A transaction holds its keys, so there the order is known. Its events are announced only at its end, so a read that
// follows a write is noted then, at its place among them: after SET k, GET k, the key is tracked.

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/resp"
)

// tracking is the server's side of client-side caching. It observes the store only while some client uses it.
type tracking struct {
	mu            sync.RWMutex        // shared by commits
	trackers      map[uint64]*tracker // by the origin of their client's session
	readers       *readerTable
	prefixes      prefixTable
	stopObserving func()
}

// A tracker is a client from CLIENT TRACKING ON to OFF. The table may keep it for longer, so it is small.
type tracker struct {
	id    int64
	route atomic.Pointer[route] // nil once it has stopped

	// The rest belongs to the client's goroutine, which is also the one that observes the client's commits.
	prefixes []string
	late     []lateRead
	reading  bool // a read-only command is running outside a transaction
}

// A route is the way of invalidations to a client.
type route struct {
	client *client
	target *client // with REDIRECT
	noLoop bool
}

// A lateRead is a read in a transaction that had already caused some events.
type lateRead struct {
	key    string
	events int
}

func (r *tracker) stopped() bool { return r.route.Load() == nil }

func (r *tracker) ignoresOwn() bool {
	way := r.route.Load()
	return way != nil && way.noLoop
}

func (c *client) startTracking(o trackingOptions, target *client, prefixes []string) {
	s, t := c.server, &c.server.tracking
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trackers == nil {
		t.trackers, t.readers = make(map[uint64]*tracker), &readerTable{seed: maphash.MakeSeed()}
		t.stopObserving = s.engine.Observe(s.observeForTracking)
	}
	if c.tracker == nil {
		c.tracker = &tracker{id: c.id}
		t.trackers[c.session.Origin] = c.tracker
	}
	r := c.tracker
	r.route.Store(&route{c, target, o.noLoop})
	for _, prefix := range prefixes {
		if !slices.Contains(r.prefixes, prefix) {
			r.prefixes = append(r.prefixes, prefix)
			t.prefixes.add(prefix, r)
		}
	}
	c.state.tracking = o
	c.lostTarget.Store(false)
}

func (c *client) stopTracking() {
	r, t := c.tracker, &c.server.tracking
	if r == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, prefix := range r.prefixes {
		t.prefixes.remove(prefix, r)
	}
	r.route.Store(nil)
	r.prefixes, r.late = nil, nil
	if delete(t.trackers, c.session.Origin); len(t.trackers) == 0 {
		t.stopObserving()
		t.trackers, t.readers = nil, nil
	}
	c.tracker, c.state.tracking, c.state.opted = nil, trackingOptions{}, false
	c.lostTarget.Store(false)
}

// runTracked runs the handler of a command for a client that has tracking on.
func (c *call) runTracked(cmd *command, args []string) error {
	s, r := &c.client.state, c.client.tracker
	if !c.inTransaction() {
		r.late = nil // those of a transaction that was undone
	}
	o := s.tracking
	if cmd.acl&aclRead == 0 || o.optIn && !s.opted || o.optOut && s.opted {
		return cmd.run(c)
	}
	c.client.delayInvalidations()
	refs := cmd.keyRefs(args)
	if c.inTransaction() {
		err := cmd.run(c)
		c.noteReads(args, refs, c.scope().Events())
		return err
	}
	c.noteReads(args, refs, 0)
	r.reading = true
	err := cmd.run(c)
	r.reading = false
	if s.blocked {
		// Invalidations have flowed during the wait, and one may concern this reply.
		c.client.out.hold()
		c.client.delayInvalidations()
		for _, ref := range refs {
			r.invalidate([]string{args[ref.index]})
		}
	}
	return err
}

// delayInvalidations keeps redirected invalidations behind the next reply, as the outbox keeps the client's own.
func (c *client) delayInvalidations() {
	if c.state.tracking.redirect != 0 {
		c.out.oweReply()
	}
}

// noteReads tracks the keys of a request that runs after its transaction has caused a number of events.
func (c *call) noteReads(args []string, refs []keyRef, events int) {
	r := c.client.tracker
	for len(r.late) > 0 && r.late[len(r.late)-1].events > events {
		r.late = r.late[:len(r.late)-1] // read by a script that was undone
	}
	switch {
	case c.client.state.tracking.broadcast:
	case events > 0:
		for _, ref := range refs {
			r.late = append(r.late, lateRead{strings.Clone(args[ref.index]), events})
			if c.script != nil {
				c.script.written += stepOverhead + int64(len(args[ref.index]))
			}
		}
	default:
		readers := c.server.tracking.readers // it stays while this client tracks
		for _, ref := range refs {
			readers.add(args[ref.index], r)
		}
		readers.trim(c.server.config.Load().trackedKeys)
	}
}

// changesKey counts New, since nothing else tells that XGROUP CREATE has made its stream.
func changesKey(op event.Op) bool {
	return op == event.New || !op.Incidental() && !op.Bookkeeping() && !replacesDB(op)
}

func replacesDB(op event.Op) bool { return op == event.FlushDB || op == event.SwapDB }

// commanded reports whether an event is what its commit's author asked for, and so is one that NOLOOP hides.
func commanded(op event.Op) bool {
	return op != event.Expired && op != event.HExpired && op != event.Evicted
}

// observeForTracking is called inside each commit.
func (s *Server) observeForTracking(origin uint64, events []event.Event) {
	t := &s.tracking
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.trackers == nil {
		return
	}
	author := t.trackers[origin]
	var late []lateRead
	if author != nil {
		late, author.late = author.late, nil
	}
	for i, e := range events {
		for ; len(late) > 0 && late[0].events <= i; late = late[1:] {
			t.readers.add(late[0].key, author)
		}
		switch {
		case changesKey(e.Op) && t.readers.keys.Load() > 0:
			t.changed(e, author)
		case replacesDB(e.Op) && (i+1 == len(events) || events[i+1].Op != e.Op):
			t.readers.clear()
			for _, r := range t.trackers {
				r.invalidate(nil)
			}
		}
	}
	for _, read := range late {
		t.readers.add(read.key, author)
	}
	if author != nil {
		t.readers.trim(s.config.Load().trackedKeys)
	}
	if len(t.prefixes.followers) > 0 {
		t.prefixes.broadcast(author, events)
	}
}

// changed tells a key's readers of an event.
func (t *tracking) changed(e event.Event, author *tracker) {
	for _, r := range t.readers.take(e.Key) {
		switch {
		case r == author && r.reading:
			t.readers.add(e.Key, r) // PFCOUNT writes, and its reply has the result
		case r != author || !r.ignoresOwn() || !commanded(e.Op):
			r.invalidate([]string{e.Key})
		}
	}
}

// invalidate tells the client to forget keys, or with nil everything. Any goroutine may call it.
func (r *tracker) invalidate(keys []string) {
	switch way := r.route.Load(); {
	case way == nil:
	case way.target == nil:
		way.client.pushInvalidation(keys, false)
	case way.target.killed.Load():
		way.client.lostTarget.Store(true)
		way.client.out.push(func(w *resp.Writer) {
			if w.RESP3 {
				w.Push(2)
				w.Bulk("tracking-redir-broken")
				w.Int(way.target.id)
			}
		})
	default:
		if keys != nil {
			keys = cloneWords(keys)
		}
		way.client.out.afterReply(func() { way.target.pushInvalidation(keys, true) })
	}
}

// pushInvalidation sends the message. RESP2 has a form for it only on another connection that has subscribed.
func (c *client) pushInvalidation(keys []string, redirected bool) {
	c.out.push(func(w *resp.Writer) {
		switch {
		case w.RESP3:
			w.Push(2)
			w.Bulk("invalidate")
		case redirected && c.out.class == classPubSub:
			w.Push(3)
			w.Bulk("message")
			w.Bulk("__redis__:invalidate")
		default:
			return
		}
		if keys == nil {
			w.Null()
		} else {
			w.Strings(keys)
		}
	})
}

// trackingCounts are the figures of INFO.
type trackingCounts struct {
	keys, items int64
	prefixes    int
}

func (t *tracking) counts() trackingCounts {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.readers == nil {
		return trackingCounts{}
	}
	return trackingCounts{t.readers.keys.Load(), t.readers.pairs.Load(), len(t.prefixes.followers)}
}

// trim applies a new limit on the number of tracked keys.
func (t *tracking) trim(limit int64) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.readers != nil {
		t.readers.trim(limit)
	}
}
