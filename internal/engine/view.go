package engine

import (
	"math/rand/v2"
	"strings"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// A View reads the keys that a command has claimed, and hides those that have
// expired. It and what it returns are valid until the command returns.
type View struct {
	// The compiler keeps a struct of up to four fields in registers, so the last has several jobs.
	g     *Engine
	edit  *Edit // the edit that this view is a part of, if any
	db    int
	state int64 // the flags; around them the hash of the only key, or above them the time if it is fixed
}

// The flags take bits of a hash that place nothing.
const (
	quiet = 1 << (8 + iota)
	noTouch
	timeless // nothing counts as expired
	hashed   // the state holds a hash

	allFlags  = quiet | noTouch | timeless | hashed
	timeShift = 12
)

func (sc Scope) view() View { return View{g: sc.session.Engine, db: sc.db, state: sc.session.flags()} }

// Stopped returns a view whose time stands still, for a command that would read the clock more than once.
func (v View) Stopped() View {
	v.state = v.state&(allFlags&^hashed) | v.Now()<<timeShift
	return v
}

// Now returns the command's time in Unix milliseconds. It stands still during a write or a transaction.
func (v View) Now() int64 {
	switch now := v.state >> timeShift; {
	case v.edit != nil:
		if v.edit.now == 0 {
			v.edit.now = v.g.millis()
		}
		return v.edit.now
	case now != 0 && v.state&hashed == 0:
		return now
	}
	return v.g.millis()
}

// Passed reports whether a deadline has come. One of 0 never does, nor does any during replay or for a primary's commands.
func (v View) Passed(deadline int64) bool {
	return deadline != 0 && deadline != keyspace.Never && v.state&timeless == 0 && deadline <= v.Now()
}

// DB returns the number of the database that v reads.
func (v View) DB() int { return v.db }

// In returns the view of another database, which must exist.
func (v View) In(db int) View {
	v.db = db
	return v
}

// Quiet returns a view whose lookups count as no hit, miss or use. A write looks at the keys that it changes so.
func (v View) Quiet() View {
	v.state |= quiet
	return v
}

// Touching returns a view whose lookups count as a use of the key, for eviction, or do not.
func (v View) Touching(touch bool) View {
	if v.state &^= noTouch; !touch {
		v.state |= noTouch
	}
	return v
}

// Rand returns the source of random choices, and of seeds for new tables.
func (v View) Rand() *rand.Rand { return v.g.rng }

// Packing returns the sizes up to which values are packed.
func (v View) Packing() *Packing { return v.g.packing.Load() }

// find returns the entry at key, expired or not, and its mark.
func (v View) find(key string) (*keyspace.Entry, *keyspace.Mark) {
	hash := uint64(v.state)
	switch {
	case v.edit != nil:
		at := v.edit.seek(v.db, key)
		return at.Entry, at.Mark
	case v.state&hashed == 0:
		hash = v.g.seed.Hash(key)
	}
	data := &v.g.shardOf(hash).data
	return data.Find(v.db, hash, key, data.Era())
}

// Entry returns the entry at key, or nil.
func (v View) Entry(key string) *keyspace.Entry {
	entry, mark := v.find(key)
	if entry != nil && !v.visible(entry) {
		entry = nil
	}
	switch {
	case v.state&quiet != 0:
	case entry != nil:
		if v.g.hits.Inc(); mark != nil && v.state&noTouch == 0 {
			v.g.usage.Load().Read(mark)
		}
	default:
		v.missed(key)
	}
	return entry
}

// visible reports whether some of an entry has not expired.
func (v View) visible(entry *keyspace.Entry) bool { return !entry.Mortal() || v.survives(entry) }

func (v View) survives(entry *keyspace.Entry) bool {
	if !v.Passed(entry.Due()) {
		return true
	}
	if v.Passed(entry.Deadline()) {
		return false
	}
	return entry.Value().(expiring).outlives(v.Now())
}

func (v View) missed(key string) {
	v.g.misses.Inc()
	if v.g.announceMisses.Load() == 0 {
		return
	}
	if v.edit != nil {
		v.edit.announce(v.db, event.KeyMiss, strings.Clone(key))
	} else {
		v.g.announce(0, []event.Event{{Key: strings.Clone(key), DB: uint8(v.db), Op: event.KeyMiss}})
	}
}

// lookup returns the value at key, or the zero V if there is none.
func lookup[V Value](v View, key string) (value V, err error) {
	entry := v.Entry(key)
	if entry == nil {
		return value, nil
	}
	value, ok := entry.Value().(V)
	if !ok {
		return value, errs.WrongType
	}
	return value, nil
}
