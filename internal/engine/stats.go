package engine

import (
	"fmt"

	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/keyspace"
)

// Stats are an engine's figures. The counts run from its start.
type Stats struct {
	Hits, Misses, Expired, Evicted int64
	// Bytes is the heap that the keys, values and tables take.
	Bytes int64
	// Keys and Timed count each database's keys, and those of them with a deadline.
	Keys, Timed [keyspace.Databases]int
	// Seq is the newest commit. Feeds counts replicas too, and Backlog is the most bytes that wait for one.
	Seq     uint64
	Feeds   int
	Backlog int64
	Leading bool
	Limit   Limit
}

// Stats returns the figures. It needs a claim of All.
func (v View) Stats() Stats {
	g := v.g
	st := Stats{Hits: g.hits.Load(), Misses: g.misses.Load(), Leading: g.leading, Limit: g.memory.Limit}
	for s := range g.each(allShards) {
		st.Bytes, st.Expired, st.Evicted = st.Bytes+s.bytes(), st.Expired+s.expired, st.Evicted+s.evicted
	}
	st.Seq, st.Feeds, st.Backlog = g.journal.stats()
	for db := range keyspace.Databases {
		st.Keys[db], st.Timed[db] = v.In(db).Len()
	}
	return st
}

// Check returns an error if an invariant of the keyspace or of a value is broken.
func (g *Engine) Check() error {
	g.rlock(allShards)
	defer g.runlock(allShards)
	if g.closed {
		return errs.Closed
	}
	for s := range g.each(allShards) {
		if err := s.data.Check(); err != nil {
			return err
		}
		for db := range keyspace.Databases {
			for entry := range s.data.All(db) {
				if err := checkEntry(entry); err != nil {
					return fmt.Errorf("key %q of database %d: %w", entry.Key(), db, err)
				}
			}
		}
	}
	return nil
}

func checkEntry(entry *keyspace.Entry) error {
	if entry.IsInline() {
		return nil
	}
	value := entry.Value().(Value)
	if value.vacant() {
		return fmt.Errorf("holds an empty %s", value.Kind())
	}
	return value.Check()
}
