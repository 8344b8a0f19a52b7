package server

import (
	"bytes"
	"errors"
	"net"
	"sync"

	"github.com/ember/ember/internal/memconn"
	"github.com/ember/ember/internal/socket"
)

// How much a client may send while one of its commands waits.
const (
	maxStash      = 1 << 30
	maxGuestStash = 1 << 20
)

// An inbox is the reading side of a connection.
//
// A client's goroutine normally reads the connection itself. While it is blocked in a command, a second goroutine reads
// for it, since that is the only way to learn that the peer has gone, and keeps what arrives. That goroutine ends after
// the first read that finds the client running again, so no read is ever interrupted.
type inbox struct {
	conn     net.Conn
	socket   *socket.Socket // nil if conn is not a bare one
	indirect bool           // the client must look at the rest before it reads conn; only its goroutine uses this

	mu       sync.Mutex
	changed  sync.Cond
	wanted   bool // the client is blocked
	watching bool
	limit    int
	stash    bytes.Buffer
	err      error
}

// Read is for the client's goroutine.
func (in *inbox) Read(b []byte) (int, error) {
	if in.indirect {
		if n, err := in.readStash(b); n > 0 || err != nil {
			return n, err
		}
		in.indirect = false
	}
	if in.socket != nil {
		return in.socket.Read(b)
	}
	return in.conn.Read(b)
}

// ready reports whether Read is sure not to wait.
func (in *inbox) ready() bool {
	if in.indirect {
		return false
	}
	if conn, ok := in.conn.(*memconn.Conn); ok {
		return conn.Readable()
	}
	return in.socket != nil && in.socket.Readable()
}

func (in *inbox) readStash(b []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for in.watching && in.stash.Len() == 0 {
		in.changed.Wait()
	}
	if in.stash.Len() == 0 {
		in.stash = bytes.Buffer{}
		return 0, in.err
	}
	return in.stash.Read(b)
}

// watch arranges for gone to be called if the connection ends before unwatch.
func (in *inbox) watch(goroutines *sync.WaitGroup, limit int, gone func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.indirect, in.wanted, in.limit = true, true, limit
	switch {
	case in.err != nil:
		gone()
	case !in.watching:
		in.watching, in.changed.L = true, &in.mu
		goroutines.Go(func() {
			buf := make([]byte, 4<<10)
			for {
				n, err := in.conn.Read(buf)
				if !in.keep(buf[:n], err, gone) {
					return
				}
			}
		})
	}
}

// keep stashes the result of a read, and reports whether to read again.
func (in *inbox) keep(b []byte, err error, gone func()) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	defer in.changed.Signal()
	if in.stash.Write(b); in.stash.Len() > in.limit {
		err = errors.New("too much input while blocked")
	}
	if in.err = err; err != nil && in.wanted {
		gone()
	}
	in.watching = in.wanted && err == nil
	return in.watching
}

func (in *inbox) unwatch() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.wanted = false
}
