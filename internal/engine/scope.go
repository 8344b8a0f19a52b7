package engine

import (
	"cmp"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/keyspace"
)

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

// direct reports whether the scope is valid and takes its own locks.
func (sc Scope) direct() bool { return sc.session != nil && sc.session.tx == nil && ValidDB(sc.db) }

// A Glimpse is what Peek could tell about a key.
type Glimpse uint8

// The glimpses.
const (
	// Unsure means that a writer came by, or that the key holds something else than a short string: use Read.
	Unsure Glimpse = iota
	Absent
	Present
)

// Peek is the lock-free way to read a string. It returns the value, which stays valid for ever, and its deadline.
func (sc Scope) Peek(key string) (value string, deadline int64, seen Glimpse) {
	if !sc.direct() {
		return "", 0, Unsure
	}
	g := sc.session.Engine
	hash := g.seed.Hash(key)
	s := g.shardOf(hash)
	stamp := s.mu.Stamp()
	usage := g.usage.Load()
	entry, mark := s.data.Find(sc.db, hash, key, usage.era)
	if entry == nil {
		if !s.mu.Unwritten(stamp) || g.announceMisses.Load() != 0 {
			return "", 0, Unsure
		}
		g.misses.Inc()
		return "", 0, Absent
	}
	value, deadline, inline := entry.Glimpse()
	if !inline || !s.mu.Unwritten(stamp) || deadline != 0 && deadline <= g.millis() {
		return "", 0, Unsure
	}
	g.hits.Inc()
	if mark != nil && !sc.session.NoTouch {
		usage.Read(mark)
	}
	return value, deadline, Present
}

// Read runs fn with key locked for reading. Its view may look up no other key.
func (sc Scope) Read(key string, fn func(View) error) error {
	if !sc.direct() {
		return sc.Keys(key).Read(fn)
	}
	sc.session.Release()
	g := sc.session.Engine
	hash := g.seed.Hash(key)
	s := g.shardOf(hash)
	s.mu.RLock()
	defer s.mu.RUnlock()
	if g.closed {
		return errs.Closed
	}
	return fn(View{g: g, db: sc.db, state: int64(hash)&^allFlags | hashed | sc.session.flags()})
}

// ReadKeys is Keys(keys...).Read(fn), and quicker if there is one key.
func (sc Scope) ReadKeys(keys []string, fn func(View) error) error {
	if len(keys) == 1 {
		return sc.Read(keys[0], fn)
	}
	return sc.Keys(keys...).Read(fn)
}

// Write runs fn with key locked, and commits what it did.
func (sc Scope) Write(key string, fn func(*Edit) error) error {
	if !sc.direct() || len(key) > MaxString {
		return sc.Keys(key).Write(fn)
	}
	g := sc.session.Engine
	hash := g.seed.Hash(key)
	e, err := sc.begin(bitOf(hash), false)
	if err != nil {
		return err
	}
	s := g.shardOf(hash)
	if s.data.Large(sc.db) {
		s.lfu.ExpectGhost(hash)
	}
	e.at.key, e.at.shard = key, s
	s.data.Locate(&e.at.Place, sc.db, hash, key)
	return sc.session.run(e, fn)
}

// WriteKeys is Keys(keys...).Write(fn), and quicker if there is one key.
func (sc Scope) WriteKeys(keys []string, fn func(*Edit) error) error {
	if len(keys) == 1 {
		return sc.Write(keys[0], fn)
	}
	return sc.Keys(keys...).Write(fn)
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
