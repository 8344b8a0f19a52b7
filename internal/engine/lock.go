package engine

import (
	"iter"
	"math/bits"

	"github.com/ember/ember/internal/keyspace"
)

// A set of shards is a bit mask. Everyone locks in ascending order, so nobody deadlocks.
const allShards = ^uint64(0)

func bitOf(hash uint64) uint64 { return 1 << keyspace.ShardOf(hash) }

func (g *Engine) shardOf(hash uint64) *shard { return &g.shards[keyspace.ShardOf(hash)] }

func (g *Engine) shardFor(key string) *shard { return g.shardOf(g.seed.Hash(key)) }

func (g *Engine) first(set uint64) *shard {
	return &g.shards[bits.TrailingZeros64(set)%keyspace.Shards]
}

func (g *Engine) each(set uint64) iter.Seq[*shard] {
	return func(yield func(*shard) bool) {
		for ; set != 0 && yield(g.first(set)); set &= set - 1 {
		}
	}
}

// lock locks the shards in set, and with them any that serving their blocked
// callers could need. It returns all that it locked, and whether anyone is blocked there.
func (g *Engine) lock(set uint64) (held uint64, blocked bool) {
	for {
		var reach uint64
		for s := range g.each(set) {
			s.mu.Lock()
			reach |= s.reach
		}
		if reach&^set == 0 {
			return set, reach != 0
		}
		g.unlock(set)
		set |= reach
	}
}

func (g *Engine) unlock(set uint64) {
	for s := range g.each(set) {
		s.mu.Unlock()
	}
}

func (g *Engine) rlock(set uint64) {
	for s := range g.each(set) {
		s.mu.RLock()
	}
}

func (g *Engine) runlock(set uint64) {
	for s := range g.each(set) {
		s.mu.RUnlock()
	}
}
