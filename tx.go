package ember

import (
	"cmp"

	"github.com/ember/ember/internal/engine"
)

// A Tx runs commands inside a transaction. It is for one goroutine, and gives
// [ErrTxDone] once the transaction's function has returned; results stay valid.
// Time stands still in it, and a blocking command with nothing to take gives [ErrNotFound].
type Tx struct{ Commands }

// DB returns the same transaction on database n.
func (tx *Tx) DB(n int) *Tx { return &Tx{tx.in(n)} }

var errNilFunc = invalid("the function is nil", "ERR the function is nil")

// Update runs fn as one atomic, isolated write. If fn returns an error or
// panics, all that it did is undone, and no reader, feed or replica sees any of it.
//
// It locks the whole store, so keep fn short, or use [Database.UpdateKeys].
// Inside fn use only tx: a call on the store itself deadlocks.
func (d *Database) Update(fn func(*Tx) error) error {
	return d.transact(engine.TxOptions{Undo: true}, fn)
}

// UpdateKeys is [Database.Update] that locks only keys, so that most other calls
// go on beside it. A command on any other key, or on all keys, gives [ErrInvalid].
func (d *Database) UpdateKeys(keys []string, fn func(*Tx) error) error {
	return d.transact(engine.TxOptions{Undo: true, Limited: true, Keys: keys}, fn)
}

// View runs fn on one consistent state of the store. Writes in it give [ErrReadOnly].
//
// It holds writers up, so for long reads use [Store.Fork]. Inside fn use only
// tx: a call on the store itself can deadlock.
func (d *Database) View(fn func(*Tx) error) error {
	return d.transact(engine.TxOptions{ReadOnly: true}, fn)
}

func (c Commands) transact(o engine.TxOptions, fn func(*Tx) error) error {
	if fn == nil {
		return errNilFunc
	}
	return c.scope().Transact(o, func(scope engine.Scope) error { return fn(&Tx{commandsIn(scope)}) })
}

// Batch runs fn with commands that do not wait for the disk, and then waits
// once for all of them. It is for bulk loads. It is not atomic: each command
// takes effect by itself, and stays if fn returns an error.
func (d *Database) Batch(fn func(Commands) error) error {
	if fn == nil {
		return errNilFunc
	}
	if err := d.alive(); err != nil {
		return err
	}
	outer := d.scope()
	batch := &engine.Session{Engine: outer.Session().Engine, ReadOnly: outer.Session().ReadOnly}
	batch.Defer(true)
	defer batch.Defer(false)
	err := fn(commandsIn(batch.In(outer.DB())))
	return cmp.Or(batch.Flush(), err)
}
