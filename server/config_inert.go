package server

import (
	"math"
	"strconv"
)

// tuning is the parameters that only bound how late Redis does its housekeeping, or say on which thread it frees
// memory. Ember expires each key at its deadline and leaves freeing to the collector, which every value allows.
type tuning struct {
	hz, expireEffort                                        int64
	dynamicHz, rehashing                                    bool
	lazyServerDel, lazyUserDel, lazyFlush, lazyReplicaFlush bool
}

func defaultTuning() tuning { return tuning{hz: 10, expireEffort: 1, dynamicHz: true, rehashing: true} }

func (t *tuning) list() []setting {
	hz := integer("hz", &t.hz, 0, math.MaxInt32)
	hz.get = func() string { return strconv.FormatInt(min(max(t.hz, 1), 500), 10) } // Redis takes the nearest that it can do
	return []setting{
		hz,
		integer("active-expire-effort", &t.expireEffort, 1, 10),
		boolean("dynamic-hz", &t.dynamicHz),
		boolean("activerehashing", &t.rehashing),
		boolean("lazyfree-lazy-server-del", &t.lazyServerDel),
		boolean("lazyfree-lazy-user-del", &t.lazyUserDel),
		boolean("lazyfree-lazy-user-flush", &t.lazyFlush),
		boolean("replica-lazy-flush slave-lazy-flush", &t.lazyReplicaFlush),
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
		fixed("lazyfree-lazy-eviction", "no"), // with either of these, Redis sends its followers UNLINK and not DEL
		fixed("lazyfree-lazy-expire", "no"),
		fixed("list-compress-depth", "0"),
		fixed("maxmemory-clients", "0"),
		fixed("min-replicas-to-write min-slaves-to-write", "0"),
		fixed("port", strconv.Itoa(s.port)),
		fixed("stop-writes-on-bgsave-error", "no"),
	}
}
