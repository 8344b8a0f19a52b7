package server

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ember/ember/internal/memconn"
	"github.com/ember/ember/internal/resp"
	"github.com/ember/ember/internal/socket"
)

// An outputLimit says when a client that does not read is dropped. A size of zero is no limit.
type outputLimit struct {
	hard, soft  int64 // bytes
	softSeconds int64 // how long the output may stay above soft
}

// exceeded reports whether so many bytes may not wait. It keeps in overSoft since when they have been above soft.
func (l outputLimit) exceeded(waiting int64, overSoft *time.Time) bool {
	switch {
	case l.soft == 0 || waiting < l.soft:
		*overSoft = time.Time{}
	case overSoft.IsZero():
		*overSoft = time.Now()
	case int64(time.Since(*overSoft).Seconds()) > l.softSeconds:
		return true
	}
	return l.hard > 0 && waiting >= l.hard
}

const (
	// chunkSize is the size up to which queued output is gathered into one piece.
	chunkSize = 64 << 10
	// keptBuffer is the largest buffer that is used again.
	keptBuffer = 1 << 20
)

// An outbox is the writing side of a connection. None of its methods waits for the peer, so a client may send any
// amount before it reads, and a slow subscriber holds up no publisher.
//
// Output goes straight to the socket if the socket has room. Otherwise it is queued, and a goroutine that lives as long
// as the queue does the waiting. Pushes come from other goroutines; while the client runs commands they are held, and
// it takes them between replies, so they keep their order with those.
type outbox struct {
	client  *client
	memory  *memconn.Conn  // the connection, if it is in memory
	socket  *socket.Socket // the connection, if it is a bare one
	hasHeld atomic.Bool
	drainer sync.WaitGroup

	mu       sync.Mutex
	holding  bool
	pushes   resp.Writer
	owes     bool        // a reply that others must wait for has not been sent
	waiting  []func()    // those others
	class    clientClass // whose limit applies
	queue    net.Buffers
	queued   int64 // bytes in the queue or being written
	overSoft time.Time
	dropped  bool
}

func (o *outbox) init(c *client) {
	o.client, o.socket = c, c.in.socket
	o.memory, _ = c.conn.(*memconn.Conn)
}

// describe tells the outbox how to encode pushes and which limit to apply.
func (o *outbox) describe(resp3 bool, class clientClass) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pushes.RESP3, o.class = resp3, class
}

// push sends what write writes. Any goroutine may call it, even inside a commit.
func (o *outbox) push(write func(*resp.Writer)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.admit(int64(len(o.pushes.Buf))) {
		return
	}
	write(&o.pushes)
	if o.holding {
		o.hasHeld.Store(true)
		return
	}
	o.enqueue(o.pushes.Buf) // no system call here: the publisher may hold locks
	o.clearPushes()
}

func (o *outbox) clearPushes() {
	o.pushes.Buf = reused(o.pushes.Buf)
	o.hasHeld.Store(false)
}

// reused empties a buffer, and lets go of one that a large reply has grown.
func reused(buf []byte) []byte {
	if cap(buf) > keptBuffer {
		return nil
	}
	return buf[:0]
}

// hold keeps pushes back until the next send.
func (o *outbox) hold() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.holding = true
}

// busy reports whether the client is running commands, or has output to take.
func (o *outbox) busy() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.holding || o.queued > 0
}

// takeHeld moves the pushes that were held to the end of w.
func (o *outbox) takeHeld(w *resp.Writer) {
	if o.hasHeld.Load() {
		o.mu.Lock()
		defer o.mu.Unlock()
		w.Buf = append(w.Buf, o.pushes.Buf...)
		if w.Limit > 0 {
			w.Limit += int64(len(o.pushes.Buf)) // they have a limit of their own
		}
		o.clearPushes()
	}
}

// oweReply makes afterReply wait for the next send.
func (o *outbox) oweReply() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.owes = true
}

// afterReply calls fn, with no lock of the outbox held, once no reply is owed.
func (o *outbox) afterReply(fn func()) {
	o.mu.Lock()
	owes := o.owes
	if owes {
		o.waiting = append(o.waiting, fn)
	}
	o.mu.Unlock()
	if !owes {
		fn()
	}
}

// send sends replies, then the pushes that were held. It keeps b only if that is too large to be reused.
func (o *outbox) send(b []byte) {
	o.mu.Lock()
	o.sendLocked(b)
	waiting := o.waiting
	o.owes, o.waiting = false, nil
	o.mu.Unlock()
	for _, fn := range waiting {
		fn()
	}
}

func (o *outbox) sendLocked(b []byte) {
	o.holding = false
	if len(o.pushes.Buf) > 0 {
		b = append(b, o.pushes.Buf...)
		o.clearPushes()
	}
	if len(b) == 0 || !o.admit(0) {
		return
	}
	if o.queued == 0 && o.socket != nil {
		n := o.socket.Offer(b)
		o.client.sent.Add(int64(n))
		b = b[n:]
	}
	o.enqueue(b)
}

func (o *outbox) enqueue(b []byte) {
	if len(b) == 0 {
		return
	}
	o.client.sent.Add(int64(len(b)))
	if o.memory != nil {
		_, _ = o.memory.Write(b) // it fails only once the peer has closed, which the next read reports
		return
	}
	if last := len(o.queue) - 1; last >= 0 && len(o.queue[last])+len(b) <= chunkSize {
		o.queue[last] = append(o.queue[last], b...)
	} else if len(b) > keptBuffer {
		o.queue = append(o.queue, b)
	} else {
		o.queue = append(o.queue, bytes.Clone(b))
	}
	if o.queued == 0 {
		o.drainer.Go(o.drain)
	}
	o.queued += int64(len(b))
}

// drain writes the queue until it is empty.
func (o *outbox) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 {
		chunk := o.queue[0]
		o.queue[0], o.queue = nil, o.queue[1:]
		o.mu.Unlock()
		_, err := o.client.conn.Write(chunk)
		o.mu.Lock()
		o.queued -= int64(len(chunk))
		if err != nil {
			// Requests that have arrived still run; the read after them fails too.
			o.dropped, o.queue = true, nil
		}
	}
	o.queue, o.queued = nil, 0
}

// backlog returns how many bytes wait for the peer.
func (o *outbox) backlog() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlogLocked()
}

func (o *outbox) backlogLocked() int64 {
	if o.memory != nil {
		return int64(o.memory.Unread())
	}
	return o.queued
}

// admit reports whether more output may be added, and drops the client if it is past its limit. What is about to be
// added does not count, so that a client which keeps up gets a large reply.
func (o *outbox) admit(held int64) bool {
	if o.dropped {
		return false
	}
	waiting := o.backlogLocked() + held
	s := o.client.server
	if o.dropped = s.config.Load().outputLimits[o.class].exceeded(waiting, &o.overSoft); !o.dropped {
		return true
	}
	o.queue, o.client.tooSlow = nil, true
	if o.memory != nil {
		o.memory.Abort()
	}
	o.drainer.Go(o.client.kill) // closing may block
	return false
}

// finish refuses further output, and waits until the peer has taken what is queued or the connection is closed.
func (o *outbox) finish() {
	o.mu.Lock()
	o.dropped = true
	o.mu.Unlock()
	o.drainer.Wait()
}
