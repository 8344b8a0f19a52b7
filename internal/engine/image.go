package engine

import (
	"github.com/ember/ember/internal/effect"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/keyspace"
)

// An Image is an engine's contents at one instant, shared with it by
// copy-on-write. It is behind forks, snapshots, backups and a replica's sync.
type Image struct {
	// Seq is the newest commit in it.
	Seq uint64

	seed      keyspace.Seed
	packing   Packing
	libraries Libraries
	shards    [keyspace.Shards]keyspace.Shard
}

// Freeze returns an image. If at is not nil, it runs at the image's instant, with every shard locked.
func (g *Engine) Freeze(at func()) (im *Image, err error) {
	err = g.exclusively(func() {
		im = g.image(g.Seq())
		if at != nil {
			at()
		}
	})
	return im, err
}

// image needs every shard locked.
func (g *Engine) image(seq uint64) *Image {
	im := &Image{Seq: seq, seed: g.seed, packing: g.Packing(), libraries: g.libraries}
	for i := range g.shards {
		g.shards[i].data.Fork(&im.shards[i])
	}
	return im
}

// HashSeed returns the seed that places the image's keys. An engine with the
// same one applies the payloads of different shards in parallel.
func (im *Image) HashSeed() keyspace.Seed { return im.seed }

// Thaw returns a follower with the image's contents. Only one goroutine at a time may thaw or adopt an image.
func (im *Image) Thaw(c Config) *Engine {
	c.HashSeed = im.seed
	g := New(c)
	g.SetPacking(im.packing)
	g.journal.seq, g.libraries = im.Seq, im.libraries
	for i := range im.shards {
		im.shards[i].Fork(&g.shards[i].data)
	}
	return g
}

// Adopt replaces the contents of a follower with an image that has its hash
// seed. That is no commit: the engine's own feeds are treated as having fallen behind.
func (g *Engine) Adopt(im *Image) error {
	e, err := g.begin(allShards)
	if err != nil {
		return err
	}
	return e.run(func(e *Edit) error {
		for i := range im.shards {
			im.shards[i].Fork(&e.g.shards[i].data)
		}
		g.libraries = im.libraries
		for db := range keyspace.Databases {
			e.announce(db, event.FlushDB, "")
		}
		j := &g.journal
		j.mu.Lock()
		defer j.mu.Unlock()
		j.seq = max(j.seq, im.Seq)
		for _, f := range j.feeds {
			if f.err == nil {
				f.overflow()
			}
		}
		return nil
	}, new(outcome))
}

// dumpBytes is the size at which Dump ends a payload.
const dumpBytes = 64 << 10

// Dump emits the payloads that rebuild one shard of the image, expired keys
// included. Each is valid only during its call. Shards may be dumped in parallel.
// The libraries go with shard 0.
func (im *Image) Dump(shard int, emit func(payload []byte) error) error {
	if shard == 0 {
		if err := im.libraries.dump(emit); err != nil {
			return err
		}
	}
	data := &im.shards[shard]
	if data.Bytes() == 0 {
		return nil
	}
	w := effect.NewSplitter(int(min(dumpBytes, data.Bytes())), emit)
	for db := range keyspace.Databases {
		keys, _ := data.Len(db)
		for entry := range data.All(db) {
			w.At(db, entry.Key())
			if keys > 0 {
				w.Add(effect.Reserve).Int(int64(keys))
				keys = 0
			}
			dumpEntry(w, entry)
			if w.Break(); w.Err() != nil {
				return w.Err()
			}
		}
	}
	return w.Flush()
}

func dumpEntry(w *effect.Writer, entry *keyspace.Entry) {
	if entry.IsInline() {
		w.Add(effect.SetString).Str(entry.Borrow()).Int(int64(entry.Form())).Int(entry.Deadline())
		return
	}
	entry.Value().(Value).dump(w)
	if deadline := entry.Deadline(); deadline != 0 {
		w.Add(effect.Deadline).Int(deadline)
	}
}
