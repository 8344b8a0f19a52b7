package hashtable

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// batchSize is how many lookups Select has in flight: more than a core can
	// have cache misses outstanding, and few enough to stay in its first cache.
	batchSize = 64

	// partSize is about how many entries a goroutine takes at a time. That is a
	// millisecond of work, far more than it costs to start one.
	partSize = 1 << 15
)

// Select keeps those of keys that are in the table, or if present is false those
// that are not, in order and in place. It is several times as fast as Has on a
// large table, as each step is taken for a batch of keys in a loop with no
// branch to mispredict, so that their cache misses overlap.
func (t *Table) Select(keys []string, present bool) []string {
	var (
		hashes   [batchSize]uint64
		segments [batchSize]*segment
		slots    [batchSize]slot
		touched  slot
	)
	kept := keys[:0]
	for len(keys) > 0 {
		batch := keys[:min(len(keys), batchSize)]
		keys = keys[len(batch):]
		for i, key := range batch {
			hashes[i] = t.hash(key)
			segments[i] = t.segmentOf(hashes[i])
		}
		for i, s := range segments[:len(batch)] {
			touched |= s.slots[s.home(s.tag(hashes[i]))]
		}
		for i, s := range segments[:len(batch)] {
			tag := s.tag(hashes[i])
			slots[i] = s.slots[s.probe(s.home(tag), tag)]
		}
		for i, s := range segments[:len(batch)] {
			if offset := slots[i].offset(); offset < len(s.arena) {
				touched |= slot(s.arena[offset]) | slot(s.arena[min(offset+len(batch[i]), len(s.arena)-1)])
			}
		}
		for i, key := range batch {
			s, found := segments[i], slots[i] != 0
			if found && s.keyAt(slots[i].offset()) != key {
				_, found = s.find(hashes[i], key)
			}
			if found == present {
				kept = append(kept, key)
			}
		}
	}
	runtime.KeepAlive(touched) // or the compiler would drop the loads
	return kept
}

// Batches yields all keys, a few hundred at a time, in a slice that the caller
// may change and that is then reused.
func (t *Table) Batches(yield func(keys []string) bool) {
	keys := make([]string, 0, min(t.n, maxEntries))
	for s := range t.segments(0, len(t.dir)) {
		if !yield(s.appendKeys(keys)) {
			return
		}
	}
}

func (s *segment) appendKeys(keys []string) []string {
	for offset := range s.records {
		keys = append(keys, s.keyAt(offset))
	}
	return keys
}

// Filter returns a table of the keys that pick returns, with empty values. pick
// is given every key, in batches that it may change, by several goroutines at once.
//
// The result has t's salt, so each segment gives rise to one, of the right size.
func (t *Table) Filter(pick func(keys []string) []string) *Table {
	parts := make([][]*segment, t.parts(t.n))
	t.inParallel(len(parts), func(part, from, to int) {
		var entries [maxEntries]entry
		keys := make([]string, 0, min(t.n, maxEntries))
		for s := range t.segments(from, to) {
			picked := pick(s.appendKeys(keys))
			for i, key := range picked {
				entries[i] = entry{t.hash(key), pair{key: key}}
			}
			parts[part] = appendSegments(parts[part], entries[:len(picked)], s.depth)
		}
	})
	return t.join(parts)
}

// Union returns a table of the keys of t and other, with empty values. It is
// meant for an other that is no larger than t.
//
// The result has t's salt. The keys of other are first sorted into t's segments,
// and then each segment is combined with its share while it is in the cache.
func (t *Table) Union(other *Table) *Table {
	sources := make([]*segment, 0, len(other.dir))
	for s := range other.segments(0, len(other.dir)) {
		sources = append(sources, s)
	}
	shares := t.distribute(sources, other.n)
	parts := make([][]*segment, t.parts(t.n+other.n))
	t.inParallel(len(parts), func(part, from, to int) {
		var keys []string
		var entries []entry
		for i := from; i < to; i++ {
			s := t.dir[i]
			if i&(t.span(s.depth)-1) != 0 {
				continue
			}
			keys = keys[:0]
			for _, share := range shares {
				for _, r := range share[i] {
					keys = append(keys, sources[r>>16].keyAt(int(uint16(r))))
				}
			}
			keys = s.appendKeys(t.Select(keys, false))
			entries = entries[:0]
			for _, key := range keys {
				entries = append(entries, entry{t.hash(key), pair{key: key}})
			}
			parts[part] = appendSegments(parts[part], entries, s.depth)
		}
	})
	for _, s := range slices.Concat(parts...) {
		if s.depth > t.depth && crafted(s.depth-1, t.n+other.n) {
			return t.resalted().Union(other)
		}
	}
	return t.join(parts)
}

// A reference is a segment's number, and in the low 16 bits a record's offset.
type reference uint64

// distribute sorts the n keys of sources by their segment in t. Each goroutine
// makes its own lists, indexed by the start of the segment's run in the directory.
func (t *Table) distribute(sources []*segment, n int) [][][]reference {
	shares := make([][][]reference, min(runtime.GOMAXPROCS(0), n/partSize+1))
	run(len(shares), func(worker int) {
		lists := make([][]reference, len(t.dir))
		expected := n / len(shares) / len(t.dir)
		for i := worker * len(sources) / len(shares); i < (worker+1)*len(sources)/len(shares); i++ {
			for offset := range sources[i].records {
				j := t.index(t.hash(sources[i].keyAt(offset)))
				span := t.span(t.dir[j].depth)
				list := &lists[j&^(span-1)]
				if *list == nil {
					*list = make([]reference, 0, expected*span*9/8+8)
				}
				*list = append(*list, reference(i)<<16|reference(offset))
			}
		}
		shares[worker] = lists
	})
	return shares
}

// appendSegments packs entries that share depth bits into as few segments as hold them.
func appendSegments(segments []*segment, entries []entry, depth uint8) []*segment {
	bytes := recordBytes(entries)
	if len(entries) > maxEntries || bytes > maxArena {
		if depth == 64 {
			return append(segments, &segment{depth: depth}) // Union starts again with another salt
		}
		low, high := partition(entries, depth)
		return appendSegments(appendSegments(segments, low, depth+1), high, depth+1)
	}
	s := newSegment(depth, len(entries)*9/8, bytes)
	s.fill(entries)
	return append(segments, s)
}

// join returns the table of consecutive runs of segments that were hashed with
// t's salt, with sparse siblings merged.
func (t *Table) join(parts [][]*segment) *Table {
	var segments []*segment
	var end uint64 // the hash after the last segment's
	for _, part := range parts {
		for _, s := range part {
			end += 1 << (64 - s.depth)
			// A segment is the higher of two siblings if it ends where their parent does.
			for len(segments) > 0 && mergeable(s, segments[len(segments)-1]) && end<<(s.depth-1) == 0 {
				s = t.rebuild(s.depth-1, 0, segments[len(segments)-1], s)
				segments = segments[:len(segments)-1]
			}
			segments = append(segments, s)
		}
	}
	return assemble(t.salt, segments)
}

// parts returns into how many parts to cut the directory for a job of n entries.
func (t *Table) parts(n int) int { return min(n/partSize+1, len(t.dir)) }

// inParallel calls fn with each of so many ranges of the directory.
func (t *Table) inParallel(parts int, fn func(part, from, to int)) {
	bound := func(part int) int { return int(int64(part) * int64(len(t.dir)) / int64(parts)) }
	run(parts, func(part int) { fn(part, bound(part), bound(part+1)) })
}

// run calls fn with every number below n, on all cores.
func run(n int, fn func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			fn(i)
		}
	}
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
}
