package server

import (
	"math"
	"strconv"
)

// tuning is the parameters with which Redis trades speed for prompt housekeeping. Ember expires each key at its
// deadline and leaves freeing to the collector, so it does all that any of their values asks for.
type tuning struct {
	hz, expireEffort     int64
	dynamicHz, rehashing bool
	lazyFree             [6]bool
}

func defaultTuning() tuning { return tuning{hz: 10, expireEffort: 1, dynamicHz: true, rehashing: true} }

func (t *tuning) list() []setting {
	return []setting{
		integer("hz", &t.hz, 0, math.MaxInt32),
		integer("active-expire-effort", &t.expireEffort, 1, 10),
		boolean("dynamic-hz", &t.dynamicHz),
		boolean("activerehashing", &t.rehashing),
		boolean("lazyfree-lazy-eviction", &t.lazyFree[0]),
		boolean("lazyfree-lazy-expire", &t.lazyFree[1]),
		boolean("lazyfree-lazy-server-del", &t.lazyFree[2]),
		boolean("lazyfree-lazy-user-del", &t.lazyFree[3]),
		boolean("lazyfree-lazy-user-flush", &t.lazyFree[4]),
		boolean("replica-lazy-flush slave-lazy-flush", &t.lazyFree[5]),
	}
}

// facts are fixed parameters that tools read, or set to turn off what Ember does not have.
func (s *settings) facts() []setting {
	return []setting{
		fixed("activedefrag", "no"),
		fixed("daemonize", "no"),
		fixed("dir", s.disk.Dir),
		fixed("enable-debug-command", "no"),
		fixed("enable-module-command", "no"),
		fixed("latency-monitor-threshold", "0"),
		fixed("latency-tracking", "no"),
		fixed("list-compress-depth", "0"),
		fixed("maxmemory-clients", "0"),
		fixed("min-replicas-to-write min-slaves-to-write", "0"),
		fixed("port", strconv.Itoa(s.port)),
		fixed("stop-writes-on-bgsave-error", "no"),
	}
}
