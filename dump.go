package ember

import (
	"cmp"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/transfer"
)

// Dump returns the value at key, without its deadline, for [Commands.Restore] or a server's RESTORE.
// It is in the oldest format that holds the whole value. Redis from 7.4 and Valkey both take it, unless it is
// a hash with field TTLs, which needs Redis, or a stream with idempotent producers or released entries, which needs 8.8.
func (c Commands) Dump(key string) (payload string, err error) {
	err = c.read(key, func(v engine.View) error {
		entry := v.Entry(key)
		if entry == nil {
			return ErrNotFound
		}
		payload, err = transfer.Encode(v, entry)
		return err
	})
	return payload, err
}

// RestoreOptions are those of [Commands.RestoreWith].
type RestoreOptions struct {
	// Expiry gives the key a deadline. By default it has none.
	Expiry Expiry
	// Replace overwrites the key if it exists.
	Replace bool
	// Usage tells eviction how the key has been used. By default it is new.
	Usage Usage
}

// A Usage is how a key has been used. Make one with [IdleFor] or [UsedTimes].
type Usage struct {
	idle, counted bool
	seconds       int64
	times         uint8
}

// IdleFor is a key that was last used so long ago. An LFU policy ignores it.
func IdleFor(d time.Duration) Usage {
	return Usage{idle: true, seconds: int64(max(d, 0) / time.Second)}
}

// UsedTimes is a key that was used n times lately. Only an LFU policy heeds it, and counts up to 32.
func UsedTimes(n uint8) Usage { return Usage{counted: true, times: n} }

// Restore creates key from a payload of [Commands.Dump], or of DUMP in Redis or Valkey. The ttl is positive, or [NoExpiry].
// A key that exists gives [ErrKeyExists], a damaged payload [ErrCorrupt], and a type that Ember lacks [errors.ErrUnsupported].
func (c Commands) Restore(key string, ttl time.Duration, payload string) error {
	return c.RestoreWith(key, payload, RestoreOptions{Expiry: In(ttl)})
}

// RestoreWith is [Commands.Restore] with options.
func (c Commands) RestoreWith(key, payload string, o RestoreOptions) error {
	if err := cmp.Or(o.Expiry.check(), c.scope().Err()); err != nil {
		return err
	}
	content, malformed := transfer.Decode(payload, c.scope().Session().Engine) // with no lock held
	return c.write(key, func(e *engine.Edit) error {
		old := e.Quiet().Entry(key)
		if old != nil && !o.Replace {
			return ErrKeyExists
		}
		if malformed != nil {
			return malformed
		}
		deadline := o.Expiry.deadline(e.View)
		if o.Expiry.kind == expiryKeep && old != nil {
			deadline = old.Deadline()
		}
		if e.Passed(deadline) {
			e.Delete(key)
			return nil
		}
		if err := e.Restore(key, content, deadline); err != nil {
			return err
		}
		if o.Usage.idle {
			e.SetIdleTime(key, o.Usage.seconds)
		} else if o.Usage.counted {
			e.SetFrequency(key, o.Usage.times)
		}
		return nil
	})
}
