package engine

import (
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// A Value is a container as the engine holds it under a key.
type Value interface {
	keyspace.Value
	// Encoding returns the name that OBJECT ENCODING gives its form.
	Encoding() string
	// Check returns an error if one of its invariants is broken.
	Check() error
	// clone returns a copy that may be edited. The receiver no longer is.
	clone() Value
	// undoByCopy reports whether a transaction should edit a clone, and undo by
	// dropping it. That suits a packed value, whose order an inverse would lose.
	undoByCopy() bool
	// vacant reports whether it is an empty collection, which no key may hold.
	vacant() bool
	// dump writes the effects that build it at an absent key, calling Break between elements.
	dump(w *effect.Writer)
}

// An expiring value has parts with deadlines of their own.
type expiring interface {
	keyspace.Expiring
	// outlives reports whether some part is still alive at now.
	outlives(now int64) bool
	// reap opens the value, which is at key, and deletes parts that are due.
	reap(e *Edit, key string)
}

// A handle is a key whose value is open for editing. Each type embeds one beside
// its container. It is stale once its key is deleted, replaced or given a deadline.
type handle struct {
	e     *Edit
	key   string
	hash  uint64
	entry *keyspace.Entry // nil while the key is absent
	value Value
}

// open returns the value at key, ready to edit. If there is none it is a fresh
// one, which is stored at its first change: opening creates nothing.
//
// It fills in h where it stands: copying a handle out through three calls took a quarter of a write.
func open[V Value](h *handle, e *Edit, key string, fresh func() V) (value V, err error) {
	if h.locate(e, key); h.entry == nil {
		value = fresh()
		h.value = value
		return value, nil
	}
	if _, ok := h.value.(V); !ok {
		return value, errs.WrongType
	}
	h.own()
	return h.value.(V), nil
}

// locate makes a zero handle one on whatever is at key, not yet ready to edit.
func (h *handle) locate(e *Edit, key string) {
	at := e.current(e.db, key)
	entry := at.Entry
	h.e, h.key, h.hash, h.entry = e, key, at.Hash, entry
	if entry == nil {
		e.openSize = int64(len(key))
		return
	}
	if entry.IsInline() {
		return
	}
	h.value = entry.Value().(Value)
	if at.Mark != nil {
		e.g.usage.Load().Used(at.Mark)
	}
	if e.g.memory.active {
		e.written.add(entry, e.db, at.Hash)
		e.openSize = entry.Size()
	}
}

// own makes the boxed value safe to edit, by cloning it if a fork shares it or a transaction may need it back.
func (h *handle) own() {
	if !h.e.g.shardOf(h.hash).data.Owns(h.entry) || h.undoing() && h.value.undoByCopy() {
		h.become(h.value.clone())
	}
}

// become stores another form of the same contents, which is no effect. An absent key is created.
func (h *handle) become(value Value) {
	h.arrive()
	h.entry, h.value = h.e.box(value, h.deadline()), value
	h.e.put(h.entry)
}

// arrive brings the edit's cursor to the key, for an entry to be stored there.
func (h *handle) arrive() {
	if h.e.seek(h.e.db, h.key).Entry == nil {
		h.e.announce(h.e.db, event.New, h.key)
	}
}

// deadline returns that of the key, or 0 if it has none or is absent.
func (h *handle) deadline() int64 {
	if h.entry == nil {
		return 0
	}
	return h.entry.Deadline()
}

// Exists reports whether the key is there.
func (h *handle) Exists() bool { return h.entry != nil }

// changed must follow every change to the container, or every loop of them. It
// returns the writer for the effects, which is nil if nobody wants them.
func (h *handle) changed() *effect.Writer {
	if h.entry == nil {
		h.become(h.value)
	} else {
		h.e.due = min(h.e.due, h.e.g.shardOf(h.hash).data.Edited(h.e.db, h.hash, h.entry))
	}
	return h.record()
}

// record returns the writer for the effects, without noting a change.
func (h *handle) record() *effect.Writer { return h.e.out.At(h.e.db, h.key) }

// salt returns a seed for a new hash table. It differs from one write to the
// next, as a table is slow to fill in the order of another with the same salt.
func (h *handle) salt() uint64 {
	s := h.e.g.shardOf(h.hash)
	s.salts++
	return h.hash + s.salts
}

// undoing reports whether changes need onUndo.
func (h *handle) undoing() bool { return h.e.undoable && h.entry != nil && !h.entry.Draft() }

// onUndo arranges for inverse to run if the transaction is undone, after the
// inverses of later changes. It must hold the container, not the handle.
func (h *handle) onUndo(inverse func()) {
	h.e.undo = append(h.e.undo, undoStep{db: h.e.db, hash: h.hash, after: h.entry, inverse: inverse})
}

// Notify names the changes made through the handle. If they emptied a collection, it deletes the key.
func (h *handle) Notify(op event.Op) {
	h.e.Notify(op, h.key)
	if h.dropIfVacant() {
		h.e.Notify(event.Del, h.key)
	}
}

// dropIfVacant records no effect: replay, like Redis, drops an empty collection by itself.
func (h *handle) dropIfVacant() bool {
	if h.entry == nil || h.entry.IsInline() || !h.value.vacant() {
		return false
	}
	h.e.seek(h.e.db, h.key)
	h.e.remove()
	h.entry = nil
	return true
}
