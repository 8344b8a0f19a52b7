package engine

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/evict"
	"github.com/ember/ember/internal/keyspace"
)

const (
	// sampleSize is how many keys of a shard compete for an eviction.
	sampleSize = 10
	// resampleEvery renews a shard's bar after so many newcomers have lost to it, on average.
	resampleEvery = 16
	// acrossEvery leaves one eviction in so many to a comparison of several shards, which keeps them in balance.
	acrossEvery = 16
	// nearVictims is the most that a write evicts from its own shard. A large value takes the rest from all.
	nearVictims = 3
	// acrossBatch is the most that evictAcross takes from a shard's worth of keys in one commit.
	acrossBatch = 16
)

// written is the keys that an edit wrote, which the evictions that it causes spare.
type written struct {
	last *keyspace.Entry
	db   int
	hash uint64
	// earlier has the hashes of the others, sorted by fit. They are spared only while there is something else to evict.
	earlier []uint64
}

func (w *written) add(entry *keyspace.Entry, db int, hash uint64) {
	if w.last != nil && (w.hash != hash || w.db != db) {
		w.earlier = append(w.earlier, w.hash)
	}
	w.last, w.db, w.hash = entry, db, hash
}

func (e *Edit) spares(w *written, entry *keyspace.Entry) bool {
	if entry == w.last || len(w.earlier) == 0 {
		return entry == w.last
	}
	_, found := slices.BinarySearch(w.earlier, e.g.seed.Hash(entry.Key()))
	return found
}

// roll returns a number below n. It is cheap and repeats from run to run, which is all that sampling needs.
func (e *Edit) roll(n uint64) uint64 {
	e.dice = e.dice*6364136223846793005 + e.held*0x9e3779b97f4a7c15 + 1442695040888963407
	x, _ := bits.Mul64(e.dice, n)
	return x
}

func (e *Edit) markStored(isNew bool) {
	at := &e.at
	u, s, entry := e.g.usage.Load(), at.shard, at.Entry
	var size int64
	if entry.Kind() == keyspace.String {
		size = entry.Size()
	}
	u.Stored(at.Mark, isNew, size, at.Hash, &s.lfu)
	if !isNew {
		return
	}
	if u.policy.ByFrequency() {
		s.lfu.Enter(at.DB, at.Hash, s.data.Keys())
	}
	if e.roll(uint64(s.data.Keys())) == 0 {
		u.Tick()
	}
}

// A victim is the worst key seen so far.
type victim struct {
	keyspace.Candidate
	db    int
	score uint64
	seen  int
}

// consider samples a shard from the position of hash on, and makes v the worst of those keys and itself.
func (e *Edit) consider(v *victim, s *shard, hash uint64, spared *written) {
	policy := e.g.memory.Policy
	db, ok := e.pickDB(s, policy.Volatile())
	if !ok {
		return
	}
	scorer, marked := e.scorer(), policy.ByFrequency() || policy.ByRecency()
	s.data.Sample(db, hash, sampleSize, policy.Volatile(), func(c keyspace.Candidate) {
		v.seen++
		var score uint64
		switch {
		case marked:
			score = uint64(scorer.Score(c.Mark))
		case policy == evict.VolatileTTL:
			score = uint64(c.Entry.Deadline()) ^ 1<<63
		default:
			score = e.roll(math.MaxUint64)
		}
		if (score < v.score || v.Entry == nil) && !e.spares(spared, c.Entry) {
			v.Candidate, v.db, v.score = c, db, score
		}
	})
}

// pickDB chooses a database by how many keys that could be evicted it has in a shard.
func (e *Edit) pickDB(s *shard, timedOnly bool) (db int, ok bool) {
	if keys, timed := s.data.Len(0); keys == s.data.Keys() {
		return 0, timed > 0 || keys > 0 && !timedOnly
	}
	total := 0
	for other := range keyspace.Databases {
		keys, timed := s.data.Len(other)
		if timedOnly {
			keys = timed
		}
		if total += keys; keys > 0 && e.roll(uint64(total)) < uint64(keys) {
			db = other
		}
	}
	return db, total > 0
}

func (e *Edit) evict(db int, c keyspace.Candidate) {
	key := c.Entry.Key()
	at := e.seek(db, key)
	s, hash := at.shard, at.Hash
	if e.erase(); e.Passed(c.Entry.Deadline()) {
		e.countExpired()
	} else {
		e.notify(db, event.Evicted, key)
		s.evicted++
	}
	if u := e.g.usage.Load(); u.era != 0 {
		u.Evicted(c.Mark, hash, &s.lfu, s.data.Keys())
	}
	if keys, _ := s.data.Len(db); keys == 0 {
		s.data.Exchange(db, nil) // under a small limit, empty tables matter
	}
}

// evictNear makes room in a shard that has outgrown its grant, as far as it can do so fairly.
func (e *Edit) evictNear(s *shard) {
	for i := 0; i < nearVictims && s.bytes() > s.granted; i++ {
		db, newcomer := e.newcomer(s)
		scorer := e.scorer()
		if newcomer.Entry != nil && scorer.Challenge(newcomer.Mark) <= s.lfu.Bar && e.roll(resampleEvery) != 0 {
			e.evict(db, newcomer)
			continue
		}
		var v victim
		e.consider(&v, s, e.roll(math.MaxUint64), &e.written)
		if v.Entry == nil || v.seen < sampleSize/2 {
			return
		}
		if newcomer.Entry != nil {
			if s.lfu.Bar = scorer.Worth(v.Mark); scorer.Challenge(newcomer.Mark) <= s.lfu.Bar {
				e.evict(db, newcomer)
				continue
			}
		}
		if e.roll(acrossEvery) == 0 {
			return
		}
		e.evict(v.db, v.Candidate)
	}
}

// newcomer takes the oldest key out of the shard's window, if it can be evicted.
func (e *Edit) newcomer(s *shard) (db int, c keyspace.Candidate) {
	n, ok := s.lfu.Leave()
	if !ok {
		return 0, c
	}
	if s.data.Large(n.DB()) {
		s.expectLeaving()
	}
	if c = s.data.Recall(&e.at.Place, n.DB(), uint64(n)); c.Entry == nil {
		return 0, c
	}
	e.at.key, e.at.shard = c.Entry.Key(), s // it is usually the one to go
	if e.spares(&e.written, c.Entry) || e.g.memory.Policy.Volatile() && c.Entry.Deadline() == 0 {
		return 0, keyspace.Candidate{}
	}
	return n.DB(), c
}

// expectLeaving fetches what the shard's next two evictions will need, a step at a time: each has four cache misses.
func (s *shard) expectLeaving() {
	if n, ok := s.lfu.Leaving(0); ok {
		s.data.ExpectEntry(n.DB(), uint64(n))
		s.lfu.ExpectGhost(uint64(n))
	}
	if n, ok := s.lfu.Leaving(1); ok {
		s.data.Expect(n.DB(), uint64(n))
	}
}

func (e *Edit) scorer() (s evict.Scorer) {
	if u := e.g.usage.Load(); u.era != 0 {
		return u.Scorer()
	}
	return s
}

func (g *Engine) crowded() bool {
	limit := g.Limit()
	return limit.Bytes > 0 && limit.Policy != evict.NoEviction && g.memory.granted.Load() > limit.Bytes
}

// evictAcross evicts until the store is within its limit or has only the last key
// spared left to evict. It compares a run of shards, as long as it takes to get a full sample.
func (g *Engine) evictAcross(spared written) {
	for width, more := 2, g.crowded(); more; {
		set := bits.RotateLeft64(allShards>>(keyspace.Shards-width), g.rng.IntN(keyspace.Shards))
		var enough bool
		if !g.runUpkeep(set, func(e *Edit) { more, enough = e.evictAmongHeld(&spared) }) {
			return
		}
		if !enough {
			width = min(4*width, keyspace.Shards)
		}
	}
}

// evictAmongHeld reports whether more is to be evicted, and whether the held shards had enough keys to choose from.
func (e *Edit) evictAmongHeld(spared *written) (more, enough bool) {
	m := &e.g.memory
	if !m.active || m.Policy == evict.NoEviction {
		return false, true
	}
	if spared.last != nil && e.held&bitOf(spared.hash) != 0 { // it may have been written again
		spared.last = e.g.shardOf(spared.hash).data.Get(spared.db, spared.hash, spared.last.Key())
	}
	for range acrossBatch {
		if e.trimGrants() <= m.Bytes {
			return false, true
		}
		var v victim
		for s := range e.g.each(e.held) {
			e.consider(&v, s, e.roll(math.MaxUint64), spared)
		}
		switch {
		case e.held != allShards && (v.seen < 2*sampleSize || v.Entry == nil):
			return true, false
		case v.Entry != nil:
			e.evict(v.db, v.Candidate)
		case len(spared.earlier) > 0:
			spared.earlier = nil
		case v.seen == 0 || e.onlyKey():
			m.stuck.Store(v.seen == 0 && m.Policy.Volatile())
			return false, true
		}
	}
	return true, true
}

// onlyKey reports whether just one key could be evicted. All shards are held.
func (e *Edit) onlyKey() bool {
	total := 0
	for db := range keyspace.Databases {
		keys, timed := e.In(db).Len()
		if e.g.memory.Policy.Volatile() {
			keys = timed
		}
		total += keys
	}
	return total <= 1
}

// trimGrants gives back all that the held shards do not use, and returns the sum of the grants.
func (e *Edit) trimGrants() int64 {
	var change int64
	for s := range e.g.each(e.held) {
		change += s.bytes() - s.granted
		s.granted = s.bytes()
	}
	return e.g.memory.granted.Add(change)
}
