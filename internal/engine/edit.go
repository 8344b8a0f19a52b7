package engine

import (
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
)

// MaxString is the longest key, value or element: 512 MB.
const MaxString = 512 << 20

// An Edit is the only way to change data. It gathers the effects and events of
// a command or a transaction, for its commit. Its View reads as a command that only reads would.
type Edit struct {
	View

	at cursor

	held     uint64 // the shards that are locked
	origin   uint64
	now      int64 // 0 until the clock has been read
	due      int64 // the earliest deadline stored
	blocked  bool  // someone is blocked on a key of a held shard
	heard    bool  // someone wants the events
	undoable bool

	// For the memory limit.
	overdraws bool  // nothing is refused
	mayEvict  bool  // this is a caller's command, not the engine's own work
	openSize  int64 // of the value last opened, or of its key if that is absent
	written   written
	dice      uint64

	retainer *Session // keeps the locks when the edit ends, if not nil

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
func (e *Edit) Notify(op event.Op, key string) {
	if e.heard || e.out != nil {
		e.notify(e.db, op, key)
	}
}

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
