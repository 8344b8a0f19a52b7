package engine

import "github.com/ember/ember/internal/errs"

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
	s.Release()
	g, set := s.Engine, max(c.shards, 1)
	g.rlock(set)
	defer g.runlock(set)
	if g.closed {
		return errs.Closed
	}
	v := c.scope.view()
	if c.flags&several != 0 && g.mortal(set, v.db) {
		v = v.Stopped() // all the keys are judged at one instant
	}
	return fn(v)
}

// mortal reports whether anything of a database in a set of shards may have a deadline.
func (g *Engine) mortal(set uint64, db int) bool {
	for s := range g.each(set) {
		if s.data.Mortal(db) {
			return true
		}
	}
	return false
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
