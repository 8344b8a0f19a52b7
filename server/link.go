package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/ember/ember"
	"github.com/ember/ember/internal/engine"
)

// A Primary is a Redis, Valkey or Ember server to follow.
type Primary struct {
	// Addr is its "host:port".
	Addr string
	// User and Password are sent if Password is set. The user needs PING, REPLCONF and PSYNC, and for [Link.Wait] and
	// [Link.Lag] also INFO.
	User, Password string
	// TLS, if set, encrypts the link. Its ServerName defaults to the host in Addr.
	TLS *tls.Config
	// Dial, if set, makes the connections, and Addr need only be what it understands. [Server.Dial] fits.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// A LinkState is what a [Link] is doing.
type LinkState uint8

// The states of a link. In all of them the store can be read, and holds a state that the primary had, or what it held
// before the first sync.
const (
	// LinkConnecting means that there is no connection. The link keeps trying.
	LinkConnecting LinkState = iota
	// LinkSyncing means that a snapshot is on its way.
	LinkSyncing
	// LinkUp means that the primary's writes are applied as they arrive.
	LinkUp
	// LinkStopped means that the link has ended for good.
	LinkStopped
)

// String returns the state as a word, such as "up".
func (s LinkState) String() string {
	if s > LinkStopped {
		return fmt.Sprintf("LinkState(%d)", uint8(s))
	}
	return [...]string{"connecting", "syncing", "up", "stopped"}[s]
}

// A LinkStatus describes a [Link] at one moment.
type LinkStatus struct {
	State LinkState
	// Since is when the link last came up or went down, or else when it was made.
	Since time.Time
	// Err is why the link has stopped, or why its last attempt failed. It is nil while the link is up.
	Err error
	// Offset is how much of the primary's stream has been applied, in bytes. It is -1 before the first sync.
	Offset int64
	// LastHeard is when the stream last brought anything. By default an idle primary sends a ping every 10 seconds.
	LastHeard time.Time
	// FullSyncs counts the snapshots that were loaded, and PartialSyncs the times that a broken stream was resumed.
	FullSyncs, PartialSyncs int
}

// ErrLinkStopped is matched by the error of a [Link] that has ended for good.
var ErrLinkStopped = errors.New("the link to the primary has stopped")

// stopped marks an error that another attempt would not cure.
func stopped(err error) error { return fmt.Errorf("%w: %w", ErrLinkStopped, err) }

// A Link keeps a store a copy of a primary. Its methods may be called from any goroutine.
type Link struct {
	server  *Server
	addr    string
	primary func() Primary // asked at each attempt, since CONFIG SET may have changed the password
	term    engine.Term
	ctx     context.Context
	cancel  context.CancelCauseFunc
	done    chan struct{} // closed when run has returned
	changes signal

	place bookmark // run's, until it has returned

	mu     sync.Mutex
	status LinkStatus
	id     string // of the stream that status.Offset is in
}

// A bookmark is how far a store has followed a stream. The zero value is nowhere.
type bookmark struct {
	id      string
	offset  int64
	db      int
	inMulti bool
	queue   []queuedCommand
}

// Follow makes the store a live, read-only copy of a primary, and returns at once. The store keeps its contents until
// the primary's have all arrived, and then loses them: [Link.Ready] waits for that. From the call on, its writers
// get [ember.ErrReadOnly], and it expires and evicts only as the primary does.
//
// The link reconnects by itself. It stops at a key or a command that Ember cannot apply, and when Follow is called
// again or the server or the store is closed. The store stays read-only until [Server.Promote].
//
// A server in cluster mode follows nobody.
func (s *Server) Follow(p Primary) (*Link, error) {
	if s.node != nil {
		return nil, fmt.Errorf("%w: a server in cluster mode cannot follow a primary", ember.ErrInvalid)
	}
	if _, port, err := net.SplitHostPort(p.Addr); p.Dial == nil && (err != nil || port == "") {
		return nil, fmt.Errorf("%w: the primary's address must be host:port, not %q", ember.ErrInvalid, p.Addr)
	}
	if p.User != "" && p.Password == "" {
		return nil, fmt.Errorf("%w: the primary's user has no password", ember.ErrInvalid)
	}
	return s.follow(p.Addr, func() Primary { return p })
}

func (s *Server) follow(addr string, primary func() Primary) (_ *Link, err error) {
	r := &s.replication
	r.switching.Lock()
	defer r.switching.Unlock()
	if s.stopped() {
		return nil, net.ErrClosed
	}
	l := &Link{server: s, addr: addr, primary: primary, done: make(chan struct{}), status: LinkStatus{Since: time.Now(), Offset: -1}}
	former := s.Link()
	if former != nil {
		former.stop(errors.New("another link took its place"))
	}
	if l.term, err = s.engine.Follow(); err != nil {
		return nil, err
	}
	if former != nil && l.term == former.term+1 {
		l.place = former.place // after a failover the new primary can go on from there
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, net.ErrClosed
	}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	r.link.Store(l)
	s.goroutines.Go(l.run)
	s.goroutines.Go(l.endWithStore)
	return l, nil
}

// Link returns the link to the primary, or nil if the server follows none.
func (s *Server) Link() *Link { return s.replication.link.Load() }

// Promote stops following, and makes the store take writes again, with the contents that it has. To lose no write,
// stop the primary's writers and call [Link.Wait] first. It also works after Close, and does nothing to a primary.
func (s *Server) Promote() error {
	r := &s.replication
	r.switching.Lock()
	defer r.switching.Unlock()
	if l := s.Link(); l != nil {
		l.stop(errors.New("the store was promoted"))
		s.log.Info("promoted to primary")
	}
	defer r.link.Store(nil)
	return s.engine.Promote()
}

func (l *Link) stop(why error) {
	l.cancel(why)
	<-l.done
}

// endWithStore is for a program that closes only the store, having made the server just to follow.
func (l *Link) endWithStore() {
	select {
	case <-l.server.engine.Hub().Done():
		l.cancel(ember.ErrClosed)
	case <-l.done:
	}
}

// The pause between attempts doubles from firstRetry to lastRetry. A link that has lasted that long starts over.
const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 5 * time.Second
)

func (l *Link) run() {
	defer close(l.done)
	defer l.cancel(nil)
	log := l.server.log.With("primary", l.addr)
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		err := l.attempt()
		if l.server.engine.Hub().Closed() {
			err = stopped(ember.ErrClosed)
		}
		switch {
		case errors.Is(err, ErrLinkStopped):
			log.Error("stopped following", "error", err)
			l.place = bookmark{}
			l.enter(LinkStopped, err)
			return
		case l.ctx.Err() != nil:
			l.enter(LinkStopped, stopped(context.Cause(l.ctx)))
			return
		}
		if status := l.Status(); status.State == LinkUp && time.Since(status.Since) > lastRetry {
			delay = firstRetry
		}
		log.Warn("the link to the primary is down", "error", err, "retry", delay)
		l.enter(LinkConnecting, err)
		select {
		case <-time.After(delay/2 + rand.N(delay/2)):
		case <-l.ctx.Done():
		}
	}
}

func (l *Link) enter(state LinkState, err error) {
	l.update(func(status *LinkStatus) {
		if (status.State == LinkUp) != (state == LinkUp) {
			status.Since = time.Now()
		}
		status.State, status.Err = state, err
	})
}

func (l *Link) update(change func(*LinkStatus)) {
	l.mu.Lock()
	change(&l.status)
	l.mu.Unlock()
	l.changes.broadcast()
}

// Status returns the link's present state.
func (l *Link) Status() LinkStatus {
	status, _ := l.position()
	return status
}

func (l *Link) position() (status LinkStatus, id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status, l.id
}

// Done returns a channel that is closed when the link has stopped for good. [Link.Status] then tells why.
func (l *Link) Done() <-chan struct{} { return l.done }

// Ready waits until the link is up, so that the store has the primary's contents. If ctx ends first, the error also
// says why the last attempt failed.
func (l *Link) Ready(ctx context.Context) error {
	return l.await(ctx, func(status LinkStatus, _ string) bool { return status.State == LinkUp })
}

func (l *Link) await(ctx context.Context, reached func(status LinkStatus, id string) bool) error {
	for {
		changed := l.changes.next()
		status, id := l.position()
		switch {
		case status.State == LinkStopped:
			return status.Err
		case reached(status, id):
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return errors.Join(ctx.Err(), status.Err)
		}
	}
}

// Wait returns once the store has every write that the primary had answered before the call. It asks the primary how
// far it is, on a connection of its own, and fails if it cannot.
func (l *Link) Wait(ctx context.Context) error {
	for {
		if err := l.Ready(ctx); err != nil {
			return err
		}
		before := l.Status()
		stream, target, err := l.askOffset(ctx)
		if err != nil {
			return err
		}
		arrived := false
		err = l.await(ctx, func(status LinkStatus, id string) bool {
			arrived = id == stream && status.Offset >= target
			return arrived || !status.Since.Equal(before.Since) // it may be in another stream by now
		})
		if arrived || err != nil {
			return err
		}
	}
}

// Lag asks the primary how far it is, and returns how many bytes of its stream the store has yet to apply.
// It fails if the store has not synced with that stream.
func (l *Link) Lag(ctx context.Context) (bytes int64, err error) {
	stream, target, err := l.askOffset(ctx)
	if err != nil {
		return 0, err
	}
	status, id := l.position()
	if id != stream {
		return 0, errors.Join(errors.New("the store needs a full sync"), status.Err)
	}
	return max(0, target-status.Offset), nil
}
