package hashtable

import "iter"

// craftedDepth is as deep as 500 million evenly spread keys make the directory.
const craftedDepth = 20

// crafted reports whether a segment of a depth, in a table of n entries, can
// only be full because its keys were chosen to collide.
func crafted(depth uint8, n int) bool { return depth >= craftedDepth && n>>depth == 0 }

// assemble returns the table made of new segments that cover all hashes in order.
func assemble(salt uint64, segments []*segment) *Table {
	t := &Table{salt: salt}
	for _, s := range segments {
		t.depth = max(t.depth, s.depth)
	}
	t.dir = make([]*segment, 1<<t.depth)
	t.install(0, segments)
	return t
}

// span returns how many elements of the directory point at a segment of a depth.
func (t *Table) span(depth uint8) int { return 1 << (t.depth - depth) }

// segments yields each segment whose run of the directory starts in [from, to).
func (t *Table) segments(from, to int) iter.Seq[*segment] {
	return func(yield func(*segment) bool) {
		for i := from; i < to; {
			s := t.dir[i]
			span := t.span(s.depth)
			if i&(span-1) == 0 && !yield(s) {
				return
			}
			i = i&^(span-1) + span
		}
	}
}

// install points the directory, from element i on, at new segments.
func (t *Table) install(i int, segments []*segment) {
	for _, s := range segments {
		s.gen = t.gen
		t.count(s, 1)
		for range t.span(s.depth) {
			t.dir[i] = s
			i++
		}
	}
}

// count adds s to the table's totals, or with a sign of -1 takes it out.
func (t *Table) count(s *segment, sign int) {
	t.n += sign * int(s.n)
	t.bytes += int64(sign) * s.size()
	t.widest = max(t.widest, uint16(len(s.slots)))
	if s.depth == t.depth {
		t.deepest += int32(sign)
	}
}

// replace puts new segments in the place of all that share depth bits with hash.
func (t *Table) replace(hash uint64, depth uint8, segments ...*segment) {
	for _, s := range segments {
		if s.depth > t.depth {
			t.resizeDirectory(s.depth)
		}
	}
	first := t.index(hash) &^ (t.span(depth) - 1)
	for s := range t.segments(first, first+t.span(depth)) {
		t.count(s, -1)
	}
	t.install(first, segments)
	for t.deepest == 0 {
		t.resizeDirectory(t.depth - 1)
	}
}

func (t *Table) resizeDirectory(depth uint8) {
	dir := make([]*segment, 1<<depth)
	t.deepest = 0
	for i := range dir {
		dir[i] = t.segmentOf(uint64(i) << (64 - depth))
		if dir[i].depth == depth {
			t.deepest++
		}
	}
	t.dir, t.depth = dir, depth
}

// makeRoom takes one step towards room for a record of need bytes in the
// segment of hash, which t owns. A split may leave the segment as full as it was.
func (t *Table) makeRoom(hash uint64, need int) {
	s := t.segmentOf(hash)
	overflows := len(s.arena)+need > maxArena
	switch {
	case cap(s.arena) == 0 && t.shareEntries > 0:
		t.replace(hash, s.depth, newSegment(s.depth, int(t.shareEntries), max(int(t.shareBytes), need)))
	case s.n == maxEntries || overflows && s.live()+need > maxArena*3/4:
		t.split(hash)
	default:
		t.count(s, -1)
		s.grow(need)
		t.count(s, 1)
	}
}

func (t *Table) split(hash uint64) {
	s := t.segmentOf(hash)
	if crafted(s.depth, t.n) {
		*t = *t.resalted()
		return
	}
	var buf [maxEntries]entry
	low, high := partition(t.appendEntries(buf[:0], s), s.depth)
	t.replace(hash, s.depth, pack(low, s.depth+1), pack(high, s.depth+1))
}

// resalted returns a copy with another salt. It is the way out when someone who
// knows the salt sends keys that no split separates, and the one thing that
// upsets a scan.
func (t *Table) resalted() *Table {
	fresh := New(t.hash("next salt"), 0, 0)
	fresh.gen, fresh.dir[0].gen = t.gen, t.gen
	for key, value := range t.All() {
		fresh.Add(key, value)
	}
	return fresh
}

// shrink merges the segment of hash with its siblings while both are sparse,
// and frees what it does not need.
func (t *Table) shrink(hash uint64) {
	t.shareEntries, t.shareBytes = 0, 0
	s := t.segmentOf(hash)
	for s.sparse() {
		sibling := t.segmentOf(hash ^ 1<<(64-s.depth))
		if !mergeable(s, sibling) {
			break
		}
		s = t.rebuild(s.depth-1, s, sibling)
		t.replace(hash, s.depth, s)
	}
	if s.wasteful() {
		t.replace(hash, s.depth, t.rebuild(s.depth, s))
	}
}

func mergeable(s, sibling *segment) bool {
	return s.depth == sibling.depth && s.sparse() && sibling.sparse()
}

// An entry is on its way from one segment to another.
type entry struct {
	hash uint64
	pair
}

func (t *Table) appendEntries(entries []entry, s *segment) []entry {
	for offset := range s.records {
		key, value := s.at(offset)
		entries = append(entries, entry{t.hash(key), pair{key, value}})
	}
	return entries
}

// rebuild returns one segment with the entries of some others.
func (t *Table) rebuild(depth uint8, from ...*segment) *segment {
	var buf [maxEntries]entry
	entries := buf[:0]
	for _, s := range from {
		entries = t.appendEntries(entries, s)
	}
	return pack(entries, depth)
}

// partition reorders entries by the bit of the hash that follows depth bits.
func partition(entries []entry, depth uint8) (low, high []entry) {
	n := 0
	for i := range entries {
		// Swapping regardless is cheaper than a branch that is wrong half the time.
		e := entries[i]
		entries[i], entries[n] = entries[n], e
		n += int(^e.hash << (depth & 63) >> 63)
	}
	return entries[:n], entries[n:]
}

func recordBytes(entries []entry) (bytes int) {
	for i := range entries {
		bytes += recordSize(entries[i].key, entries[i].value)
	}
	return bytes
}

// pack returns a segment of entries that has room to grow.
func pack(entries []entry, depth uint8) *segment {
	bytes := recordBytes(entries)
	s := newSegment(depth, len(entries)*3/2, bytes+bytes/4)
	s.fill(entries)
	return s
}

// fill adds distinct entries, for which s has room.
func (s *segment) fill(entries []entry) {
	for i := range entries {
		e := &entries[i]
		var offset int
		if spills(e.key, e.value) {
			offset = s.appendSpilled(e.key, e.value)
		} else {
			offset = s.appendInline(e.key, e.value)
		}
		s.link(s.vacancy(s.tag(e.hash)), e.hash, offset)
	}
}
