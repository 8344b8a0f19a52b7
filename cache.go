package ember

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ember/ember/internal/engine"
)

// CacheOptions configures a [Cache]. The zero value keeps values until they are evicted, and loads nothing.
type CacheOptions[V any] struct {
	// DB is the database that holds the values.
	DB int
	// Prefix goes before each key, so that several caches can share a database.
	Prefix string
	// TTL is how long a value lasts. If 0 or [NoExpiry], it does not expire.
	TTL time.Duration
	// Jitter takes a random part of up to this much off each TTL, so that what was stored together does not expire together.
	Jitter time.Duration
	// Codec is how values are stored. If nil, a string or []byte is stored as it is, and anything else as JSON.
	Codec Codec[V]

	// Load fetches a value that is not in the cache, or returns [ErrNotFound] if there is none. It gets the key without
	// the prefix, and a context with the values of the first caller's. That ends when no caller waits any more, or the store closes.
	Load func(ctx context.Context, key string) (V, error)
	// RefreshAhead makes a Get of a value with less than this left to live load it again in the background.
	RefreshAhead time.Duration
	// AbsentTTL is how long to remember that Load returned ErrNotFound. If 0, that is not remembered.
	// Meanwhile the key holds a set, so that other readers do not take it for a value.
	AbsentTTL time.Duration
}

func (o *CacheOptions[V]) check() error {
	switch {
	case !engine.ValidDB(o.DB):
		return badOption("the cache's database is not in 0..15")
	case o.TTL < NoExpiry || o.Jitter < 0 || o.RefreshAhead < 0 || o.AbsentTTL < 0:
		return badOption("a duration of the cache is negative")
	case o.Jitter >= max(o.TTL, 1) || o.RefreshAhead >= max(o.TTL, 1)-o.Jitter:
		return badOption("Jitter and RefreshAhead together must be less than TTL")
	case o.Load == nil && (o.RefreshAhead > 0 || o.AbsentTTL > 0):
		return badOption("RefreshAhead and AbsentTTL need Load")
	}
	return nil
}

// A Cache is a typed view of the strings under a prefix, which loads what is
// missing. The values are ordinary keys of the store: they count against its
// memory limit, and any other interface can read, replace or delete them.
//
// It is safe for concurrent use, and needs no closing.
type Cache[V any] struct {
	options CacheOptions[V]
	store   *Store
	db      Commands

	mu      sync.Mutex
	flights map[string]*flight
}

// NewCache returns a cache on a store.
func NewCache[V any](s *Store, o CacheOptions[V]) (*Cache[V], error) {
	if s == nil {
		return nil, badOption("the store is nil")
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	if o.Codec == nil {
		o.Codec = defaultCodec[V]()
	}
	return &Cache[V]{options: o, store: s, db: s.in(o.DB), flights: map[string]*flight{}}, nil
}

// Get returns the value of key. On a miss it returns what Load does, or with no Load [ErrNotFound].
//
// Callers that miss together share one load, and each gets its own copy of the
// value. One whose context ends leaves, and the load goes on for the others. An
// error from Load reaches them all and is not stored; so does a panic, as a [*PanicError].
//
// If the key is written or deleted during the load, its callers still get the
// loaded value, but that is not stored, and later callers do not get it.
func (c *Cache[V]) Get(ctx context.Context, key string) (value V, err error) {
	if ctx == nil {
		return value, errNilContext
	}
	found, err := c.find(key)
	if err != nil {
		return value, err
	}
	switch {
	case !found.cached && c.options.Load != nil:
		found, err = c.await(ctx, key)
	case found.aging:
		c.refresh(ctx, key)
	}
	if err != nil || !found.exists {
		return value, cmp.Or(err, ErrNotFound)
	}
	if value, err = c.options.Codec.Decode(found.text); err != nil {
		return *new(V), fmt.Errorf("ember: decoding cached %q: %w", c.options.Prefix+key, err)
	}
	return value, nil
}

// A finding is what the cache knows about a key.
type finding struct {
	text   string
	cached bool // there is a value, or the memory of there being none
	exists bool
	aging  bool // it is time to refresh
}

func (c *Cache[V]) find(key string) (found finding, err error) {
	switch text, deadline, seen := c.db.scope().Peek(c.options.Prefix + key); seen {
	case engine.Present:
		return finding{text, true, true, c.aging(deadline, c.db.scope().Now)}, nil
	case engine.Absent:
		return found, nil
	}
	stored := c.options.Prefix + key
	err = c.db.read(stored, func(v engine.View) (err error) {
		found, err = c.findIn(v, stored)
		return err
	})
	return found, err
}

func (c *Cache[V]) findIn(v engine.View, stored string) (finding, error) {
	entry := v.Entry(stored)
	text, err := engine.StringOf(entry)
	switch {
	case err == nil:
		return finding{text, true, true, c.aging(entry.Deadline(), v.Now)}, nil
	case errors.Is(err, ErrNotFound):
		return finding{}, nil
	}
	if set, _ := v.Quiet().Set(stored); set.Len() == 1 && set.Has(absentMarker) {
		return finding{cached: true}, nil
	}
	return finding{}, err
}

// absentMarker is the one member of the set that stands for a key that Load did not find.
const absentMarker = "ember:absent"

func (c *Cache[V]) aging(deadline int64, now func() int64) bool {
	ahead := c.options.RefreshAhead
	return ahead > 0 && deadline != 0 && ttlUntil(deadline, now()) <= ahead
}

// Set stores a value for the cache's TTL.
func (c *Cache[V]) Set(key string, value V) error { return c.SetEx(key, value, c.ttl()) }

// SetEx stores a value for exactly ttl, which is positive or [NoExpiry].
func (c *Cache[V]) SetEx(key string, value V, ttl time.Duration) error {
	text, err := c.encode(key, value)
	if err != nil {
		return err
	}
	return c.db.SetEx(c.options.Prefix+key, text, ttl)
}

func (c *Cache[V]) encode(key string, value V) (string, error) {
	text, err := c.options.Codec.Encode(value)
	if err != nil {
		return "", fmt.Errorf("ember: encoding %q for the cache: %w", c.options.Prefix+key, err)
	}
	return text, nil
}

func (c *Cache[V]) ttl() time.Duration {
	o := &c.options
	switch {
	case o.TTL <= 0:
		return NoExpiry
	case o.Jitter == 0:
		return o.TTL
	}
	return o.TTL - time.Duration(c.store.session.Engine.Rand().Int64N(int64(o.Jitter)+1))
}

// Del forgets keys, and returns how many were cached. A load of one that is under way will not be stored.
func (c *Cache[V]) Del(keys ...string) (int, error) {
	stored := make([]string, len(keys))
	for i, key := range keys {
		stored[i] = c.options.Prefix + key
	}
	return c.db.Del(stored...)
}
