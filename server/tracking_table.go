package server

import (
	"cmp"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ember/ember/internal/event"
)

const readerShards = 64

// A readerTable says who has read each key since it last changed. As in Redis, a key is its name in any database.
type readerTable struct {
	seed   maphash.Seed
	keys   atomic.Int64
	pairs  atomic.Int64 // of a key and a reader
	shards [readerShards]readerShard
}

type readerShard struct {
	mu      sync.Mutex
	readers map[string][]*tracker // by id; some may have stopped
	_       [48]byte              // the rest of a cache line
}

func (t *readerTable) shardOf(key string) *readerShard {
	return &t.shards[maphash.String(t.seed, key)%readerShards]
}

// add notes that r reads key.
func (t *readerTable) add(key string, r *tracker) {
	s := t.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	readers := s.readers[key]
	byID := func(other *tracker, id int64) int { return cmp.Compare(other.id, id) }
	if at, found := slices.BinarySearchFunc(readers, r.id, byID); found {
		readers[at] = r // the client may have turned tracking off and on
		return
	}
	before := len(readers)
	if readers == nil {
		t.keys.Add(1)
		if s.readers == nil {
			s.readers = make(map[string][]*tracker)
		}
	} else if len(readers) == cap(readers) {
		readers = slices.DeleteFunc(readers, (*tracker).stopped)
	}
	at, _ := slices.BinarySearchFunc(readers, r.id, byID)
	s.readers[strings.Clone(key)] = slices.Insert(readers, at, r)
	t.pairs.Add(int64(len(readers) + 1 - before))
}

// take forgets a key, and returns its readers.
func (t *readerTable) take(key string) []*tracker {
	s := t.shardOf(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	readers := s.readers[key]
	if readers != nil {
		delete(s.readers, key)
		t.keys.Add(-1)
		t.pairs.Add(-int64(len(readers)))
	}
	return readers
}

// anyKey returns some key of the shard.
func (s *readerShard) anyKey() (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.readers {
		return key, true
	}
	return "", false
}

// trim invalidates keys at random until there are at most limit, unless that is 0.
func (t *readerTable) trim(limit int64) {
	for limit > 0 && t.keys.Load() > limit {
		if key, ok := t.shards[rand.IntN(readerShards)].anyKey(); ok {
			for _, r := range t.take(key) {
				r.invalidate([]string{key})
			}
		}
	}
}

func (t *readerTable) clear() {
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		t.keys.Add(-int64(len(s.readers)))
		for _, readers := range s.readers {
			t.pairs.Add(-int64(len(readers)))
		}
		s.readers = nil
		s.mu.Unlock()
	}
}

// A prefixTable says who follows each prefix in broadcast mode.
type prefixTable struct {
	followers map[string]map[*tracker]struct{}
	lengths   map[int]int // how many prefixes have each length
}

func (t *prefixTable) add(prefix string, r *tracker) {
	if t.followers == nil {
		t.followers, t.lengths = make(map[string]map[*tracker]struct{}), make(map[int]int)
	}
	if t.followers[prefix] == nil {
		t.followers[prefix] = make(map[*tracker]struct{})
		t.lengths[len(prefix)]++
	}
	t.followers[prefix][r] = struct{}{}
}

func (t *prefixTable) remove(prefix string, r *tracker) {
	if delete(t.followers[prefix], r); len(t.followers[prefix]) > 0 {
		return
	}
	delete(t.followers, prefix)
	if t.lengths[len(prefix)]--; t.lengths[len(prefix)] == 0 {
		delete(t.lengths, len(prefix))
	}
}

// broadcast sends, for each prefix, one message with the keys that a commit by author changed.
func (t *prefixTable) broadcast(author *tracker, events []event.Event) {
	type change struct {
		prefix, key string
		own         bool
	}
	changes := make([]change, 0, 4)
	for _, e := range events {
		if !changesKey(e.Op) {
			continue
		}
		for n := range t.lengths {
			if n <= len(e.Key) && t.followers[e.Key[:n]] != nil {
				changes = append(changes, change{e.Key[:n], e.Key, commanded(e.Op)})
			}
		}
	}
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(strings.Compare(a.prefix, b.prefix), strings.Compare(a.key, b.key))
	})
	for len(changes) > 0 {
		prefix := changes[0].prefix
		var all, others []string
		for ; len(changes) > 0 && changes[0].prefix == prefix; changes = changes[1:] {
			if all = append(all, changes[0].key); !changes[0].own {
				others = append(others, changes[0].key)
			}
		}
		all, others = slices.Compact(all), slices.Compact(others)
		for r := range t.followers[prefix] {
			if r != author || !r.ignoresOwn() {
				r.invalidate(all)
			} else if others != nil {
				r.invalidate(others)
			}
		}
	}
}
