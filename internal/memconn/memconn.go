// Package memconn is a network connection in memory.
//
// It differs from [net.Pipe] in that a write never blocks, so a client can send a pipeline of any size before it reads.
// Deadlines work, and every wait is one that a testing/synctest bubble sees as durably blocked.
package memconn

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// keptBuffer is the size of the largest buffer that is kept once it has been read.
const keptBuffer = 1 << 20

// An Addr names one end of a connection.
type Addr string

// Network returns "memory".
func (Addr) Network() string { return "memory" }

// String returns the name.
func (a Addr) String() string { return string(a) }

// A stream carries one direction of a connection.
type stream struct {
	mu      sync.Mutex
	changed sync.Cond
	data    bytes.Buffer

	readerClosed, writerClosed  bool
	readDeadline, writeDeadline time.Time
	timer                       *time.Timer // wakes readers at readDeadline; armed only while one waits
	waiting                     int
}

// A Conn is one end of a connection. It implements [net.Conn].
type Conn struct {
	in, out       *stream
	local, remote Addr
}

// Pipe returns the two ends of a connection, which have the addresses a and b.
func Pipe(a, b Addr) (*Conn, *Conn) {
	p := new(struct {
		ab, ba stream
		a, b   Conn
	})
	p.ab.changed.L, p.ba.changed.L = &p.ab.mu, &p.ba.mu
	p.a = Conn{in: &p.ba, out: &p.ab, local: a, remote: b}
	p.b = Conn{in: &p.ab, out: &p.ba, local: b, remote: a}
	return &p.a, &p.b
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Until(deadline) <= 0 }

// Read waits for data. What the other end wrote before it closed is read before io.EOF.
func (c *Conn) Read(b []byte) (int, error) {
	s := c.in
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case s.readerClosed:
			return 0, c.fail("read", net.ErrClosed)
		case passed(s.readDeadline):
			return 0, c.fail("read", os.ErrDeadlineExceeded)
		case s.data.Len() > 0 || len(b) == 0:
			n, err := s.data.Read(b)
			if s.data.Len() == 0 && s.data.Cap() > keptBuffer {
				s.data = bytes.Buffer{}
			}
			return n, err
		case s.writerClosed:
			return 0, io.EOF
		}
		s.wait()
	}
}

// wait returns when the stream may have changed or the read deadline may have passed.
func (s *stream) wait() {
	switch {
	case s.readDeadline.IsZero():
	case s.timer == nil:
		s.timer = time.AfterFunc(time.Until(s.readDeadline), func() { s.update(func() {}) })
	default:
		s.timer.Reset(time.Until(s.readDeadline))
	}
	s.waiting++
	s.changed.Wait()
	if s.waiting--; s.waiting == 0 && s.timer != nil {
		s.timer.Stop()
	}
}

// update makes a change and wakes the readers.
func (s *stream) update(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	s.changed.Broadcast()
}

// Write queues all of b at once.
func (c *Conn) Write(b []byte) (n int, err error) {
	s := c.out
	s.update(func() {
		switch {
		case s.writerClosed:
			err = c.fail("write", net.ErrClosed)
		case passed(s.writeDeadline):
			err = c.fail("write", os.ErrDeadlineExceeded)
		case s.readerClosed:
			err = c.fail("write", io.ErrClosedPipe)
		default:
			n, err = s.data.Write(b)
		}
	})
	return n, err
}

// Readable reports whether data is waiting to be read.
func (c *Conn) Readable() bool {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	return c.in.data.Len() > 0
}

// Unread returns the number of bytes that this end has written and the other has yet to read.
func (c *Conn) Unread() int {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	return c.out.data.Len()
}

// Abort closes the connection and discards what the other end has yet to read.
func (c *Conn) Abort() {
	c.out.update(func() { c.out.data, c.out.writerClosed = bytes.Buffer{}, true })
	_ = c.Close() // it never fails
}

// Close ends reads and writes at this end, including those under way.
func (c *Conn) Close() error {
	c.in.update(func() { c.in.data, c.in.readerClosed = bytes.Buffer{}, true })
	c.out.update(func() { c.out.writerClosed = true })
	return nil
}

// LocalAddr returns the address of this end.
func (c *Conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr returns the address of the other end.
func (c *Conn) RemoteAddr() net.Addr { return c.remote }

// SetDeadline sets both deadlines.
func (c *Conn) SetDeadline(t time.Time) error {
	_ = c.SetWriteDeadline(t) // it never fails
	return c.SetReadDeadline(t)
}

// SetReadDeadline makes reads fail from t on, including those under way. The zero time means never.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.in.update(func() { c.in.readDeadline = t })
	return nil
}

// SetWriteDeadline makes writes fail from t on. The zero time means never.
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	c.out.writeDeadline = t
	return nil
}

func (c *Conn) fail(op string, err error) error {
	return &net.OpError{Op: op, Net: c.local.Network(), Source: c.local, Addr: c.remote, Err: err}
}
