package engine

import (
	"cmp"
	"sync/atomic"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/keyspace"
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
	// OnBlock, if not nil, is called with no lock held when a command is about to block.
	OnBlock func()
	// OnWake, if not nil, is called when that wait ends, with shards locked and on any goroutine.
	OnWake func()

	tx       *transaction
	retained *Edit // has ended, and still holds every shard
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

// settle waits for a log record, or owes that wait.
func (s *Session) settle(ticket uint64) error {
	if !s.deferred.Load() {
		return s.Engine.journal.wait(ticket)
	}
	for owed := s.owed.Load(); owed < ticket && !s.owed.CompareAndSwap(owed, ticket); {
		owed = s.owed.Load()
	}
	return s.Engine.journal.spill()
}

// In returns the session's view of a database. If there is no such database, every command gives BadDB.
func (s *Session) In(db int) Scope { return Scope{s, db} }

// A Scope is a database as one session sees it.
type Scope struct {
	session *Session
	db      int
}

// Session returns the scope's session, which is nil for the zero Scope.
func (sc Scope) Session() *Session { return sc.session }

// DB returns the number of the scope's database.
func (sc Scope) DB() int { return sc.db }

// InTransaction reports whether the scope belongs to a transaction.
func (sc Scope) InTransaction() bool { return sc.session != nil && sc.session.tx != nil }

// ValidDB reports whether there is a database with that number.
func ValidDB(db int) bool { return uint(db) < keyspace.Databases }

var errNoStore = errs.Case(errs.Invalid, "the zero value belongs to no store", "ERR no store")

// Err returns why no command can run in this scope, or nil.
func (sc Scope) Err() error {
	switch {
	case sc.session == nil:
		return errNoStore
	case !ValidDB(sc.db):
		return errs.BadDB
	}
	return nil
}

// Peek is the lock-free way to read a string. It returns an inline entry, or nil if key
// is absent. If ok is false it could not tell, because of a writer or of what is there: use Read.
func (sc Scope) Peek(key string) (entry *keyspace.Entry, ok bool) {
	if sc.Err() != nil || sc.session.tx != nil {
		return nil, false
	}
	g := sc.session.Engine
	hash := g.seed.Hash(key)
	s := g.shardOf(hash)
	stamp := s.mu.Stamp()
	usage := g.usage.Load()
	entry, mark := s.data.Find(sc.db, hash, key, usage.era)
	if !s.mu.Unwritten(stamp) {
		return nil, false
	}
	if entry == nil {
		if g.announceMisses.Load() != 0 {
			return nil, false
		}
		g.misses.Inc()
		return nil, true
	}
	if deadline := entry.Deadline(); !entry.IsInline() || deadline != 0 && deadline <= g.millis() {
		return nil, false
	}
	g.hits.Inc()
	if mark != nil && !sc.session.NoTouch {
		usage.Read(mark)
	}
	return entry, true
}

// Read runs fn with key locked for reading.
func (sc Scope) Read(key string, fn func(View) error) error {
	if sc.Err() != nil || sc.session.tx != nil {
		return sc.Keys(key).Read(fn)
	}
	g := sc.session.Engine
	s := g.shardOf(g.seed.Hash(key))
	s.mu.RLock()
	defer s.mu.RUnlock()
	if g.closed {
		return errs.Closed
	}
	return fn(sc.view())
}

// Write runs fn with key locked, and commits what it did.
func (sc Scope) Write(key string, fn func(*Edit) error) error {
	if sc.Err() != nil || sc.session.tx != nil || len(key) > MaxString {
		return sc.Keys(key).Write(fn)
	}
	hash := sc.session.Engine.seed.Hash(key)
	e, err := sc.begin(bitOf(hash), false)
	if err != nil {
		return err
	}
	e.lastKey, e.lastHash = key, hash
	if s := e.g.shardOf(hash); s.data.Large() {
		s.data.Expect(sc.db, hash)
		s.lfu.ExpectGhost(hash)
	}
	return sc.session.run(e, fn)
}

// exclusively runs fn with every shard locked, even where no data may be written.
func (sc Scope) exclusively(fn func(*Edit) error) error {
	claim := sc.All()
	if sc.InTransaction() {
		tx := sc.session.tx
		if err := tx.check(claim); err != nil || tx.view.edit == nil {
			return cmp.Or(err, errs.ReadOnly)
		}
		return fn(tx.view.edit)
	}
	if err := claim.err(); err != nil {
		return err
	}
	e, err := sc.begin(allShards, true)
	if err != nil {
		return err
	}
	return sc.session.run(e, fn)
}

// A Claim is the keys that a command will lock.
type Claim struct {
	scope  Scope
	shards uint64
	flags  uint8
}

const (
	several = 1 << iota
	tooLarge
	undeclared
)

// Keys claims keys, in every database.
func (sc Scope) Keys(keys ...string) Claim { return Claim{scope: sc}.And(keys...) }

// All claims every key.
func (sc Scope) All() Claim { return sc.claimShards(allShards) }

// Shard claims the keys of one shard.
func (sc Scope) Shard(i int) Claim { return sc.claimShards(1 << i) }

func (sc Scope) claimShards(set uint64) Claim {
	if sc.InTransaction() && sc.session.tx.limited {
		return Claim{sc, set, undeclared}
	}
	return Claim{sc, set, several}
}

// And returns c with more keys.
func (c Claim) And(keys ...string) Claim {
	s := c.scope.session
	if s == nil {
		return c
	}
	for _, key := range keys {
		if c.shards != 0 {
			c.flags |= several
		}
		switch {
		case len(key) > MaxString:
			c.flags |= tooLarge
		case s.tx == nil:
			c.shards |= bitOf(s.Engine.seed.Hash(key))
		case !s.tx.declares(key):
			c.flags |= undeclared
		}
	}
	return c
}

// err returns why the keys cannot be locked, or nil.
func (c Claim) err() error {
	switch {
	case c.flags&tooLarge != 0:
		return errs.TooLarge
	case c.flags&undeclared != 0:
		return errs.Undeclared
	}
	return c.scope.Err()
}

// Read runs fn with the keys locked for reading.
func (c Claim) Read(fn func(View) error) error {
	s := c.scope.session
	if c.scope.InTransaction() {
		return s.tx.read(c, fn)
	}
	if err := c.err(); err != nil {
		return err
	}
	g, set := s.Engine, max(c.shards, 1)
	g.rlock(set)
	defer g.runlock(set)
	if g.closed {
		return errs.Closed
	}
	v := c.scope.view()
	if c.flags&several != 0 {
		v.state |= g.millis() << flagBits // all the keys are judged at one instant
	}
	return fn(v)
}

// Write runs fn with the keys locked, and commits what it did.
func (c Claim) Write(fn func(*Edit) error) error {
	if c.scope.InTransaction() {
		return c.scope.session.tx.write(c, fn)
	}
	if err := c.err(); err != nil {
		return err
	}
	e, err := c.scope.begin(max(c.shards, 1), false)
	if err != nil {
		return err
	}
	return c.scope.session.run(e, fn)
}
