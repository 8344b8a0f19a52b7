package engine

import (
	"sync/atomic"

	"github.com/ember/ember/internal/errs"
)

// A Session is one way in to an engine: a store's, a replica's, a batch's, a
// transaction's or a connection's. Set its fields before it is used.
type Session struct {
	Engine *Engine
	// ReadOnly refuses writes, whatever the engine would say.
	ReadOnly bool
	// Origin tells observers who committed. The typed API's is 0.
	Origin uint64
	// Term, from [Engine.Follow], marks the session that runs a primary's commands. For it nothing has expired.
	Term Term
	// NoTouch keeps reads from counting as a use of their keys, for eviction.
	NoTouch bool
	// Retain makes a write keep its locks when it has committed, for the next, if that needs no others. Until
	// Release, the session must have one goroutine, which waits for nothing and uses the engine only through it.
	Retain bool
	// OnBlock, if not nil, is called with no lock held when a command is about to block.
	OnBlock func()
	// OnWake, if not nil, is called when that wait ends, with shards locked and on any goroutine.
	OnWake func()

	tx       *transaction
	retained *Edit // has ended, and still holds its shards
	deferred atomic.Bool
	owed     atomic.Uint64 // the newest log record that a deferred write has not waited for
}

// Defer makes writes return without waiting for the log, until it is turned off. Flush waits for them.
func (s *Session) Defer(on bool) { s.deferred.Store(on) }

// Flush returns once the session's writes are as durable as the log promises.
func (s *Session) Flush() error {
	ticket := s.owed.Load()
	if ticket == 0 {
		return nil
	}
	err := s.Engine.journal.wait(ticket)
	s.owed.CompareAndSwap(ticket, 0)
	return err
}

// settle waits for a log record, or owes that wait. It retains no lock while the log is written.
func (s *Session) settle(ticket uint64) error {
	if !s.deferred.Load() {
		s.Release()
		return s.Engine.journal.wait(ticket)
	}
	for owed := s.owed.Load(); owed < ticket && !s.owed.CompareAndSwap(owed, ticket); {
		owed = s.owed.Load()
	}
	if s.retained != nil && !s.Engine.journal.full() {
		return nil
	}
	s.Release()
	return s.Engine.journal.spill()
}

func (s *Session) refusal() error {
	if s.ReadOnly {
		return errs.ReadOnly
	}
	return s.Engine.refusal(s.Term)
}

// flags returns those of the session's views.
func (s *Session) flags() (flags int64) {
	if s.Term != 0 {
		flags = timeless
	}
	if s.NoTouch {
		flags |= noTouch
	}
	return flags
}
