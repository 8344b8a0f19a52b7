package engine

import (
	"slices"
	"sync/atomic"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/keyspace"
)

// TxOptions chooses a kind of transaction. The zero value locks everything and
// commits whatever happens, as EXEC does; on a follower only its writes fail.
type TxOptions struct {
	// Undo makes an error or a panic undo the transaction, which fails at once where nothing may be written.
	Undo bool
	// ReadOnly shares the locks with other readers, and refuses writes.
	ReadOnly bool
	// Limited locks only Keys, and refuses commands on others.
	Limited bool
	Keys    []string
}

type transaction struct {
	session Session
	view    View // its edit is nil if the transaction only reads
	done    atomic.Bool
	limited bool
	keys    []string // sorted
}

var errNested = errs.Case(errs.Invalid, "transactions do not nest", "ERR transactions do not nest")

// Transact runs fn as one commit. The scope that fn gets does not lock or block, and its time stands still.
func (sc Scope) Transact(o TxOptions, fn func(Scope) error) error {
	if sc.InTransaction() {
		return errNested
	}
	claim := sc.All()
	if o.Limited {
		claim = sc.Keys(o.Keys...)
	}
	if err := claim.err(); err != nil {
		return err
	}
	outer := sc.session
	tx := &transaction{limited: o.Limited, keys: slices.Clone(o.Keys)}
	slices.Sort(tx.keys)
	tx.session.Engine, tx.session.ReadOnly, tx.session.Origin = outer.Engine, outer.ReadOnly || o.ReadOnly, outer.Origin
	tx.session.NoTouch, tx.session.Term, tx.session.tx = outer.NoTouch, outer.Term, tx
	run := func(v View) error {
		defer tx.done.Store(true)
		tx.view = v
		return fn(tx.session.In(sc.db))
	}
	if o.ReadOnly {
		return claim.Read(func(v View) error { return run(v.Stopped()) })
	}
	e, err := sc.begin(max(claim.shards, 1), !o.Undo)
	if err != nil {
		return err
	}
	e.undoable, e.heard = o.Undo, true // an observer may come while it runs
	return outer.run(e, func(e *Edit) error {
		err := run(e.View)
		if err != nil && o.Undo {
			e.rollBack()
		}
		return err
	})
}

// Attempt runs fn in the scope's transaction, which must have been begun without Undo.
// If fn returns an error, what it did is undone, and what came before it stands.
func (sc Scope) Attempt(fn func() error) error {
	e := sc.session.tx.view.edit
	if e == nil {
		return fn()
	}
	events, writer := len(e.events), e.writer
	e.undoable = true
	err := fn()
	if err == nil {
		e.keep()
		return nil
	}
	e.revert()
	clear(e.events[events:])
	e.events, e.writer = e.events[:events], writer
	return err
}

// Overdraw lets the scope's transaction go over the memory limit. It must be turned off before that ends.
func (sc Scope) Overdraw(on bool) {
	if e := sc.session.tx.view.edit; e != nil {
		e.overdraws = on
	}
}

// Events returns how many events the scope's transaction has caused so far.
func (sc Scope) Events() int {
	if e := sc.session.tx.view.edit; e != nil {
		return len(e.events)
	}
	return 0
}

// Steps returns how many events and undo steps the scope's transaction holds.
func (sc Scope) Steps() int {
	if e := sc.session.tx.view.edit; e != nil {
		return len(e.events) + len(e.undo)
	}
	return 0
}

func (tx *transaction) declares(key string) bool {
	return !tx.limited || tx.lists(key)
}

func (tx *transaction) lists(key string) bool {
	_, found := slices.BinarySearch(tx.keys, key)
	return found
}

func (tx *transaction) check(c Claim) error {
	if tx.done.Load() {
		return errs.TxDone
	}
	return c.err()
}

func (tx *transaction) read(c Claim, fn func(View) error) error {
	if err := tx.check(c); err != nil {
		return err
	}
	return fn(tx.view.In(c.scope.db))
}

func (tx *transaction) write(c Claim, fn func(*Edit) error) error {
	if err := tx.check(c); err != nil {
		return err
	}
	if err := tx.session.refusal(); err != nil {
		return err
	}
	tx.view.edit.db, tx.view.edit.openSize = c.scope.db, 0
	return fn(tx.view.edit)
}

// Now returns the scope's time in Unix milliseconds, which stands still in a transaction.
func (sc Scope) Now() int64 {
	if tx := sc.session.tx; tx != nil && !tx.done.Load() {
		return tx.view.Now()
	}
	return sc.session.Engine.millis()
}

// An undoStep takes back one change: by its inverse, or else by putting the entry before in the place of the one after.
type undoStep struct {
	db            int
	hash          uint64
	before, after *keyspace.Entry
	inverse       func()
}

// rollBack undoes the edit, and forgets its effects and events.
func (e *Edit) rollBack() {
	e.revert()
	e.events = recycle(e.events)
	e.writer.Reset()
}

// revert takes back the changes to the data.
func (e *Edit) revert() {
	for _, step := range slices.Backward(e.undo) {
		data, restored := &e.g.shardOf(step.hash).data, step.before
		switch {
		case step.inverse != nil:
			step.inverse()
			restored = step.after
		case step.before != nil:
			data.Store(step.db, step.hash, step.before)
		default:
			data.Remove(step.db, step.hash, step.after.Key())
		}
		if restored != nil && data.Owns(restored) {
			data.Edited(step.db, step.hash, restored)
		}
	}
	e.undo, e.undoable = recycle(e.undo), false
}

// keep forgets how to undo the edit.
func (e *Edit) keep() {
	for _, step := range e.undo {
		if step.after != nil && step.after.Draft() {
			step.after.SetDraft(false)
		}
	}
	e.undo, e.undoable = recycle(e.undo), false
}
