package engine

import (
	"slices"

	"github.com/ember/ember/internal/keyspace"
)

// PrefetchSize is the most keys or members that one call prefetches.
const PrefetchSize = keyspace.PrefetchSize

// Prefetch makes coming commands on keys faster, and has no other effect. The scope must be valid.
func (sc Scope) Prefetch(keys []string) { sc.session.Engine.prefetch(sc.db, keys) }

// Expect is Prefetch for a command that is about to look up several keys that it has claimed.
func (v View) Expect(keys []string) {
	if len(keys) > 2 {
		v.expect(keys)
	}
}

func (v View) expect(keys []string) {
	if v.g.shardFor(keys[0]).data.Large() {
		for some := range slices.Chunk(keys[:min(len(keys), maxExpected)], PrefetchSize) {
			v.g.prefetch(v.db, some)
		}
	}
}

// maxExpected is about as many keys as the cache keeps until they are used.
const maxExpected = 2048

func (g *Engine) prefetch(db int, keys []string) {
	var p keyspace.Prefetch
	for _, key := range keys {
		hash := g.seed.Hash(key)
		p.Add(&g.shardOf(hash).data, db, hash)
	}
	p.Run()
}

// PrefetchMembers is Prefetch for members or fields of the value at key. It never waits for a lock.
func (sc Scope) PrefetchMembers(key string, members []string) {
	g := sc.session.Engine
	hash := g.seed.Hash(key)
	s := g.shardOf(hash)
	if !s.mu.TryRLock() {
		return
	}
	defer s.mu.RUnlock()
	if entry := s.data.Get(sc.db, hash, key); entry != nil {
		if value, ok := entry.Value().(interface{ Prefetch(members []string) }); ok {
			value.Prefetch(members)
		}
	}
}
