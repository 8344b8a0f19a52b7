package engine

import (
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// Delete removes key with the event "del", and reports whether it was there.
func (e *Edit) Delete(key string) bool {
	if e.current(e.db, key).Entry == nil {
		e.breakLeases(place{e.db, key}) // there is no event to do it
		return false
	}
	e.erase()
	e.Notify(event.Del, key)
	return true
}

// store replaces key with a value that nothing else holds, as the STORE
// commands do: it admits it, and names it with op. An empty one deletes the key.
func (e *Edit) store(key string, value Value, op event.Op) error {
	if value.vacant() {
		e.Delete(key)
		return nil
	}
	if err := e.AdmitOver(key, value.Size()); err != nil {
		return err
	}
	e.seek(e.db, key)
	e.overwriting(value.Kind())
	e.put(e.box(value, 0))
	if e.out != nil {
		value.dump(e.out.At(e.db, key).Add(effect.Delete))
	}
	e.Notify(op, key)
	return nil
}

// SetDeadline gives a key that exists a deadline, or with 0 takes it away. The caller notifies.
func (e *Edit) SetDeadline(key string, deadline int64) {
	switch at := e.current(e.db, key); {
	case at.Entry == nil:
		return
	case !e.undoable && at.shard.data.Retime(&at.Place, deadline):
		e.stored(false)
	default:
		e.putLike(at.Entry, deadline)
	}
	e.out.At(e.db, key).Add(effect.Deadline).Int(deadline)
}

// putLike stores the value of another entry at the cursor, with a deadline.
func (e *Edit) putLike(entry *keyspace.Entry, deadline int64) {
	if entry.IsInline() {
		e.putNewString(entry.Borrow(), settledForm(entry), deadline)
	} else {
		e.put(entry.Rebox(e.at.key, deadline))
	}
}

// A Transfer is one of the ways in which a value gets to another key.
type Transfer uint8

// The transfers differ in their events, and in that only Copy keeps the source.
const (
	Rename Transfer = iota
	Move
	Copy
)

// Transfer gives the value and the deadline of src, which exists, to another
// key, dst in database db, whatever is there. It notifies, and copies no collection.
func (e *Edit) Transfer(how Transfer, src string, db int, dst string) {
	old := e.transfer(how == Copy, src, db, dst)
	switch how {
	case Rename:
		e.Notify(event.RenameFrom, src)
		e.notify(db, event.RenameTo, dst)
	case Move:
		e.Notify(event.MoveFrom, src)
		e.notify(db, event.MoveTo, dst)
	case Copy:
		e.notify(db, event.CopyTo, dst)
	}
	if old != nil {
		e.announceReplaced(old.Kind(), e.at.Entry.Kind())
	}
}

// transfer returns what dst held, and leaves the cursor there.
func (e *Edit) transfer(keep bool, src string, db int, dst string) (old *keyspace.Entry) {
	entry, code := e.current(e.db, src).Entry, effect.CopyTo
	switch {
	case !keep:
		code = effect.MoveTo
		e.remove()
	case entry.IsInline():
		e.stored(false)
	default:
		entry = entry.Shared()
		e.put(entry)
	}
	if old = e.current(db, dst).Entry; !keep && src == dst {
		e.put(entry)
	} else {
		e.putLike(entry, entry.Deadline())
	}
	e.out.At(e.db, src).Add(code).Str(dst).Int(int64(db))
	e.announce(db, event.New, dst)
	return old
}

// Flush empties a database, and notifies. It needs a claim of All.
func (e *Edit) Flush(db int) {
	if keys, _ := e.In(db).Len(); keys > 0 {
		e.flush(db)
	}
	e.out.At(db, "").Add(effect.Flush)
	e.notify(db, event.FlushDB, "")
}

func (e *Edit) flush(db int) {
	for i := range keyspace.Shards {
		data := &e.g.shards[i].data
		if old := data.Exchange(db, nil); old != nil && e.undoable {
			e.undo = append(e.undo, undoStep{inverse: func() { data.Exchange(db, old) }})
		}
	}
}

// Swap exchanges two databases, and notifies. It needs a claim of All.
func (e *Edit) Swap(a, b int) {
	e.swap(a, b)
	e.out.At(a, "").Add(effect.Swap).Int(int64(b))
	e.notify(a, event.SwapDB, "")
	e.notify(b, event.SwapDB, "")
}

func (e *Edit) swap(a, b int) {
	swap := func() {
		for i := range keyspace.Shards {
			e.g.shards[i].data.Swap(a, b)
		}
	}
	if a == b {
		return
	}
	swap()
	if e.undoable {
		e.undo = append(e.undo, undoStep{inverse: swap})
	}
}
