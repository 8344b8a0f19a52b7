package engine

import (
	"iter"
	"math/bits"

	"github.com/ember/ember/internal/keyspace"
	"github.com/ember/ember/internal/seqlock"
)

// A census counts a database's keys in every shard with no lock, since taking all 64
// would be most of the time of a command on a small store. It is true if no writer came by.
type census struct {
	stamps   [keyspace.Shards]seqlock.Stamp
	counts   [keyspace.Shards]int
	total    int
	occupied uint64 // the shards that have keys
}

// take counts, unless the scope has to go by its locks.
func (c *census) take(sc Scope) bool {
	if !sc.direct() {
		return false
	}
	c.count(sc.session.Engine, sc.db)
	return true
}

func (c *census) count(g *Engine, db int) {
	total, occupied := 0, uint64(0)
	for i := range keyspace.Shards {
		s := &g.shards[i]
		c.stamps[i] = s.mu.Stamp()
		n := s.data.Count(db)
		c.counts[i], total, occupied = n, total+n, occupied|uint64(min(n, 1))<<i
	}
	c.total, c.occupied = total, occupied
}

// stands reports whether the counts are still true.
func (c *census) stands(g *Engine) bool {
	for i := range keyspace.Shards {
		if !g.shards[i].mu.Unwritten(c.stamps[i]) {
			return false
		}
	}
	return !g.Closing()
}

// shardAt returns the shard that has the nth key.
func (c *census) shardAt(n int) (i int) {
	for ; n >= c.counts[i]; i++ {
		n -= c.counts[i]
	}
	return i
}

// Len returns the number of keys in the database. As in Redis, a key that has expired counts until it is deleted.
func (sc Scope) Len() (keys int, err error) {
	if c := new(census); c.take(sc) && c.stands(sc.session.Engine) {
		return c.total, nil
	}
	err = sc.All().Read(func(v View) error {
		keys, _ = v.Len()
		return nil
	})
	return keys, err
}

// Len returns the number of keys in the database, and how many of them have a deadline. It needs a claim of All.
func (v View) Len() (keys, timed int) {
	for i := range keyspace.Shards {
		k, t := v.g.shards[i].data.Len(v.db)
		keys, timed = keys+k, timed+t
	}
	return keys, timed
}

// Each visits every entry that the database has at one instant.
func (sc Scope) Each(visit func(*keyspace.Entry)) error {
	var c census
	sure := c.take(sc) && bits.OnesCount64(c.occupied) < keyspace.Shards/2
	if sure {
		err := sc.claimShards(c.occupied).Read(func(v View) error {
			if sure = c.stands(v.g); sure {
				for entry := range v.entries(c.occupied) {
					visit(entry)
				}
			}
			return nil
		})
		if sure || err != nil {
			return err
		}
	}
	return sc.All().Read(func(v View) error {
		for entry := range v.entries(allShards) {
			visit(entry)
		}
		return nil
	})
}

// entries yields those of the database in a set of shards, which are held.
func (v View) entries(set uint64) iter.Seq[*keyspace.Entry] {
	return func(yield func(*keyspace.Entry) bool) {
		for s := range v.g.each(set) {
			for entry := range s.data.All(v.db) {
				if v.visible(entry) && !yield(entry) {
					return
				}
			}
		}
	}
}

// Scan visits about limit entries from a cursor on, a shard at a time, and returns the next cursor.
// It goes on until a shard stops short, so that the last entries come with keyspace.End.
func (sc Scope) Scan(at keyspace.Cursor, limit int, visit func(*keyspace.Entry)) (keyspace.Cursor, error) {
	for i := at.Shard(); at != keyspace.End && at.Shard() == i; i++ {
		if sc.lacksKeys(i) {
			at = at.NextShard()
			continue
		}
		err := sc.claimShards(1 << i).Read(func(v View) error {
			at = v.g.shards[i].data.Scan(v.db, at, limit, func(entry *keyspace.Entry) {
				if limit--; v.visible(entry) {
					visit(entry)
				}
			})
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return at, nil
}

// lacksKeys is a census of one shard.
func (sc Scope) lacksKeys(shard int) bool {
	if !sc.direct() {
		return false
	}
	g := sc.session.Engine
	s := &g.shards[shard]
	stamp := s.mu.Stamp()
	return s.data.Count(sc.db) == 0 && s.mu.Unwritten(stamp) && !g.Closing()
}

// RandomKey returns a key of the database, if it has any.
func (sc Scope) RandomKey() (key string, found bool, err error) {
	var c census
	draw := func(v View, shard int) {
		if data := &v.g.shards[shard].data; data.Count(v.db) > 0 {
			entry := data.Random(v.db, v.g.rng)
			key, found = entry.Key(), v.visible(entry)
		}
	}
	// Counts that are out of date only tilt the odds a little.
	if c.take(sc) && c.total > 0 {
		shard := c.shardAt(sc.session.Engine.rng.IntN(c.total))
		err = sc.claimShards(1 << shard).Read(func(v View) error { draw(v, shard); return nil })
		if found || err != nil {
			return key, found, err
		}
	}
	err = sc.All().Read(func(v View) error {
		c.count(v.g, v.db)
		for tries := min(c.total, 100); tries > 0 && !found; tries-- {
			draw(v, c.shardAt(v.g.rng.IntN(c.total)))
		}
		if !found { // nearly every key has expired
			for entry := range v.entries(allShards) {
				key, found = entry.Key(), true
				break
			}
		}
		return nil
	})
	return key, found, err
}
