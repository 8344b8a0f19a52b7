package hashtable

import (
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Intersect, Subtract and Union treat tables as sets of keys, and return a new
// table with empty values. It has t's salt, so that each of t's segments gives
// rise to segments of exactly the right size, whatever becomes of the others.
//
// Looking a million keys up in another table misses the cache, and the TLB, at
// every step. So they do as a database's partitioned join does: they copy the
// other table's keys into one pile for each part of t, and then match a pile
// with its part while that is in the cache. All memory is read in order.

const (
	// partSegments is the size of a part, some 250 KB with short keys.
	partSegments = 16

	// workerEntries is the least work that is worth a goroutine, about a millisecond.
	workerEntries = 1 << 15

	cacheLine = 64
)

type operation int

const (
	intersect operation = iota
	subtract
	union
)

// Intersect returns the keys of t that other has. It is faster if t is the smaller.
func (t *Table) Intersect(other *Table) *Table { return t.combine(intersect, other) }

// Subtract returns the keys of t that other lacks.
func (t *Table) Subtract(other *Table) *Table { return t.combine(subtract, other) }

// Union returns the keys of both tables. It is faster if t is the larger.
func (t *Table) Union(other *Table) *Table { return t.combine(union, other) }

// A combination is one operation under way.
type combination struct {
	op       operation
	t, other *Table
	segments []*segment // t's, in order
	numbers  []int32    // for each element of t's directory, the index into segments
	piles    [][]pile   // by the worker that made them and by part; nil if keys are looked up instead
}

// A pile is keys. A short one is a byte of length and then its bytes.
type pile struct {
	short []byte
	long  []string
}

func (t *Table) combine(op operation, other *Table) *Table {
	c := combination{op: op, t: t, other: other, numbers: make([]int32, 0, len(t.dir))}
	for s := range t.segments(0, len(t.dir)) {
		for range t.span(s.depth) {
			c.numbers = append(c.numbers, int32(len(c.segments)))
		}
		c.segments = append(c.segments, s)
	}
	parts := make([][]*segment, (len(c.segments)+partSegments-1)/partSegments)
	workers := min(runtime.GOMAXPROCS(0), t.n/workerEntries+1)

	// Piling a key costs about half as much as a lookup that misses the cache.
	if op == union || other.n > workerEntries && other.n/2 < t.n {
		c.pileUp(workers, len(parts))
	}
	inParallel(workers, len(parts), func(_ int, jobs iter.Seq[int]) {
		m := matcher{combination: &c}
		for part := range jobs {
			parts[part] = m.combinePart(part)
		}
	})
	for _, s := range slices.Concat(parts...) {
		if s.depth > t.depth && crafted(s.depth-1, t.n+other.n) {
			return t.resalted().combine(op, other)
		}
	}
	return t.merged(parts)
}

func (c *combination) pileUp(workers, parts int) {
	sources := slices.Collect(c.other.segments(0, len(c.other.dir)))
	var bytes int64
	for _, s := range sources {
		bytes += int64(s.live())
	}
	expected := int(bytes / int64(workers*parts))
	c.piles = make([][]pile, workers)
	inParallel(workers, 0, func(worker int, _ iter.Seq[int]) {
		piles := make([]pile, parts)
		for i := range piles {
			piles[i].short = make([]byte, 0, expected+expected/16)
		}
		for i := worker; i < len(sources); i += workers {
			for offset := range sources[i].records {
				key := sources[i].keyAt(offset)
				p := &piles[c.numbers[c.t.index(c.t.hash(key))]/partSegments]
				if len(key) > MaxInline {
					p.long = append(p.long, key)
				} else {
					p.short = append(append(p.short, byte(len(key))), key...)
				}
			}
		}
		c.piles[worker] = piles
	})
}

// A matcher is one worker's state.
type matcher struct {
	*combination
	matches []matches // for each segment of the part
	keys    []string
	entries []entry
}

// matches is what the piles hold for one segment.
type matches struct {
	common [maxArena / headerSize / 64]uint64 // a bit for each record that they have too
	extra  []entry                            // in a union, the keys that the segment lacks
}

func (m *matcher) combinePart(part int) (result []*segment) {
	segments := m.segments[part*partSegments : min((part+1)*partSegments, len(m.segments))]
	if m.piles != nil {
		m.matchPiles(part, segments)
	}
	for i, s := range segments {
		m.keys = slices.Grow(m.keys[:0], int(s.n))
		m.entries = slices.Grow(m.entries[:0], int(s.n))
		switch {
		case m.op == union:
			m.keys = s.appendKeys(m.keys)
			m.entries = append(m.entries, m.matches[i].extra...)
		case m.piles == nil:
			m.keys = m.other.Select(s.appendKeys(m.keys), m.op == intersect)
		default:
			m.keys = m.matches[i].selectKeys(m.keys, s, m.op == intersect)
		}
		for _, key := range m.keys {
			m.entries = append(m.entries, entry{m.t.hash(key), pair{key: key}})
		}
		result = appendSegments(result, m.entries, s.depth)
	}
	return result
}

func (m *matcher) matchPiles(part int, segments []*segment) {
	if len(m.matches) < len(segments) {
		m.matches = make([]matches, len(segments))
	}
	for i, s := range segments {
		m.matches[i] = matches{extra: m.matches[i].extra[:0]}
		s.prefetch()
	}
	var keys [batchSize]string
	for _, piles := range m.piles {
		for short := view(piles[part].short); short != ""; {
			n := 0
			for ; n < batchSize && short != ""; n++ {
				end := 1 + int(short[0])
				keys[n], short = short[1:end], short[end:]
			}
			m.match(keys[:n])
		}
		for long := range slices.Chunk(piles[part].long, batchSize) {
			m.match(long)
		}
	}
}

func (m *matcher) match(keys []string) {
	var b batch
	b.lookUp(m.t, keys)
	for i, key := range keys {
		matches := &m.matches[m.numbers[m.t.index(b.hashes[i])]%partSegments]
		if m.op != union {
			bit := uint(b.slots[i].offset()) / headerSize
			matches.common[bit/64] |= uint64(oneIf(b.slots[i] != 0)) << (bit % 64)
		} else if b.slots[i] == 0 {
			matches.extra = append(matches.extra, entry{b.hashes[i], pair{key: key}})
		}
	}
}

// selectKeys fills keys, which has room for all of s's, with the common ones or the others.
func (m *matches) selectKeys(keys []string, s *segment, common bool) []string {
	flip := uint64(oneIf(!common))
	keys, n := keys[:s.n], 0
	for offset := range s.records {
		bit := uint(offset) / headerSize
		keys[n] = s.keyAt(offset)
		n += int(m.common[bit/64]>>(bit%64)&1 ^ flip)
	}
	return keys[:n]
}

// prefetch brings s into the cache, in the order in which memory is fastest.
func (s *segment) prefetch() {
	var touched slot
	for i := 0; i < len(s.slots); i += cacheLine / slotSize {
		touched |= s.slots[i]
	}
	for i := 0; i < len(s.arena); i += cacheLine {
		touched |= slot(s.arena[i])
	}
	runtime.KeepAlive(touched) // or the compiler would drop the loads
}

// appendSegments packs entries that share depth bits into as few segments as hold them.
func appendSegments(segments []*segment, entries []entry, depth uint8) []*segment {
	bytes := recordBytes(entries)
	if len(entries) > maxEntries || bytes > maxArena {
		if depth == 64 {
			return append(segments, &segment{depth: depth}) // combine starts again with another salt
		}
		low, high := partition(entries, depth)
		return appendSegments(appendSegments(segments, low, depth+1), high, depth+1)
	}
	s := newSegment(depth, len(entries)*9/8, bytes)
	s.fill(entries)
	return append(segments, s)
}

// merged returns the table of consecutive runs of segments that were hashed with
// t's salt, with sparse siblings merged.
func (t *Table) merged(parts [][]*segment) *Table {
	var segments []*segment
	var end uint64 // the hash after the last segment's
	for _, part := range parts {
		for _, s := range part {
			end += 1 << (64 - s.depth)
			// A segment is the higher of two siblings if it ends where their parent does.
			for len(segments) > 0 && mergeable(s, segments[len(segments)-1]) && end<<(s.depth-1) == 0 {
				s = t.rebuild(s.depth-1, segments[len(segments)-1], s)
				segments = segments[:len(segments)-1]
			}
			segments = append(segments, s)
		}
	}
	return assemble(t.salt, segments)
}

// inParallel runs work on so many goroutines, this one included, which share
// out the numbers below n.
func inParallel(workers, n int, work func(worker int, jobs iter.Seq[int])) {
	var next atomic.Int64
	jobs := func(yield func(int) bool) {
		for {
			if i := int(next.Add(1)) - 1; i >= n || !yield(i) {
				return
			}
		}
	}
	var wg sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { work(worker, jobs) })
	}
	work(0, jobs)
	wg.Wait()
}
