package engine

import "slices"

// PrefetchSize is the most keys or members that one call prefetches.
const PrefetchSize = 64

// lead is how many commands before its own a key's entry is fetched. Its group is fetched twice as early.
const lead = 4

// A Lookahead makes a run of commands on a large store faster, and has no other effect. It
// fetches each one's memory while earlier ones run. A nil one does nothing.
type Lookahead struct {
	g      *Engine
	db     int
	n, at  int
	hashes [PrefetchSize]uint64
}

// Start takes the key of each command to come. The scope must be valid.
func (l *Lookahead) Start(sc Scope, keys []string) {
	l.g, l.db, l.n, l.at = sc.session.Engine, sc.db, 0, 0
	if len(keys) == 0 || !l.g.shardFor(keys[0]).data.Large(l.db) {
		return
	}
	for i, key := range keys {
		l.hashes[i] = l.g.seed.Hash(key)
	}
	for l.n, l.at = len(keys), -2*lead; l.at < 0; {
		l.step()
	}
}

// Step is called before each of the commands.
func (l *Lookahead) Step() {
	if l != nil && l.at+lead < l.n {
		l.step()
	}
}

func (l *Lookahead) step() {
	if i := l.at + 2*lead; i < l.n {
		l.g.shardOf(l.hashes[i]).data.Expect(l.db, l.hashes[i])
	}
	if i := l.at + lead; 0 <= i && i < l.n {
		l.g.shardOf(l.hashes[i]).data.ExpectEntry(l.db, l.hashes[i])
	}
	l.at++
}

// Expect overlaps the cache misses of a command that is about to look up several keys.
func (v View) Expect(keys []string) {
	if len(keys) > 1 {
		v.expect(keys[:min(len(keys), maxExpected)])
	}
}

// maxExpected is about as many keys as the cache keeps until they are used.
const maxExpected = 2048

func (v View) expect(keys []string) {
	if !v.g.shardFor(keys[0]).data.Large(v.db) {
		return
	}
	var hashes [PrefetchSize]uint64
	for some := range slices.Chunk(keys, PrefetchSize) {
		for i, key := range some {
			hashes[i] = v.g.seed.Hash(key)
			v.g.shardOf(hashes[i]).data.Expect(v.db, hashes[i])
		}
		for _, hash := range hashes[:len(some)] {
			v.g.shardOf(hash).data.ExpectEntry(v.db, hash)
		}
	}
}

// PrefetchMembers makes coming lookups of members or fields of the value at key faster. It never waits for a lock.
func (sc Scope) PrefetchMembers(key string, members []string) {
	g := sc.session.Engine
	hash := g.seed.Hash(key)
	s := g.shardOf(hash)
	if e := sc.session.retained; e == nil || e.held&bitOf(hash) == 0 {
		if !s.mu.TryRLock() {
			return
		}
		defer s.mu.RUnlock()
	}
	if entry := s.data.Get(sc.db, hash, key); entry != nil {
		if value, ok := entry.Value().(interface{ Prefetch(members []string) }); ok {
			value.Prefetch(members)
		}
	}
}
