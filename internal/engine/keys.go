package engine

import (
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// Delete removes key with the event "del", and reports whether it was there.
func (e *Edit) Delete(key string) bool {
	hash := e.hash(key)
	if e.current(e.db, hash, key) == nil {
		e.breakLeases(place{e.db, key}) // there is no event to do it
		return false
	}
	e.erase(e.db, hash, key)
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
	hash := e.hash(key)
	e.overwrite(e.db, hash, key, e.box(hash, key, value, 0))
	if e.out != nil {
		value.dump(e.out.At(e.db, key).Add(effect.Delete))
	}
	e.Notify(op, key)
	return nil
}

// SetDeadline gives a key that exists a deadline, or with 0 takes it away. The caller notifies.
func (e *Edit) SetDeadline(key string, deadline int64) {
	hash := e.hash(key)
	if entry := e.current(e.db, hash, key); entry != nil {
		e.put(e.db, hash, e.relabel(entry, hash, key, deadline))
		e.out.At(e.db, key).Add(effect.Deadline).Int(deadline)
	}
}

// relabel returns an entry with the value of another, under a key and a deadline.
func (e *Edit) relabel(entry *keyspace.Entry, hash uint64, key string, deadline int64) *keyspace.Entry {
	if entry.IsInline() {
		return e.stringEntry(hash, key, entry.Inline(), settledForm(entry), deadline)
	}
	return entry.Rebox(key, deadline)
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
	entry, old := e.transfer(how == Copy, src, db, dst)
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
		e.announceReplaced(db, dst, old, entry)
	}
}

func (e *Edit) transfer(keep bool, src string, db int, dst string) (entry, old *keyspace.Entry) {
	from, to := e.hash(src), e.hash(dst)
	old = e.current(db, to, dst)
	entry = e.current(e.db, from, src)
	code := effect.MoveTo
	if keep {
		code, entry = effect.CopyTo, entry.Shared()
		e.put(e.db, from, entry)
	} else {
		e.remove(e.db, from, src)
	}
	e.put(db, to, e.relabel(entry, to, dst, entry.Deadline()))
	e.out.At(e.db, src).Add(code).Str(dst).Int(int64(db))
	e.announce(db, event.New, dst)
	return entry, old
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
