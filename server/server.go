package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/memconn"
	"github.com/ember/ember/internal/seam"
	"github.com/ember/ember/internal/serveropt"
	"github.com/ember/ember/internal/socket"
)

// A Server serves one store. Its methods may be called from any goroutine.
type Server struct {
	store   *ember.Store
	engine  *engine.Engine
	table   *table
	node    *node // nil outside cluster mode
	log     *slog.Logger
	hook    func(serveropt.Command) serveropt.Verdict
	onPanic func(bug any, stack []byte)
	// dialOut is nil unless clients may make the server dial.
	dialOut func(ctx context.Context, network, addr string) (net.Conn, error)

	started   time.Time // on the system's clock, which times commands
	startedAt time.Time // on the store's

	// Every command reads these, and few change them.
	config   atomic.Pointer[config]
	pause    atomic.Pointer[pause]
	monitors atomic.Pointer[[]*client]

	lull        socket.Lull
	done        chan struct{} // closed when the server stops
	goroutines  sync.WaitGroup
	scripts     scripting
	watches     watches
	replication replication
	tracking    tracking
	users       users

	// mu guards the rest. It may be taken inside a transaction, so never call the store while holding it.
	mu        sync.Mutex
	closed    bool
	listeners []*listener
	clients   map[int64]*client
	lastID    int64
	runID     string
	stats     stats
	slowlog   slowlog
	denials   denialLog
	idleTimer *time.Timer
	saving    bool // a BGSAVE is running
}

// New returns a server for store. It listens nowhere until [Server.Serve] is called.
func New(store *ember.Store, opts ...Option) *Server {
	var o serveropt.Options
	for _, opt := range opts {
		opt(&o)
	}
	s := &Server{
		store:   store,
		engine:  seam.ScopeOf(store).Session().Engine,
		table:   sharedTable(),
		log:     cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		hook:    o.Hook,
		onPanic: o.OnPanic,
		dialOut: o.Dial,
		started: time.Now(),
		done:    make(chan struct{}),
		clients: make(map[int64]*client),
		scripts: scripting{maxWrites: maxScriptWrites},
	}
	_ = s.engine.TrackIdleTimes() // it fails only on a closed store, as every command will
	s.startedAt = s.engine.Clock().Now()
	s.config.Store(newConfig(o))
	s.users.init(s.table.catalog, o)
	if o.Cluster {
		s.node = newNode()
	}
	return s
}

// Serve accepts connections on l, and closes l when it returns. It returns nil once the server has been closed, by
// [Server.Close] or by a client's SHUTDOWN, and otherwise the error that ended the listener. It may be called for
// several listeners at once.
func (s *Server) Serve(l net.Listener) error {
	entry := &listener{addr: l.Addr(), close: sync.OnceValue(l.Close)}
	defer func() { _ = entry.close() }() // stop reports the error
	if !s.addListener(entry) {
		return nil
	}
	defer s.removeListener(entry)

	var delay time.Duration
	for {
		conn, err := l.Accept()
		if err == nil {
			delay = 0
			s.admit(conn)
			continue
		}
		if s.stopped() {
			return nil
		}
		// Running out of file descriptors, for one, passes.
		var passing interface{ Temporary() bool }
		if !errors.As(err, &passing) || !passing.Temporary() {
			return err
		}
		delay = min(2*delay+5*time.Millisecond, time.Second)
		s.log.Warn("cannot accept a connection", "error", err, "retry", delay)
		select {
		case <-time.After(delay):
		case <-s.done:
		}
	}
}

// A listener is what the server keeps of a net.Listener.
type listener struct {
	addr  net.Addr
	close func() error
}

func (s *Server) addListener(l *listener) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.listeners = append(s.listeners, l)
	}
	return !s.closed
}

func (s *Server) removeListener(l *listener) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = slices.DeleteFunc(s.listeners, func(other *listener) bool { return other == l })
}

// port returns that of the first TCP listener, or 0. The caller holds s.mu.
func (s *Server) port() int {
	for _, l := range s.listeners {
		if addr, ok := l.addr.(*net.TCPAddr); ok {
			return addr.Port
		}
	}
	return 0
}

func (s *Server) stopped() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// Dial returns a connection in memory. It ignores the network and the address, which are there so that it can be a
// client's dialer. Writes to the connection never block, its deadlines work, and it is at home in a synctest bubble.
func (s *Server) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	const local memconn.Addr = "memory:0"
	id := s.newID()
	theirs, ours := memconn.Pipe(memconn.Addr("memory:"+strconv.FormatInt(id, 10)), local)
	if !s.start(ours, id) {
		return nil, &net.OpError{Op: "dial", Net: local.Network(), Addr: local, Err: net.ErrClosed}
	}
	return theirs, nil
}

func (s *Server) newID() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	return s.lastID
}

func (s *Server) admit(conn net.Conn) {
	if !s.start(conn, s.newID()) {
		_ = conn.Close()
	}
}

const (
	errTooManyClients refusal = "ERR max number of clients reached"
	errRemote         refusal = "DENIED This server has no password, so it accepts connections only from its own machine. " +
		"Set a password to connect from elsewhere."
)

// start serves or refuses conn on a goroutine of its own. It reports false if the server is closed.
func (s *Server) start(conn net.Conn, id int64) bool {
	config := s.config.Load()
	exposed := s.users.lackPassword() && !isLocal(conn.RemoteAddr())

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return false
	case exposed:
		s.refuse(conn, errRemote)
	case int64(len(s.clients)) >= config.maxClients:
		s.refuse(conn, errTooManyClients)
	default:
		c := newClient(s, conn, id)
		s.clients[id] = c
		s.stats.connections++
		s.goroutines.Go(c.serve)
	}
	return true
}

func (s *Server) refuse(conn net.Conn, why refusal) {
	s.stats.refused++
	s.goroutines.Go(func() {
		s.log.Warn("connection refused", "peer", addressText(conn.RemoteAddr()), "reason", string(why))
		// The peer may be gone, or may stall a TLS handshake; either way it is only closed.
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		_, _ = conn.Write([]byte("-" + why + "\r\n"))
		_ = conn.Close()
	})
}

// panicked reports a bug that has been recovered from.
func (s *Server) panicked(bug any, stack []byte) {
	s.log.Error("panic while serving a connection", "panic", bug, "stack", string(stack))
	if s.onPanic != nil {
		s.onPanic(bug, stack)
	}
}

// isLocal reports whether a peer is known to be on this machine.
func isLocal(peer net.Addr) bool {
	if peer == nil {
		return false
	}
	switch peer.Network() {
	case "memory", "pipe", "unix", "unixpacket":
		return true
	}
	addr, err := netip.ParseAddrPort(peer.String())
	return err == nil && addr.Addr().Unmap().IsLoopback()
}

func addressText(addr net.Addr) string {
	if addr == nil {
		return ""
	}
	return addr.String()
}

// Close closes the listeners and the connections, and waits for running commands to end. It leaves the store open.
// Closing again does no harm.
func (s *Server) Close() error {
	err := s.stop()
	s.goroutines.Wait()
	s.lull.Stop()
	return err
}

// stop is Close without the wait.
func (s *Server) stop() (err error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return nil
	}
	s.closed = true
	close(s.done)
	s.armIdleTimer(0)
	listeners, clients := slices.Clone(s.listeners), slices.Collect(maps.Values(s.clients))
	s.mu.Unlock()

	if l := s.Link(); l != nil {
		l.cancel(errServerClosed)
	}
	for _, l := range listeners {
		if closing := l.close(); !errors.Is(closing, net.ErrClosed) {
			err = errors.Join(err, closing)
		}
	}
	for _, c := range clients {
		c.kill()
	}
	s.unpause(nil)
	return err
}
