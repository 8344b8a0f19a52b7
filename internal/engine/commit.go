package engine

import (
	"slices"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// begin locks shards for a session's edit. Unless the edit may only read, it
// fails if the session or the engine takes no writes.
func (sc Scope) begin(set uint64, mayOnlyRead bool) (*Edit, error) {
	e, err := sc.session.Engine.begin(set)
	if err != nil {
		return nil, err
	}
	if !mayOnlyRead {
		if err := sc.session.refusal(); err != nil {
			e.release()
			return nil, err
		}
	}
	e.db, e.origin = sc.db, sc.session.Origin
	return e, nil
}

func (s *Session) refusal() error {
	if s.ReadOnly {
		return errs.ReadOnly
	}
	return s.Engine.refusal()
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
	e.held, e.blocked, e.due = held, blocked, keyspace.Never
	if g.journal.recording.Load() {
		e.out = &e.writer
	}
	return e, nil
}

// run runs a command, commits it, and with no lock held waits for the log.
func (s *Session) run(e *Edit, fn func(*Edit) error) error {
	ticket, err := e.run(fn)
	if ticket != 0 {
		if err := s.settle(ticket); err != nil {
			return err
		}
	}
	return err
}

func (e *Edit) run(fn func(*Edit) error) (ticket uint64, err error) {
	defer e.release()
	err = fn(e)
	ticket, failure := e.commit()
	if failure != nil {
		return 0, failure
	}
	return ticket, err
}

// commit serves the callers that the edit unblocked, and hands its effects to
// the journal and its events to the observers. It returns the log record to wait for.
func (e *Edit) commit() (ticket uint64, err error) {
	if e.undoable {
		e.keep()
	}
	if e.blocked {
		e.serve()
	}
	if e.out != nil {
		ticket, err = e.g.journal.append(e.writer.Payload(), 0)
	}
	e.publish(ticket, err)
	return ticket, err
}

func (e *Edit) publish(ticket uint64, failure error) {
	if len(e.events) > 0 {
		e.g.announce(e.origin, e.events)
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
	if e.served != nil {
		e.served = nil
	}
	e.events = recycle(e.events)
	e.now, e.origin, e.timeless, e.lastKey = 0, 0, false, ""
	for s := range g.each(e.touched) {
		s.version.Add(1)
	}
	e.touched = 0
	g.unlock(held)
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
type Observer func(origin uint64, events []event.Event)

// Observe adds an observer, until stop is called. It sees every change that a later read can see.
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
		if all = edit(all); g.observers.CompareAndSwap(old, &all) {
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

func (g *Engine) observed() bool {
	all := g.observers.Load()
	return all != nil && len(*all) > 0
}
