package engine

import (
	"slices"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// begin locks shards for a session's edit. Unless the edit may only read, it
// fails if the session or the engine takes no writes.
func (sc Scope) begin(set uint64, mayOnlyRead bool) (e *Edit, err error) {
	if e = sc.session.retained; e != nil && set&^e.held == 0 {
		sc.session.retained = nil
		e.prepare()
	} else {
		sc.session.Release()
		if e, err = sc.session.Engine.begin(set); err != nil {
			return nil, err
		}
	}
	if !mayOnlyRead {
		if err := sc.session.refusal(); err != nil {
			e.release()
			return nil, err
		}
	} else if log := e.g.log; log != nil && log.Err() != nil {
		e.out = nil // every write in it will be refused, so it is a read, and has no record to wait for
	}
	e.db, e.origin, e.state = sc.db, sc.session.Origin, sc.session.flags()
	return e, nil
}

func (g *Engine) begin(set uint64) (*Edit, error) {
	held, blocked := g.lock(set)
	if g.closed {
		g.unlock(held)
		return nil, errs.Closed
	}
	s := g.first(held)
	if s.edit == nil {
		s.edit = &Edit{View: View{g: g}}
		s.edit.edit = s.edit
	}
	e := s.edit
	e.held, e.blocked = held, blocked
	e.prepare()
	return e, nil
}

func (e *Edit) prepare() {
	g := e.g
	e.due = keyspace.Never
	e.heard = e.blocked || g.observers.Load() != nil || g.leases.Load() > 0
	if g.journal.recording.Load() {
		e.out = &e.writer
	}
}

// run runs a command and commits it. Then, with no lock held, it evicts what is still too much and waits for the log.
func (s *Session) run(e *Edit, fn func(*Edit) error) error {
	if e.mayEvict = true; s.Retain {
		e.retainer = s
	}
	var o outcome
	err := e.run(fn, &o)
	if o.crowded {
		s.Release()
		s.Engine.evictAcross(o.written)
	}
	if o.ticket != 0 {
		if err := s.settle(o.ticket); err != nil {
			return err
		}
	}
	return err
}

// runUpkeep runs the engine's own deletions on a set of shards, and reports
// whether it could. Nobody waits for the log: if they are lost, reopening makes them again.
func (g *Engine) runUpkeep(set uint64, fn func(*Edit)) bool {
	e, err := g.begin(set)
	if err != nil {
		return false
	}
	var o outcome
	err = e.run(func(e *Edit) error {
		err := g.refusal(0)
		if err == nil {
			fn(e)
		}
		return err
	}, &o)
	return err == nil && (o.ticket == 0 || g.journal.spill() == nil)
}

// An outcome is what a commit leaves to be done once its locks are released.
type outcome struct {
	ticket  uint64 // the log record to wait for, or 0
	crowded bool   // the store is over its memory limit
	written written
}

// run runs fn and commits: it serves the callers that fn unblocked, makes room,
// and hands the effects to the journal and the events to the observers.
func (e *Edit) run(fn func(*Edit) error, o *outcome) error {
	defer e.release()
	err := fn(e)
	if e.undoable {
		e.keep()
	}
	own := len(e.events)
	if e.blocked {
		e.state &^= timeless // for the callers that are served
		e.serve(0)
	}
	if e.g.memory.active {
		evictions := len(e.events)
		if e.fit() {
			o.crowded, o.written, e.written = true, e.written, written{}
		}
		if e.blocked {
			e.serve(evictions) // which ends the waits on a stream that is gone
		}
	}
	var failure error
	if e.out != nil {
		if o.ticket, failure = e.g.journal.append(e.writer.Payload(), 0); failure != nil {
			err = failure
		}
	}
	if e.heard {
		e.publish(own, o.ticket, failure)
	}
	return err
}

// publish announces the events, of which the first own are the session's doing, and releases the callers that were served.
func (e *Edit) publish(own int, ticket uint64, failure error) {
	if len(e.events) > 0 {
		if e.g.leases.Load() > 0 {
			e.breakLeasesByEvents()
		}
		e.g.announce(e.origin, e.events[:own])
		if own < len(e.events) {
			e.g.announce(0, e.events[own:])
		}
	}
	for _, w := range e.served {
		w.finish(ticket, failure)
	}
}

// keepSteps is the most events or undo steps whose room an edit keeps for the next.
const keepSteps = 64

// release readies the edit for its next use, and unlocks.
func (e *Edit) release() {
	g, held := e.g, e.held
	if e.undoable {
		e.rollBack()
	}
	if e.due < g.reaper.next.Load() && g.leading {
		g.arm(e.due)
	}
	if e.out != nil {
		e.out.Reset()
		e.out = nil
	}
	if e.heard {
		e.events, e.served = recycle(e.events), nil
	}
	if e.written.last != nil {
		e.written.last, e.written.earlier = nil, recycle(e.written.earlier)
	}
	e.openSize, e.mayEvict = 0, false
	e.now, e.origin, e.state = 0, 0, 0
	e.at.forget()
	if s := e.retainer; s != nil {
		if e.retainer = nil; s.Retain {
			s.retained = e
			return
		}
	}
	g.unlock(held)
}

// Release gives up the locks that a write has retained, if one has.
func (s *Session) Release() {
	if s.retained != nil {
		s.release()
	}
}

func (s *Session) release() {
	e := s.retained
	s.retained = nil
	e.g.unlock(e.held)
}

func recycle[T any](s []T) []T {
	if cap(s) > keepSteps {
		return nil
	}
	clear(s)
	return s[:0]
}

// An Observer is told the events of every commit, inside it, with its shards
// locked. It must be quick, must not call the engine, and must copy what it keeps.
// What the commit did for blocked callers and to make room comes in a second call, with origin 0.
type Observer func(origin uint64, events []event.Event)

// Observe adds an observer, until stop is called. It sees every commit that ends
// later, but for that of a single command which holds its locks already.
func (g *Engine) Observe(o Observer) (stop func()) {
	g.editObservers(func(all []*Observer) []*Observer { return append(all, &o) })
	return func() {
		g.editObservers(func(all []*Observer) []*Observer {
			return slices.DeleteFunc(all, func(other *Observer) bool { return other == &o })
		})
	}
}

func (g *Engine) editObservers(edit func([]*Observer) []*Observer) {
	for {
		var all []*Observer
		old := g.observers.Load()
		if old != nil {
			all = slices.Clone(*old)
		}
		next := new(edit(all))
		if len(*next) == 0 {
			next = nil
		}
		if g.observers.CompareAndSwap(old, next) {
			return
		}
	}
}

// AnnounceMisses makes reads of absent keys cause the event KeyMiss, until stop is called.
func (g *Engine) AnnounceMisses() (stop func()) {
	g.announceMisses.Add(1)
	return func() { g.announceMisses.Add(-1) }
}

func (g *Engine) announce(origin uint64, events []event.Event) {
	if all := g.observers.Load(); all != nil {
		for _, o := range *all {
			(*o)(origin, events)
		}
	}
}
