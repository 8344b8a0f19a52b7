package engine

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ember/ember/internal/event"
)

// A Lease tells whether anyone has written or deleted a key since it was taken,
// even a key that was absent. A cache holds one while it loads.
type Lease struct {
	at     place
	broken atomic.Bool
}

// Hold runs fn with key locked as for a write, to take a lease. It works where nothing may be written, and waits for no log.
func (sc Scope) Hold(key string, fn func(*Edit) error) error {
	claim := sc.Keys(key)
	if err := claim.err(); err != nil {
		return err
	}
	e, err := sc.begin(claim.shards, true)
	if err != nil {
		return err
	}
	defer e.release()
	return fn(e)
}

// Lease takes a lease on key, which EndLease must end.
func (e *Edit) Lease(key string) *Lease {
	l, s := &Lease{at: place{e.db, strings.Clone(key)}}, e.g.shardFor(key)
	if s.leases == nil {
		s.leases = map[place][]*Lease{}
	}
	s.leases[l.at] = append(s.leases[l.at], l)
	e.g.leases.Add(1)
	return l
}

// Broken reports whether the key has been written or deleted. While the key is locked, that cannot change.
func (l *Lease) Broken() bool { return l.broken.Load() }

// EndLease forgets a lease.
func (g *Engine) EndLease(l *Lease) {
	s := g.shardFor(l.at.key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leases[l.at] = slices.DeleteFunc(s.leases[l.at], func(other *Lease) bool { return other == l })
	if len(s.leases[l.at]) == 0 {
		delete(s.leases, l.at)
	}
	g.leases.Add(-1)
}

func (e *Edit) breakLeases(at place) {
	if e.g.leases.Load() > 0 {
		for _, l := range e.g.shardFor(at.key).leases[at] {
			l.broken.Store(true)
		}
	}
}

func (e *Edit) breakLeasesByEvents() {
	for _, ev := range e.events {
		switch {
		case ev.Op == event.FlushDB || ev.Op == event.SwapDB:
			for s := range e.g.each(allShards) {
				for at := range s.leases {
					if at.db == int(ev.DB) {
						e.breakLeases(at)
					}
				}
			}
		case !ev.Op.Incidental() && ev.Op != event.Expired && ev.Op != event.Evicted:
			e.breakLeases(place{int(ev.DB), ev.Key})
		}
	}
}
