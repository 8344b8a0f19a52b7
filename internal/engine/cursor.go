package engine

import (
	"unsafe"

	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// A cursor is the key that an edit is at. An edit has one, so that however often a command
// names its key, that is hashed and looked up once. Every change to the keyspace goes through it.
type cursor struct {
	keyspace.Place
	key   string
	shard *shard // nil if the cursor is nowhere
}

// forget lets go of the caller's key, and of an entry that may be deleted later.
func (at *cursor) forget() { *at = cursor{} }

// seek moves the cursor to a key, whose bytes must not change while the edit lasts.
func (e *Edit) seek(db int, key string) *cursor {
	at := &e.at
	// A command passes its key on as it came, so comparing addresses is enough, and makes no call.
	if at.shard == nil || unsafe.StringData(key) != unsafe.StringData(at.key) || len(key) != len(at.key) {
		at.key, at.Hash = key, e.g.seed.Hash(key)
		at.shard = e.g.shardOf(at.Hash)
	} else if at.DB == db && at.shard.data.Holds(&at.Place) {
		return at
	}
	at.shard.data.Locate(&at.Place, db, at.Hash, key)
	return at
}

// current is seek that deletes a key which has expired, as an effect: replay has no clock, and would build on it.
func (e *Edit) current(db int, key string) *cursor {
	at := e.seek(db, key)
	if at.Entry != nil && !e.visible(at.Entry) {
		e.dropExpired()
	}
	return at
}

func (e *Edit) dropExpired() {
	at := &e.at
	entry := at.Entry
	if e.erase(); e.Passed(entry.Deadline()) {
		e.countExpired()
		return
	}
	e.notify(at.DB, event.HExpired, at.key) // every field of a hash has expired
	e.notify(at.DB, event.Del, at.key)
}

func (e *Edit) countExpired() {
	e.notify(e.at.DB, event.Expired, e.at.key)
	s := e.at.shard
	if s.expired++; e.undoable {
		e.undo = append(e.undo, undoStep{inverse: func() { s.expired-- }})
	}
}

// put stores an entry at the cursor. Like remove, it records the undo, and no effect.
func (e *Edit) put(entry *keyspace.Entry) {
	at := &e.at
	old := at.Entry
	at.shard.data.Put(&at.Place, entry)
	e.stored(old == nil)
	if e.undoable {
		e.undo = append(e.undo, undoStep{db: at.DB, hash: at.Hash, before: old, after: entry})
	}
}

// stored tells eviction and expiry that the entry at the cursor is new or has changed.
func (e *Edit) stored(isNew bool) {
	at := &e.at
	if e.g.memory.active {
		e.written.add(at.Entry, at.DB, at.Hash)
	}
	if at.Mark != nil {
		e.markStored(isNew)
	}
	e.due = min(e.due, at.Entry.Due())
}

// remove deletes the entry at the cursor.
func (e *Edit) remove() {
	at := &e.at
	if e.undoable {
		e.undo = append(e.undo, undoStep{db: at.DB, hash: at.Hash, before: at.Entry})
	}
	at.shard.data.Delete(&at.Place)
}

// erase is remove as an effect.
func (e *Edit) erase() {
	e.remove()
	e.out.At(e.at.DB, e.at.key).Add(effect.Delete)
}

// box returns an entry for the cursor's key, with a value that nothing else holds.
func (e *Edit) box(value Value, deadline int64) *keyspace.Entry {
	entry := e.at.shard.data.NewBoxed(e.at.key, value, deadline)
	entry.SetDraft(e.undoable)
	return entry
}

// overwriting announces what becomes of whatever is at the cursor, which a value of some kind is about to replace.
func (e *Edit) overwriting(kind keyspace.Kind) {
	at := &e.at
	switch old := at.Entry; {
	case old == nil:
		e.announce(at.DB, event.New, at.key)
	case old.Mortal() && e.Passed(old.Deadline()):
		e.countExpired()
		e.announce(at.DB, event.New, at.key)
	case e.heard:
		e.announceReplaced(old.Kind(), kind)
	}
}

func (e *Edit) announceReplaced(old, kind keyspace.Kind) {
	e.announce(e.at.DB, event.Overwritten, e.at.key)
	if old != kind {
		e.announce(e.at.DB, event.TypeChanged, e.at.key)
	}
}
