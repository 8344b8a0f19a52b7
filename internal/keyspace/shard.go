package keyspace

import (
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/ember/ember/internal/relaxed"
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
	// Writers change these three, so the rest, which readers need, is best kept to other cache lines.
	bytes int64
	keys  int
	moves uint64 // counts the changes that outdate a Place

	seed   Seed
	gen    uint64
	era    Era
	tables [Databases]atomic.Pointer[Table] // nil until first written
}

// Init prepares an empty shard.
func (s *Shard) Init(seed Seed) { s.seed, s.gen = seed, 1 }

// Fork makes child a copy of s, and copies no table to do it.
func (s *Shard) Fork(child *Shard) {
	s.gen++
	child.moves++
	child.seed, child.gen, child.bytes, child.keys = s.seed, s.gen, s.bytes, s.keys
	for db := range s.tables {
		if t := s.tables[db].Load(); t != child.tables[db].Load() {
			child.tables[db].Store(t)
		}
	}
}

// Bytes returns the heap bytes of all the shard's tables and entries.
func (s *Shard) Bytes() int64 { return s.bytes }

// TimedBytes returns about the part of Bytes that would go with the keys that have a deadline.
func (s *Shard) TimedBytes() (bytes int64) {
	for db, left := 0, s.keys; left > 0; db++ {
		if t := s.tables[db].Load(); t != nil {
			bytes, left = bytes+t.transient(), left-t.count
		}
	}
	return bytes
}

// Keys returns the number of keys in all databases.
func (s *Shard) Keys() int { return s.keys }

// Len returns the number of keys in a database, and how many of them have a deadline.
func (s *Shard) Len(db int) (keys, timed int) {
	if t := s.tables[db].Load(); t != nil {
		return t.count, t.timed
	}
	return 0, 0
}

// Count returns the number of keys in a database. It may run beside a writer, as Get may.
func (s *Shard) Count(db int) int {
	if t := s.tables[db].Load(); t != nil {
		return relaxed.LoadInt(&t.count)
	}
	return 0
}

// Mortal reports whether anything in a database may have a deadline.
func (s *Shard) Mortal(db int) bool {
	t := s.tables[db].Load()
	return t != nil && t.due != Never
}

// Get returns the entry for key, or nil. It may run beside a writer, as the package comment explains.
func (s *Shard) Get(db int, hash uint64, key string) *Entry {
	e, _, _ := s.find(db, hash, key)
	return e
}

// Find is Get that also returns the key's mark in an era, or nil.
func (s *Shard) Find(db int, hash uint64, key string, era Era) (e *Entry, mark *Mark) {
	e, seg, at := s.find(db, hash, key)
	if e != nil {
		mark = seg.mark(era, at)
	}
	return e, mark
}

// find returns the entry for key and where it is. A lookup is one chain of loads, each waiting for the last, so it is all in one call.
func (s *Shard) find(db int, hash uint64, key string) (*Entry, *segment, spot) {
	t := s.tables[db].Load()
	if t == nil {
		return nil, nil, 0
	}
	seg := t.segment(positionOf(hash))
	g, tags := seg.home(positionOf(hash)), tagsOf(hash)
	if g < len(seg.marks) {
		seg.marks[g][0].Load() // so that its cache miss overlaps the group's
	}
	for range seg.groups {
		group := &seg.groups[g]
		control := atomic.LoadUint64(&group.control)
		for m := matches(control, tags); m != 0; m &= m - 1 {
			slot := firstSlot(m)
			if e := (*Entry)(atomic.LoadPointer(&group.slots[slot])); e != nil {
				if text, ok := e.keyOfLen(len(key)); ok && startsWith(text, key) {
					return e, seg, spotOf(g, slot)
				}
			}
		}
		if control < overflowOne {
			break
		}
		g = seg.next(g)
	}
	return nil, nil, 0
}

// own returns a database's table for writing.
func (s *Shard) own(db int) *Table {
	if t := s.tables[db].Load(); t != nil && t.gen == s.gen {
		return t
	}
	return s.adopt(db)
}

// adopt gives a database a table of the shard's generation, in place of one that is shared or absent.
func (s *Shard) adopt(db int) *Table {
	t := s.tables[db].Load()
	if t == nil {
		t = s.newTable(0)
	} else {
		t = t.resized(t.shift, s.gen)
	}
	s.Exchange(db, t)
	return t
}

// ownSegment returns the segment for position in a table that the shard owns, copied first if it is shared.
func (s *Shard) ownSegment(t *Table, position uint32) *segment {
	if seg := t.segment(position); seg.gen == s.gen {
		return seg
	}
	return s.adoptSegment(t, position)
}

func (s *Shard) adoptSegment(t *Table, position uint32) *segment {
	old := t.segment(position)
	seg := old.clone(s.gen, s.era)
	s.substitute(t, position, old, seg)
	return seg
}

// substitute puts a segment in the place of another that has the same keys in the same slots.
func (s *Shard) substitute(t *Table, position uint32, old, seg *segment) {
	grown := seg.size() - old.size()
	t.bytes, s.bytes = t.bytes+grown, s.bytes+grown
	t.point(position, seg)
	s.moves++
}

// reshape lets change move keys around position, and returns the database's table from then on.
func (s *Shard) reshape(db int, t *Table, position uint32, change func(*Table, Seed, Era, uint32) *Table) *Table {
	before := t.bytes
	next := change(t, s.seed, s.era, position)
	if s.bytes += next.bytes - before; next != t {
		s.tables[db].Store(next)
	}
	return next
}

// schedule notes that an entry in group g of a segment is due at the given time.
func (s *Shard) schedule(t *Table, seg *segment, g int, due int64) {
	if grown := seg.schedule(g, due); grown != 0 {
		t.bytes, s.bytes = t.bytes+grown, s.bytes+grown
	}
	if due < t.due {
		t.due = due
	}
}

// newTable returns an empty table that takes the given number of keys with few or no resizes.
func (s *Shard) newTable(keys int) *Table {
	shift := uint8(positionBits)
	for ; keys+keys/8 > capacity(maxGroups); keys /= 2 {
		shift--
	}
	t := newTable(shift, s.gen, tally{due: Never})
	t.bytes = t.ownSize()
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
		s.Exchange(db, s.newTable(keys))
	}
}

// Swap exchanges the tables of two databases.
func (s *Shard) Swap(a, b int) {
	if ta, tb := s.tables[a].Load(), s.tables[b].Load(); ta != tb {
		s.tables[a].Store(tb)
		s.tables[b].Store(ta)
		s.moves++
	}
}

// Exchange puts t, which may be nil for an empty one, in the place of a database's table, and returns that.
func (s *Shard) Exchange(db int, t *Table) *Table {
	old := s.tables[db].Load()
	if old == t {
		return old
	}
	s.tables[db].Store(t)
	s.moves++
	if old != nil {
		s.bytes, s.keys = s.bytes-old.bytes, s.keys-old.count
	}
	if t != nil {
		s.bytes, s.keys = s.bytes+t.bytes, s.keys+t.count
	}
	return old
}
