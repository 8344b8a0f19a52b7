package keyspace

import (
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

const (
	// Shards is the number of shards. A set of them fits in a uint64.
	Shards = 1 << shardBits
	// Databases is the number of databases.
	Databases = 16

	shardBits    = 6
	positionBits = 26
	positions    = 1 << positionBits
)

// A Seed chooses the hash function, which is the same on every machine.
type Seed uint64

// Hash returns the hash that places key.
func (s Seed) Hash(key string) uint64 { return xxh3.HashStringSeed(key, uint64(s)) }

// ShardOf returns the shard of a key with the given hash.
func ShardOf(hash uint64) int { return int(hash >> (64 - shardBits)) }

func positionOf(hash uint64) uint32 { return uint32(hash>>32) & (positions - 1) }

// A Shard holds, for every database, the keys whose hashes start with its number.
type Shard struct {
	seed   Seed
	gen    uint64
	era    Era
	bytes  int64
	timed  int64 // bytes
	keys   int
	tables [Databases]atomic.Pointer[Table] // nil until first written
}

// Init prepares an empty shard.
func (s *Shard) Init(seed Seed) { s.seed, s.gen = seed, 1 }

// Fork makes child a copy of s, and copies no table to do it.
func (s *Shard) Fork(child *Shard) {
	s.gen++
	child.seed, child.gen, child.bytes, child.timed, child.keys = s.seed, s.gen, s.bytes, s.timed, s.keys
	for db := range s.tables {
		if t := s.tables[db].Load(); t != child.tables[db].Load() {
			child.tables[db].Store(t)
		}
	}
}

// Bytes returns the heap bytes of all the shard's tables and entries.
func (s *Shard) Bytes() int64 { return s.bytes }

// TimedBytes returns about the part of Bytes that would go with the keys that have a deadline.
func (s *Shard) TimedBytes() int64 { return s.timed }

// Keys returns the number of keys in all databases.
func (s *Shard) Keys() int { return s.keys }

// Len returns the number of keys in a database, and how many of them have a deadline.
func (s *Shard) Len(db int) (keys, timed int) {
	if t := s.tables[db].Load(); t != nil {
		return t.count, t.timed
	}
	return 0, 0
}

// Owns reports whether the value of e may be edited in place.
func (s *Shard) Owns(e *Entry) bool { return !e.IsInline() && e.box().gen == s.gen }

// Get returns the entry for key, or nil. It may run beside a writer, as the package comment explains.
func (s *Shard) Get(db int, hash uint64, key string) *Entry {
	e, _ := s.Find(db, hash, key, 0)
	return e
}

// Find is Get that also returns the key's mark in an era, or nil.
func (s *Shard) Find(db int, hash uint64, key string, era Era) (*Entry, *Mark) {
	t := s.tables[db].Load()
	if t == nil {
		return nil, nil
	}
	seg := t.segment(positionOf(hash))
	e, g, slot := seg.find(hash, key)
	if e == nil {
		return nil, nil
	}
	return e, seg.mark(era, g, slot)
}

// checkOut returns a database's table for writing. Until checkIn, its bytes are not counted.
func (s *Shard) checkOut(db int) *Table {
	t := s.tables[db].Load()
	if t == nil {
		return s.newTable(0)
	}
	s.count(t, -1)
	if t.gen != s.gen {
		t = t.resized(t.shift, s.gen)
	}
	t.era = s.era
	return t
}

func (s *Shard) checkIn(db int, t *Table) {
	s.count(t, +1)
	if s.tables[db].Load() != t {
		s.tables[db].Store(t)
	}
}

func (s *Shard) count(t *Table, sign int) {
	s.bytes += int64(sign) * t.bytes
	s.timed += int64(sign) * t.transient()
	s.keys += sign * t.count
}

// newTable returns an empty table that takes the given number of keys with few or no resizes.
func (s *Shard) newTable(keys int) *Table {
	shift := uint8(positionBits)
	for ; keys+keys/8 > capacity(maxGroups); keys /= 2 {
		shift--
	}
	t := newTable(shift, s.gen, tally{due: Never})
	t.bytes, t.era = t.ownSize(), s.era
	for i := range t.dir {
		seg := newSegment(groupsFor(keys), shift, s.gen, s.era)
		t.dir[i].Store(seg)
		t.bytes += seg.size()
	}
	return t
}

// Reserve sizes a database that has never been written for the given number of keys.
func (s *Shard) Reserve(db, keys int) {
	if s.tables[db].Load() == nil {
		s.checkIn(db, s.newTable(keys))
	}
}

// Put stores e, whose key has the given hash, and returns the entry that it replaced,
// or nil, and the key's mark. That of a new key is the caller's to set.
func (s *Shard) Put(db int, hash uint64, e *Entry) (old *Entry, mark *Mark) {
	position := positionOf(hash)
	t := s.checkOut(db)
	seg := t.own(position)
	old, g, slot := seg.find(hash, e.Key())
	if old != nil {
		seg.replace(g, slot, e)
		t.account(old, -1)
	} else {
		for seg.count >= capacity(len(seg.groups)) {
			t = t.grown(s.seed, position)
			seg = t.segment(position)
		}
		g, slot = seg.insert(hash, e)
	}
	t.account(e, +1)
	if due := e.Due(); due != Never {
		t.schedule(seg, g, due)
	}
	s.checkIn(db, t)
	return old, seg.mark(s.era, g, slot)
}

// Delete removes key, which is present, and returns its entry.
func (s *Shard) Delete(db int, hash uint64, key string) *Entry {
	position := positionOf(hash)
	t := s.checkOut(db)
	seg := t.own(position)
	e, g, slot := seg.find(hash, key)
	seg.remove(hash, g, slot)
	t.account(e, -1)
	if seg.count <= capacity(len(seg.groups))/4 {
		t = t.shrunk(s.seed, position)
	}
	s.checkIn(db, t)
	return e
}

// Edited takes note of the size and the deadlines of a stored entry whose value
// was edited in place, and returns when it is due.
func (s *Shard) Edited(db int, hash uint64, e *Entry) (due int64) {
	b := e.box()
	size, due := b.measure(), int64(Never)
	if e.flags&expiring != 0 {
		due = b.value.(Expiring).Due()
	}
	if size == b.size && due == Never {
		return Never
	}
	t := s.checkOut(db)
	t.addBytes(e, size-b.size)
	b.size = size
	if due != Never {
		seg := t.own(positionOf(hash))
		_, g, _ := seg.find(hash, b.key)
		t.schedule(seg, g, due)
	}
	s.checkIn(db, t)
	return due
}

// Swap exchanges the tables of two databases.
func (s *Shard) Swap(a, b int) {
	if ta, tb := s.tables[a].Load(), s.tables[b].Load(); ta != tb {
		s.tables[a].Store(tb)
		s.tables[b].Store(ta)
	}
}

// Exchange puts t, which may be nil for an empty one, in the place of a database's table, and returns that.
func (s *Shard) Exchange(db int, t *Table) *Table {
	old := s.tables[db].Load()
	if old == t {
		return old
	}
	s.tables[db].Store(t)
	if old != nil {
		s.count(old, -1)
	}
	if t != nil {
		s.count(t, +1)
	}
	return old
}
