package engine

import "github.com/ember/ember/internal/keyspace"

// PrefetchSize is the most keys or members that one call prefetches.
const PrefetchSize = keyspace.PrefetchSize

// Prefetch makes coming commands on keys faster, and has no other effect. The scope must be valid.
func (sc Scope) Prefetch(keys []string) {
	g := sc.session.Engine
	var p keyspace.Prefetch
	for _, key := range keys {
		hash := g.seed.Hash(key)
		p.Add(&g.shardOf(hash).data, sc.db, hash)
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
