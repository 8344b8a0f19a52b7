// Package event names what a command did to a key, as Redis's keyspace notifications do.
package event

// An Event is one thing that happened to one key, or with FlushDB and SwapDB to a database.
type Event struct {
	Key string
	DB  uint8
	Op  Op
}

// An Op is a kind of event. Its number is stored in the log: add new ones at the end.
type Op uint8

// The events. Each is named by the lower-case form of its constant, or as the table below says.
const (
	// Touched is a change for which Redis has no event, such as PFCOUNT's caching of its count.
	Touched Op = iota
	FlushDB
	SwapDB
	New
	Overwritten
	TypeChanged
	KeyMiss
	Expired
	Evicted

	Del
	Expire
	Persist
	RenameFrom
	RenameTo
	MoveFrom
	MoveTo
	CopyTo
	Restore

	Set
	SetRange
	IncrBy
	IncrByFloat
	Append
	SetBit
	PFAdd

	LPush
	RPush
	LPop
	RPop
	LInsert
	LSet
	LRem
	LTrim
	SortStore

	SAdd
	SRem
	SPop
	SInterStore
	SUnionStore
	SDiffStore

	HSet
	HIncrBy
	HIncrByFloat
	HDel
	HExpire
	HPersist
	HExpired

	ZAdd
	ZIncr
	ZRem
	ZRemRangeByScore
	ZRemRangeByRank
	ZRemRangeByLex
	ZPopMin
	ZPopMax
	ZInterStore
	ZUnionStore
	ZDiffStore
	ZRangeStore
	GeoRadiusStore
	GeoSearchStore

	XAdd
	XTrim
	XDel
	XSetID
	XGroupCreate
	XGroupCreateConsumer
	XGroupDelConsumer
	XGroupDestroy
	XGroupSetID
	// XState is a change to what a stream's groups have read or have pending, or to what it remembers of its producers.
	XState

	// Count is the number of kinds.
	Count
)

var ops = [Count]struct {
	name  string
	class byte
}{
	Touched: {"touched", 0}, FlushDB: {"flushdb", 0}, SwapDB: {"swapdb", 0},
	New: {"new", 'n'}, Overwritten: {"overwritten", 'o'}, TypeChanged: {"type_changed", 'c'},
	KeyMiss: {"keymiss", 'm'}, Expired: {"expired", 'x'}, Evicted: {"evicted", 'e'},

	Del: {"del", 'g'}, Expire: {"expire", 'g'}, Persist: {"persist", 'g'},
	RenameFrom: {"rename_from", 'g'}, RenameTo: {"rename_to", 'g'},
	MoveFrom: {"move_from", 'g'}, MoveTo: {"move_to", 'g'},
	CopyTo: {"copy_to", 'g'}, Restore: {"restore", 'g'},

	Set: {"set", '$'}, SetRange: {"setrange", '$'}, IncrBy: {"incrby", '$'}, IncrByFloat: {"incrbyfloat", '$'},
	Append: {"append", '$'}, SetBit: {"setbit", '$'}, PFAdd: {"pfadd", '$'},

	LPush: {"lpush", 'l'}, RPush: {"rpush", 'l'}, LPop: {"lpop", 'l'}, RPop: {"rpop", 'l'},
	LInsert: {"linsert", 'l'}, LSet: {"lset", 'l'}, LRem: {"lrem", 'l'}, LTrim: {"ltrim", 'l'},
	SortStore: {"sortstore", 'l'},

	SAdd: {"sadd", 's'}, SRem: {"srem", 's'}, SPop: {"spop", 's'},
	SInterStore: {"sinterstore", 's'}, SUnionStore: {"sunionstore", 's'}, SDiffStore: {"sdiffstore", 's'},

	HSet: {"hset", 'h'}, HIncrBy: {"hincrby", 'h'}, HIncrByFloat: {"hincrbyfloat", 'h'}, HDel: {"hdel", 'h'},
	HExpire: {"hexpire", 'h'}, HPersist: {"hpersist", 'h'}, HExpired: {"hexpired", 'h'},

	ZAdd: {"zadd", 'z'}, ZIncr: {"zincr", 'z'}, ZRem: {"zrem", 'z'},
	ZRemRangeByScore: {"zremrangebyscore", 'z'}, ZRemRangeByRank: {"zremrangebyrank", 'z'},
	ZRemRangeByLex: {"zremrangebylex", 'z'}, ZPopMin: {"zpopmin", 'z'}, ZPopMax: {"zpopmax", 'z'},
	ZInterStore: {"zinterstore", 'z'}, ZUnionStore: {"zunionstore", 'z'}, ZDiffStore: {"zdiffstore", 'z'},
	ZRangeStore: {"zrangestore", 'z'}, GeoRadiusStore: {"georadiusstore", 'z'}, GeoSearchStore: {"geosearchstore", 'z'},

	XAdd: {"xadd", 't'}, XTrim: {"xtrim", 't'}, XDel: {"xdel", 't'}, XSetID: {"xsetid", 't'},
	XGroupCreate: {"xgroup-create", 't'}, XGroupCreateConsumer: {"xgroup-createconsumer", 't'},
	XGroupDelConsumer: {"xgroup-delconsumer", 't'}, XGroupDestroy: {"xgroup-destroy", 't'},
	XGroupSetID: {"xgroup-setid", 't'}, XState: {"xstate", 0},
}

// String returns the event's name in Redis's notifications.
func (op Op) String() string { return ops[op].name }

// Class returns the letter of notify-keyspace-events that enables op, or 0 if Redis never announces it.
func (op Op) Class() byte { return ops[op].class }

// Incidental reports whether op only accompanies another event, or a read: it is announced, but never logged.
func (op Op) Incidental() bool { return op >= New && op <= KeyMiss }

// Bookkeeping reports whether op changes a stream but none of its entries. In Redis that spoils no WATCH and no client's cache.
func (op Op) Bookkeeping() bool { return op >= XSetID && op <= XState }
