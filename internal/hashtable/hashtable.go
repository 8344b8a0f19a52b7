// Package hashtable maps byte strings to byte strings. It is the large form of
// a set (empty values) and of a hash, and a sorted set's index of scores.
//
// It is an extendible hash table. The top bits of a key's hash pick an element
// of a directory, which points at a segment of a few hundred entries. A segment
// of depth d holds the keys that share d top bits, and so fills a run of the
// directory. A full segment splits in two and two sparse siblings merge, so no
// write rehashes more than a segment, and a clone shares every segment until it
// writes to it.
//
//	hash       | d bits: segment | 16 bits: tag | unused |
//
//	directory  [00] [01] [10] [11]
//	             \  /     |    |
//	           depth 1    2    2
//
//	segment    slots  [ ][tag,offset][tag,offset][ ][tag,offset] ...
//	           arena  [3 1 k e y v][dead][2 0 i d] ...
//
// A lookup misses the cache twice, in the slots and in the arena, and a lookup
// of an absent key once. Neither holds pointers, so the collector has a few
// words to trace for each segment. An entry costs its bytes, two for their
// lengths and about six of slots. One too long for the arena is kept beside it
// as two strings, which no split, copy or compaction has to move.
//
// Segments and slots both follow the order of the hashes, so a position in that
// order is a cursor that outlives any resize.
//
// # Views
//
// Keys and values are returned without copying. An arena is only appended to,
// and is replaced rather than compacted, so a returned key never changes, though
// it keeps up to 32 KB alive. A returned value changes only if its key is given
// another value. A string of over [MaxInline] bytes is no view, and never changes.
//
// A Table allows many readers or one writer.
package hashtable

import (
	"iter"
	"slices"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/ember/ember/internal/heap"
	"github.com/ember/ember/internal/relaxed"
)

// Table is a hash table. Make one with [New].
type Table struct {
	dir     []*segment // 1<<depth elements
	salt    uint64
	gen     uint64 // segments of any other generation are shared, and copied before a write
	bytes   int64  // heap bytes of all segments
	n       int
	deepest int32  // segments as deep as the directory, which halves when none is left
	widest  uint16 // no segment has more slots
	depth   uint8

	// What New expects a segment to hold, or zero.
	shareEntries, shareBytes uint16
}

// New returns an empty table that hashes with the given salt, laid out for n
// entries whose key and value together average entryBytes. Each segment gets its
// room with its first entry, so that an n that is far too high costs little.
func New(salt uint64, n, entryBytes int) *Table {
	record := headerSize + min(entryBytes, MaxInline)
	// The margin keeps most segments from splitting when they get more than their share.
	fits := min(maxEntries, maxArena/record) * 7 / 8
	var depth uint8
	for n>>depth > fits {
		depth++
	}
	if depth == 0 {
		return assemble(salt, []*segment{newSegment(0, n, n*record)})
	}
	segments := make([]*segment, 1<<depth)
	for i := range segments {
		segments[i] = newSegment(depth, 0, 0)
	}
	t := assemble(salt, segments)
	share := n >> depth
	share += share / 10
	t.shareEntries, t.shareBytes = uint16(share), uint16(share*record)
	return t
}

// Len returns the number of entries.
func (t *Table) Len() int { return t.n }

// Size returns the heap bytes that the table takes, counting what it shares with clones.
func (t *Table) Size() int64 {
	return heap.Size(int(unsafe.Sizeof(*t))) + heap.SizeWithPointers(len(t.dir)*pointerSize) + t.bytes
}

// Clone returns a table with the same entries that shares t's segments. t must
// not be written while the clone is in use.
func (t *Table) Clone() *Table {
	c := *t
	c.dir = slices.Clone(t.dir)
	c.gen++
	return &c
}

func (t *Table) hash(key string) uint64 { return xxh3.HashStringSeed(key, t.salt) }

// index returns the element of the directory for a hash.
func (t *Table) index(hash uint64) int { return int(hash >> 1 >> ((63 - t.depth) & 63)) }

func (t *Table) segmentOf(hash uint64) *segment { return t.dir[t.index(hash)] }

// Place is the result of looking a key up. It is valid until the next write.
type Place struct {
	segment *segment
	hash    uint64
	slot    int // the key's slot, or the empty one where the search ended
	found   bool
}

// Found reports whether the key is in the table.
func (p Place) Found() bool { return p.found }

// Value returns the key's value, or "" if it is absent.
func (p Place) Value() (value string) {
	if p.found {
		_, value = p.segment.at(p.segment.slots[p.slot].offset())
	}
	return value
}

// Find looks key up, for reading and then [Table.Put] or [Table.Remove].
func (t *Table) Find(key string) Place {
	hash := t.hash(key)
	s := t.segmentOf(hash)
	i, found := s.find(hash, key)
	return Place{s, hash, i, found}
}

// findToAdd is Find that meanwhile fetches the memory that a new record would go to.
func (t *Table) findToAdd(key, value string) Place {
	hash := t.hash(key)
	s := t.segmentOf(hash)
	if end := len(s.arena) + recordSize(key, value); t.n >= prefetchFrom && end <= cap(s.arena) {
		room := s.arena[len(s.arena):end]
		relaxed.Prefetch(unsafe.Pointer(&room[0]))
		relaxed.Prefetch(unsafe.Pointer(&room[len(room)-1]))
	}
	i, found := s.find(hash, key)
	return Place{s, hash, i, found}
}

// Get returns the value of key.
func (t *Table) Get(key string) (value string, ok bool) {
	hash := t.hash(key)
	s := t.segmentOf(hash)
	i, ok := s.find(hash, key)
	if ok {
		_, value = s.at(s.slots[i].offset())
	}
	return value, ok
}

// Has reports whether key is in the table.
func (t *Table) Has(key string) bool { return t.Find(key).found }

// Set gives key a value and reports whether the key is new.
func (t *Table) Set(key, value string) (added bool) {
	p := t.findToAdd(key, value)
	t.Put(p, key, value)
	return !p.found
}

// Add inserts key unless it is there already, and reports whether it did.
func (t *Table) Add(key, value string) (added bool) {
	p := t.findToAdd(key, value)
	if !p.found {
		t.insert(p, key, value)
	}
	return !p.found
}

// Delete removes key and reports whether it was there.
func (t *Table) Delete(key string) (found bool) {
	p := t.Find(key)
	t.Remove(p)
	return p.found
}

// Put gives a value to key, whose place is p.
func (t *Table) Put(p Place, key, value string) {
	if p.found {
		s := t.own(p)
		t.bytes -= s.spilledBytes
		done := s.overwrite(s.slots[p.slot].offset(), value)
		t.bytes += s.spilledBytes
		if done {
			return
		}
		t.Remove(Place{s, p.hash, p.slot, true})
		p = t.Find(key)
	}
	t.insert(p, key, value)
}

func (t *Table) insert(p Place, key, value string) {
	s := t.own(p)
	for need := recordSize(key, value); !s.hasRoom(need); {
		t.makeRoom(p.hash, need)
		p = t.Find(key)
		s = p.segment
	}
	t.n++
	if !spills(key, value) {
		s.link(p.slot, p.hash, s.appendInline(key, value))
		return
	}
	t.bytes -= s.size()
	s.link(p.slot, p.hash, s.appendSpilled(strings.Clone(key), strings.Clone(value)))
	t.bytes += s.size()
}

// Remove deletes the entry at p, if there is one.
func (t *Table) Remove(p Place) {
	if !p.found {
		return
	}
	s := t.own(p)
	t.bytes -= s.spilledBytes
	s.remove(p.slot)
	t.bytes += s.spilledBytes
	t.n--
	if s.sparse() || s.wasteful() {
		t.shrink(p.hash)
	}
}

// own returns p's segment, or a copy of it in its place if it is shared.
func (t *Table) own(p Place) *segment {
	if p.segment.gen == t.gen {
		return p.segment
	}
	s := p.segment.clone()
	t.replace(p.hash, s.depth, s)
	return s
}

// All yields every entry. The table must not be written meanwhile.
func (t *Table) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for s := range t.segments(0, len(t.dir)) {
			for offset := range s.records {
				if !yield(s.at(offset)) {
					return
				}
			}
		}
	}
}

// Copies is All with values that stay valid for ever. It allocates once for each segment.
func (t *Table) Copies(yield func(key, value string) bool) {
	for s := range t.segments(0, len(t.dir)) {
		frozen := segment{arena: slices.Clone(s.arena), spilled: s.spilled}
		for offset := range frozen.records {
			if !yield(frozen.at(offset)) {
				return
			}
		}
	}
}

// Keep returns a key or a value of a table as a string that never changes, and keeps no arena alive.
func Keep(s string) string {
	if len(s) > MaxInline {
		return s
	}
	return strings.Clone(s)
}
