package server

import "github.com/ember/ember/internal/rdb"

// A follower that fails a command does not say so, and goes on with the wrong contents. So it is sent only what it
// is known to have. Its handshake tells a part of that. The rest it proves by loading a snapshot in a format that no
// older server reads: a follower that is dropped for a new command gets such a snapshot when it comes back.

// A dialect is a set of commands, which includes those of the dialects before it.
type dialect uint8

const (
	dialectRedis70 dialect = iota
	dialectRedis74
	dialectRedis80 // and Valkey 9
	dialectRedis88
	dialects
)

// dialectOf returns the first dialect that has one of the commands of engine.Spell.
func dialectOf(name string) dialect {
	switch name {
	case "HPEXPIREAT", "HPERSIST":
		return dialectRedis74
	case "HSETEX":
		return dialectRedis80
	case "XNACK", "XIDMPRECORD", "XCFGSET":
		return dialectRedis88
	}
	return dialectRedis70
}

// A format is a version of RDB, and the dialect of the oldest server that loads it.
type format struct {
	target rdb.Version
	proves dialect
}

// An introduction is what a follower has said of itself with REPLCONF.
type introduction struct {
	ip      string
	port    int64
	psync2  bool
	rdbOnly bool
	redis8  bool // it offers a second connection for the snapshot
	ember   bool
	valkey  int // its major version, or 0
}

func (in *introduction) dialect() dialect {
	switch {
	case in.ember:
		return dialectRedis88
	case in.redis8, in.valkey >= 9:
		return dialectRedis80
	}
	return dialectRedis70
}

// mayKnowMore reports whether the follower could have commands beyond its dialect.
func (in *introduction) mayKnowMore() bool { return in.valkey == 0 }

// formats returns the formats to try for a snapshot, in order, when the stream has needed a dialect.
func (in *introduction) formats(needed dialect) []format {
	redis := []format{{rdb.Portable, dialectRedis70}, {rdb.Redis74, dialectRedis74}, {rdb.Redis88, dialectRedis88}}
	switch {
	case in.ember:
		return redis[2:]
	case in.valkey >= 9:
		return []format{{rdb.Valkey9, dialectRedis80}}
	case !in.mayKnowMore():
		return redis[:1]
	}
	for needed > in.dialect() && redis[0].proves < needed {
		redis = redis[1:]
	}
	return redis
}

// needed returns the newest dialect that the stream has used. The caller holds h.mu.
func (h *history) needed() (newest dialect) {
	for d, at := range h.spoken {
		if at.first != 0 {
			newest = dialect(d)
		}
	}
	return newest
}

// knownAt returns the dialect of a follower that has got to an offset, and whether that covers the rest of the stream.
// The caller holds h.mu.
func (h *history) knownAt(in *introduction, offset int64) (knows dialect, enough bool) {
	knows = in.dialect()
	for d := knows + 1; d < dialects; d++ {
		if first := h.spoken[d].first; first != 0 && first <= offset && in.mayKnowMore() {
			knows = d // or it would not have got past that
		}
	}
	for _, at := range h.spoken[knows+1:] {
		if at.last > offset {
			return knows, false
		}
	}
	return knows, true
}
