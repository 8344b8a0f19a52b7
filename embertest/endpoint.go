package embertest

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/ember/ember/server"
)

// Addr returns the fake's TCP address on loopback. The first call opens the port.
func (f *Fake) Addr() string {
	addr, err := f.endpoint.addr()
	if err != nil {
		f.tb.Helper()
		f.tb.Fatalf("embertest: %v", err)
	}
	return addr
}

// Dial opens a connection in memory, whatever the network and address. It has the signature
// of a client's dialer option, is faster than TCP, and works in a testing/synctest bubble.
func (f *Fake) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	e := &f.endpoint
	e.mu.Lock()
	s := e.server
	e.mu.Unlock()
	if s == nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
	}
	return s.Dial(ctx, network, addr)
}

// Stop begins an outage: every connection is closed, and new ones fail until [Fake.Restart].
// The port stays reserved, so that no other test can take it: a TCP client sees its
// connections reset rather than refused. The typed API goes on working.
func (f *Fake) Stop() {
	f.endpoint.mu.Lock()
	defer f.endpoint.mu.Unlock()
	f.endpoint.stop()
}

// Restart stops the server, if it runs, and starts a new one on the same address. The data
// stays, as on a Redis that persists it; loaded scripts, subscriptions and statistics are gone.
func (f *Fake) Restart() { f.endpoint.restart() }

// An endpoint is the address of a fake, which outlives the servers behind it.
type endpoint struct {
	newServer func() *server.Server

	mu      sync.Mutex
	server  *server.Server // nil during an outage
	port    net.Listener   // nil until it is asked for
	handoff *handoff       // from the port to the server
	closed  bool
	running sync.WaitGroup
}

func (e *endpoint) addr() (string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return "", net.ErrClosed
	}
	if e.port == nil {
		port, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		e.port = port
		e.serve()
		e.running.Go(e.accept)
	}
	return e.port.Addr().String(), nil
}

// serve joins the port to the server, if there are both.
func (e *endpoint) serve() {
	if e.port == nil || e.server == nil {
		return
	}
	s, h := e.server, newHandoff(e.port.Addr())
	e.handoff = h
	e.running.Go(func() {
		defer h.Close()
		_ = s.Serve(h) // a handoff fails only by being closed
	})
}

func (e *endpoint) accept() {
	for {
		conn, err := e.port.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as a lack of file descriptors, which passes
			time.Sleep(10 * time.Millisecond)
			continue
		}
		e.mu.Lock()
		h := e.handoff
		e.mu.Unlock()
		if h == nil || !h.offer(conn) {
			_ = conn.(*net.TCPConn).SetLinger(0) // if it fails, the client sees an end rather than a reset
			conn.Close()
		}
	}
}

func (e *endpoint) stop() {
	if e.server != nil {
		e.server.Close()
	}
	e.server, e.handoff = nil, nil
}

func (e *endpoint) restart() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stop(); !e.closed {
		e.server = e.newServer()
		e.serve()
	}
}

func (e *endpoint) close() {
	e.mu.Lock()
	e.closed = true
	e.stop()
	if e.port != nil {
		e.port.Close()
	}
	e.mu.Unlock()
	e.running.Wait()
}

// A handoff is the listener that one server is given. Closing it leaves the port open.
type handoff struct {
	addr   net.Addr
	conns  chan net.Conn
	closed context.Context
	cancel context.CancelFunc
}

func newHandoff(addr net.Addr) *handoff {
	h := &handoff{addr: addr, conns: make(chan net.Conn)}
	h.closed, h.cancel = context.WithCancel(context.Background())
	return h
}

func (h *handoff) offer(conn net.Conn) (taken bool) {
	select {
	case h.conns <- conn:
		return true
	case <-h.closed.Done():
		return false
	}
}

func (h *handoff) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.closed.Done():
		return nil, net.ErrClosed
	}
}

func (h *handoff) Addr() net.Addr { return h.addr }

func (h *handoff) Close() error {
	h.cancel()
	return nil
}
