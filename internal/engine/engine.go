package engine

import (
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"github.com/ember/ember/internal/clock"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/evict"
	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/relaxed"
	"github.com/ember/ember/internal/seqlock"
)

// Config is what an engine is made with.
type Config struct {
	Clock clock.Clock
	// HashSeed places the keys. An engine made from an image has the image's instead.
	HashSeed keyspace.Seed
	// RandSeed starts the choices of SPOP and its like.
	RandSeed uint64
	Limit    Limit
}

// An Engine is the data of one store and everything that guards it.
//
// It starts as a follower, which changes only by Apply and expires nothing.
// Lead makes it take writes.
type Engine struct {
	_      [cacheLine - 8]byte // the allocator puts a header of 8 bytes first
	shards [keyspace.Shards]shard

	seed   keyspace.Seed
	clock  clock.Clock
	millis func() int64
	rng    *rand.Rand

	// These change only while every shard is locked.
	closed    bool
	leading   bool
	following atomic.Bool // between Follow and Promote; it may be read with no lock
	term      Term
	log       Log
	libraries Libraries

	usage          atomic.Pointer[usage]
	closing        atomic.Bool
	leases         atomic.Int32 // how many are out
	packing        atomic.Pointer[Packing]
	observers      atomic.Pointer[[]*Observer]
	announceMisses atomic.Int32

	hits, misses relaxed.Counter
	memory       memory
	journal      journal
	reaper       reaper
	notifier     notifier
}

// A shard starts on a cache line, which has all that every write changes: the lock, and the head of data.
type shard struct {
	shardState
	_ [(cacheLine - unsafe.Sizeof(shardState{})%cacheLine) % cacheLine]byte
}

const cacheLine = 64

type shardState struct {
	mu seqlock.Lock
	// reach is the set of shards that callers blocked on keys here need to be served.
	reach uint64
	edit  *Edit // serves whoever holds this as the lowest of their shards
	data  keyspace.Shard

	granted          int64 // its part of the memory limit
	pinned           int64 // its part of memory.pinned
	expired, evicted int64
	salts            uint64
	lfu              evict.Shard
	waiting          *waitlist
	leases           map[place][]*Lease
}

// New returns an empty follower.
func New(c Config) *Engine {
	g := &Engine{seed: c.HashSeed, clock: c.Clock, millis: clock.Millis(c.Clock)}
	g.hits, g.misses = relaxed.NewCounter(), relaxed.NewCounter()
	source := new(splitMix)
	source.state.Store(c.RandSeed)
	g.rng = rand.New(source)
	g.usage.Store(new(usage))
	g.SetPacking(DefaultPacking())
	g.memory.Limit = c.Limit
	g.memory.shown.Store(&c.Limit)
	g.reaper.next.Store(keyspace.Never)
	for i := range g.shards {
		g.shards[i].data.Init(g.seed)
	}
	return g
}

// Lead makes the engine take writes and delete what expires, beginning with what
// already has. If log is not nil it gets every commit, and last is its newest record.
func (g *Engine) Lead(log Log, last uint64) error {
	return g.lead(func() {
		g.log = log
		g.journal.attach(log, last)
	})
}

// lead starts taking writes, after prepare has run with every shard locked.
func (g *Engine) lead(prepare func()) error {
	err := g.exclusively(func() {
		prepare()
		g.leading = true
		g.applyLimit()
	})
	if err == nil {
		g.reapNow()
		g.evictAcross(written{})
	}
	return err
}

// WillClose asks whatever could hold the locks for long to give them up.
func (g *Engine) WillClose() { g.closing.Store(true) }

// Closing reports whether WillClose or Close has been called.
func (g *Engine) Closing() bool { return g.closing.Load() }

// Close waits for running commands, ends blocked ones and feeds, and drops the
// data. The log is the caller's to close, afterwards. A second call gives Closed.
func (g *Engine) Close() error {
	g.WillClose()
	err := g.exclusively(func() {
		g.closed = true
		g.announceMisses.Add(1) // so that Peek leaves every key to a reader who will find the engine closed
		g.failWaiters(errs.Closed, func(*waiter) bool { return true })
		g.endFeeds()
		g.Hub().Close()
		g.usage.Load().stop()
		for i := range g.shards {
			s := &g.shards[i]
			for db := range keyspace.Databases {
				s.data.Exchange(db, nil)
			}
		}
	})
	if err == nil {
		g.stopReaper()
	}
	return err
}

// exclusively runs fn with every shard locked, unless the engine is closed.
func (g *Engine) exclusively(fn func()) error {
	g.lock(allShards)
	defer g.unlock(allShards)
	if g.closed {
		return errs.Closed
	}
	fn()
	return nil
}

// refusal returns why the engine takes no writes in a term, or nil. The caller holds a shard.
func (g *Engine) refusal(term Term) error {
	switch {
	case term == 0 && !g.leading, term != 0 && term != g.term:
		return errs.ReadOnly
	case g.log != nil:
		return g.log.Err()
	}
	return nil
}

// Clock returns the engine's clock.
func (g *Engine) Clock() clock.Clock { return g.clock }

// Rand returns the source of random choices, which is safe for concurrent use.
func (g *Engine) Rand() *rand.Rand { return g.rng }

// HashSeed returns the seed that places the keys.
func (g *Engine) HashSeed() keyspace.Seed { return g.seed }

// splitMix is the SplitMix64 generator. Its state is a counter, so that readers on many cores can share it.
type splitMix struct{ state atomic.Uint64 }

func (s *splitMix) Uint64() uint64 {
	x := s.state.Add(0x9e3779b97f4a7c15)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
