package engine

import (
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/snapshot"
)

// With Apply, the methods here make an Engine a datadir.Store.

// Capture is Freeze for a snapshot.
func (g *Engine) Capture(at func()) (snapshot.Source, error) {
	im, err := g.Freeze(at)
	if err != nil {
		return snapshot.Source{}, err
	}
	return snapshot.Source{Last: im.Seq, Seed: uint64(im.seed), Streams: keyspace.Shards, Dump: im.Dump}, nil
}

// Reseed changes the hash seed of an engine that is empty and not yet shared.
func (g *Engine) Reseed(seed uint64) {
	g.seed = keyspace.Seed(seed)
	for i := range g.shards {
		g.shards[i].data.Init(g.seed)
	}
}

// Size returns the heap that the keys, values and tables take. It locks one shard at a time.
func (g *Engine) Size() (bytes int64) {
	for i := range g.shards {
		s := &g.shards[i]
		s.mu.RLock()
		bytes += s.data.Bytes()
		s.mu.RUnlock()
	}
	return bytes
}
