package engine

import (
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// MaxString is the longest key, value or element: 512 MB.
const MaxString = 512 << 20

// An Edit is the only way to change data. It gathers the effects and events of
// a command or a transaction, for its commit. Its View reads as a command that only reads would.
type Edit struct {
	View

	held     uint64   // the shards that are locked
	blocked  bool     // someone is blocked on a key of a held shard
	heard    bool     // someone wants the events
	retainer *Session // keeps the locks when the edit ends, if not nil
	undoable bool
	origin   uint64
	now      int64 // 0 until the clock has been read
	due      int64 // the earliest deadline stored

	lastKey  string // spares the usual command a second hashing
	lastHash uint64

	// For the memory limit.
	overdraws bool // nothing is refused
	mayEvict  bool // this is a caller's command, not the engine's own work
	written   written
	openSize  int64 // of the value last opened, or of its key if that is absent
	dice      uint64

	out    *effect.Writer // &writer, or nil if nobody wants the effects
	writer effect.Writer
	events []event.Event
	undo   []undoStep
	served []*waiter
}

// Admit returns an error unless the store can take texts. A command that adds
// data calls it, or AdmitBytes, once, after it has opened the value that is to grow and before it changes anything.
func (e *Edit) Admit(texts ...string) error { return e.admitWith(0, texts) }

// TableOverhead is about what a hash table takes for an entry, beside its text.
const TableOverhead = 12

// AdmitMembers is Admit for texts that each get an entry in a hash table.
func (e *Edit) AdmitMembers(members []string) error {
	return e.admitWith(int64(len(members))*TableOverhead, members)
}

func (e *Edit) admitWith(total int64, texts []string) error {
	for _, text := range texts {
		if len(text) > MaxString {
			return errs.TooLarge
		}
		total += int64(len(text))
	}
	return e.AdmitBytes(total)
}

// Notify names what the command did to key. Feeds, WATCH, blocked callers and
// key events all go by it, so every change needs one.
func (e *Edit) Notify(op event.Op, key string) { e.notify(e.db, op, key) }

func (e *Edit) notify(db int, op event.Op, key string) {
	e.announce(db, op, key)
	if e.out != nil {
		e.out.At(db, key).Add(effect.Event).Int(int64(op))
	}
}

// announce is notify for an event that is not logged.
func (e *Edit) announce(db int, op event.Op, key string) {
	if e.heard {
		e.events = append(e.events, event.Event{Key: key, DB: uint8(db), Op: op})
	}
}

// put and remove are the two changes to the keyspace. They record the undo, and no effect.
func (e *Edit) put(db int, hash uint64, entry *keyspace.Entry) (old *keyspace.Entry) {
	old, mark := e.g.shardOf(hash).data.Put(db, hash, entry)
	if e.g.memory.active {
		e.written.add(entry, db, hash)
	}
	if mark != nil {
		e.markStored(db, hash, entry, mark, old == nil)
	}
	e.due = min(e.due, entry.Due())
	if e.undoable {
		e.undo = append(e.undo, undoStep{db: db, hash: hash, before: old, after: entry})
	}
	return old
}

func (e *Edit) remove(db int, hash uint64, key string) {
	old := e.g.shardOf(hash).data.Delete(db, hash, key)
	if e.undoable {
		e.undo = append(e.undo, undoStep{db: db, hash: hash, before: old})
	}
}

// box returns an entry for a value that nothing else holds.
func (e *Edit) box(hash uint64, key string, value Value, deadline int64) *keyspace.Entry {
	entry := e.g.shardOf(hash).data.NewBoxed(key, value, deadline)
	entry.SetDraft(e.undoable)
	return entry
}

// current returns the entry at key, or nil. One that has expired it deletes, as
// an effect: replay has no clock, and would build on it.
func (e *Edit) current(db int, hash uint64, key string) *keyspace.Entry {
	entry := e.g.shardOf(hash).data.Get(db, hash, key)
	if entry == nil || !entry.Mortal() {
		return entry
	}
	return e.unlessExpired(db, hash, key, entry)
}

func (e *Edit) unlessExpired(db int, hash uint64, key string, entry *keyspace.Entry) *keyspace.Entry {
	if e.visible(entry) {
		return entry
	}
	e.erase(db, hash, key)
	if !e.Passed(entry.Deadline()) { // every field of a hash has expired
		e.notify(db, event.HExpired, key)
		e.notify(db, event.Del, key)
		return nil
	}
	e.notify(db, event.Expired, key)
	e.g.shardOf(hash).expired++
	return nil
}

func (e *Edit) erase(db int, hash uint64, key string) {
	e.remove(db, hash, key)
	e.out.At(db, key).Add(effect.Delete)
}

// overwrite stores entry at key whatever is there, and announces what became of that.
func (e *Edit) overwrite(db int, hash uint64, key string, entry *keyspace.Entry) {
	old := e.put(db, hash, entry)
	switch {
	case old == nil:
		e.announce(db, event.New, key)
	case e.Passed(old.Deadline()):
		e.notify(db, event.Expired, key)
		e.g.shardOf(hash).expired++
		e.announce(db, event.New, key)
	default:
		e.announceReplaced(db, key, old, entry)
	}
}

func (e *Edit) announceReplaced(db int, key string, old, entry *keyspace.Entry) {
	e.announce(db, event.Overwritten, key)
	if old.Kind() != entry.Kind() {
		e.announce(db, event.TypeChanged, key)
	}
}
