package ember

import (
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/evict"
)

// An EvictionPolicy says what a store does at its memory limit. As text it has Redis's name, such as "allkeys-lfu".
type EvictionPolicy uint8

// Redis's policies. The Volatile ones evict only keys that have a deadline, and are NoEviction once there are none.
const (
	// NoEviction refuses writes that add data, with [ErrOutOfMemory].
	NoEviction EvictionPolicy = iota
	// AllKeysLFU evicts what is used least often. It resists scans and follows a
	// hot set that moves, and is the one to choose for a cache.
	AllKeysLFU
	// AllKeysLRU evicts what was read or written longest ago.
	AllKeysLRU
	// AllKeysLRM evicts what was written longest ago.
	AllKeysLRM
	// AllKeysRandom evicts any key.
	AllKeysRandom
	// VolatileLFU is AllKeysLFU among keys with a deadline.
	VolatileLFU
	// VolatileLRU is AllKeysLRU among keys with a deadline.
	VolatileLRU
	// VolatileLRM is AllKeysLRM among keys with a deadline.
	VolatileLRM
	// VolatileRandom evicts any key with a deadline.
	VolatileRandom
	// VolatileTTL evicts what would expire soonest.
	VolatileTTL
)

// The engine has the same policies in the same order.
var _ = [1]struct{}{}[VolatileTTL-EvictionPolicy(evict.VolatileTTL)]

var evictionPolicies = naming[EvictionPolicy]{"eviction policy", []string{
	"noeviction", "allkeys-lfu", "allkeys-lru", "allkeys-lrm", "allkeys-random",
	"volatile-lfu", "volatile-lru", "volatile-lrm", "volatile-random", "volatile-ttl",
}}

// String returns Redis's name for the policy.
func (p EvictionPolicy) String() string { return evictionPolicies.text(p) }

// MarshalText returns Redis's name for the policy.
func (p EvictionPolicy) MarshalText() ([]byte, error) { return evictionPolicies.marshal(p) }

// UnmarshalText reads Redis's name for a policy, in any case.
func (p *EvictionPolicy) UnmarshalText(text []byte) error { return evictionPolicies.unmarshal(p, text) }

func limitOf(bytes int64, p EvictionPolicy) (engine.Limit, error) {
	if bytes < 0 {
		return engine.Limit{}, badOption("the memory limit is negative")
	}
	return engine.Limit{Bytes: bytes, Policy: evict.Policy(p)}, evictionPolicies.check(p)
}

// WithMaxMemory limits the heap that keys, values and their tables take, in real
// bytes: the allocator's rounding and the tables' spare room count. 0 is no limit.
//
// A write evicts before it returns, and spares the keys that it wrote. A
// value larger than the whole limit gets [ErrOutOfMemory], and evicts nothing.
func WithMaxMemory(bytes int64, p EvictionPolicy) Option {
	return func(o *options) (err error) {
		o.limited = true
		o.limit, err = limitOf(bytes, p)
		return err
	}
}

// SetMaxMemory changes what [WithMaxMemory] set, and evicts down to the new limit before it returns.
func (s *Store) SetMaxMemory(bytes int64, p EvictionPolicy) error {
	limit, err := limitOf(bytes, p)
	if err != nil {
		return err
	}
	return s.scope().SetLimit(limit)
}

// ObjectFreq returns about how often key has been used lately, up to 32, or
// [ErrNotFound]. Unless the policy is an LFU one, it gives [ErrInvalid].
func (c Commands) ObjectFreq(key string) (uses int, err error) {
	err = c.read(key, func(v engine.View) (err error) {
		uses, err = v.Frequency(key)
		return err
	})
	return uses, err
}

// ObjectIdleTime returns how long ago key was used, to about a second, or
// [ErrNotFound]. Keeping that costs memory, so it gives [ErrInvalid] unless the
// policy is an LRU or LRM one (the limit may be 0), or a server serves the store.
func (c Commands) ObjectIdleTime(key string) (idle time.Duration, err error) {
	err = c.read(key, func(v engine.View) (err error) {
		idle, err = v.IdleTime(key)
		return err
	})
	return idle, err
}
