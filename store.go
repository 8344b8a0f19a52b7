package ember

import (
	"sync/atomic"

	"github.com/ember/ember/internal/datadir"
	"github.com/ember/ember/internal/engine"
)

// A Store holds 16 databases. It is its database 0, plus the calls that concern
// the whole store. It is safe for concurrent use.
type Store struct {
	Database
	session engine.Session
	options options
	dir     *datadir.Dir // nil for a store in memory

	loads    loads
	closing  atomic.Bool
	closed   chan struct{} // a second Close waits on this: waiting on a mutex would stop a synctest bubble's clock
	closeErr error
}

// A Database is one of a store's 16 separate sets of keys.
type Database struct{ Commands }

// New returns an empty store that lives in memory only. It panics if an option is invalid.
func New(opts ...Option) *Store {
	o, err := defaultOptions().with(opts)
	if err != nil {
		panic(err)
	}
	s, _ := lead(engine.New(o.engineConfig()), o) // only a closed engine cannot lead
	return s
}

func newStore(g *engine.Engine, o options) *Store {
	s := &Store{options: o, closed: make(chan struct{})}
	s.session.Engine = g
	s.Commands = commandsIn(s.session.In(0))
	return s
}

// lead makes a store in memory of an engine that was following.
func lead(g *engine.Engine, o options) (*Store, error) {
	if err := g.Lead(nil, 0); err != nil {
		return nil, err
	}
	return newStore(g, o), nil
}

// DB returns database n. Unless n is in 0..15, its calls give [ErrInvalid].
func (s *Store) DB(n int) *Database { return &Database{s.in(n)} }

// Fork returns an independent store in memory with the contents that s has now.
// It copies no data: the two share it until one writes. It has no memory limit
// unless opts give it one. Close the fork when done.
func (s *Store) Fork(opts ...Option) (*Store, error) { return fork(s.session.Engine, s.options, opts) }

func fork(g *engine.Engine, parent options, opts []Option) (*Store, error) {
	o, err := parent.inherited().with(opts)
	if err != nil {
		return nil, err
	}
	image, err := g.Freeze(nil)
	if err != nil {
		return nil, err
	}
	return lead(image.Thaw(o.engineConfig()), o)
}

// Close waits for running calls and snapshots, makes every write durable, and releases the
// store's memory, timer and directory. Blocked and later calls get [ErrClosed].
// Forks live on, and replicas keep what they have. Closing again does nothing.
func (s *Store) Close() error {
	if s.closing.CompareAndSwap(false, true) {
		s.closeErr = s.shutDown()
		s.loads.stop()
		close(s.closed)
	}
	<-s.closed
	return s.closeErr
}
