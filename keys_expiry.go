package ember

import (
	"time"

	"github.com/ember/ember/internal/engine"
)

// Expire makes key expire after ttl, and reports whether key exists. A positive
// ttl rounds up to a millisecond, [NoExpiry] makes the key persistent, and any other deletes it.
func (c Commands) Expire(key string, ttl time.Duration) (bool, error) {
	return c.ExpireWith(key, In(ttl), ExpireAlways)
}

// ExpireAt makes key expire at t, and reports whether key exists. A time that has passed deletes it.
func (c Commands) ExpireAt(key string, t time.Time) (bool, error) {
	return c.ExpireWith(key, At(t), ExpireAlways)
}

// Persist takes away the deadline of key, and reports whether it had one.
func (c Commands) Persist(key string) (bool, error) { return c.ExpireWith(key, Persist(), ExpireXX) }

var errNoDeadline = invalid("the expiry must be In, At or Persist", "ERR syntax error")

// checkRetiming checks the arguments of a command that only changes deadlines.
func checkRetiming(x Expiry, when ExpireCondition) error {
	if !x.timed() && x.kind != expiryPersist {
		return errNoDeadline
	}
	return when.check()
}

// ExpireWith changes the deadline of key if it exists and the condition holds, and reports whether both did.
func (c Commands) ExpireWith(key string, x Expiry, when ExpireCondition) (changed bool, err error) {
	if err := checkRetiming(x, when); err != nil {
		return false, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		entry, deadline := e.Quiet().Entry(key), x.deadline(e.View)
		if changed = entry != nil && when.allows(entry.Deadline(), deadline); changed {
			x.apply(e, key)
		} else if entry == nil && e.Passed(deadline) {
			e.Delete(key) // a cache may be loading it
		}
		return nil
	})
	return changed, err
}

// TTL returns the time that key has left, [NoExpiry] if it is persistent, or [ErrNotFound].
func (c Commands) TTL(key string) (ttl time.Duration, err error) {
	err = c.read(key, func(v engine.View) error {
		v = v.Stopped()
		entry := v.Touching(false).Entry(key)
		if entry == nil {
			return ErrNotFound
		}
		if ttl = NoExpiry; entry.Deadline() != 0 {
			ttl = ttlUntil(entry.Deadline(), v.Now())
		}
		return nil
	})
	return ttl, err
}

// ExpireTime returns when key expires, the zero time if it is persistent, or [ErrNotFound].
func (c Commands) ExpireTime(key string) (t time.Time, err error) {
	err = c.read(key, func(v engine.View) error {
		entry := v.Touching(false).Entry(key)
		if entry == nil {
			return ErrNotFound
		}
		t = timeOf(entry.Deadline())
		return nil
	})
	return t, err
}
