package ember

import (
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
)

// A FieldResult is what a command did to one field's deadline. Its numbers are Redis's replies to HEXPIRE.
type FieldResult int8

// The results.
const (
	// FieldAbsent means that there is no such field.
	FieldAbsent FieldResult = -2
	// FieldUnchanged means that the condition did not hold.
	FieldUnchanged FieldResult = 0
	// FieldChanged means that the deadline was set or taken away.
	FieldChanged FieldResult = 1
	// FieldDeleted means that the new deadline had passed.
	FieldDeleted FieldResult = 2
)

var errFieldDeadline = invalid("a field's deadline is after the year 4199", "ERR invalid expire time")

// A retiming changes the deadlines of a hash's fields, and then notifies once for them all.
type retiming struct {
	deadline int64 // 0 takes it away
	passed   bool
	when     ExpireCondition
	changed  bool
}

func newRetiming(e *engine.Edit, x Expiry, when ExpireCondition) (retiming, error) {
	deadline := x.deadline(e.View)
	if deadline > engine.MaxFieldDeadline {
		return retiming{}, errFieldDeadline
	}
	return retiming{deadline: deadline, passed: e.Passed(deadline), when: when}, nil
}

func (r *retiming) apply(h *engine.HashHandle, field string) FieldResult {
	if r.deadline != 0 {
		h.AllowDeadlines()
	}
	old, found := h.View().Lifetime(field)
	if !found {
		return FieldAbsent
	}
	if !r.when.allows(old, r.deadline) {
		return FieldUnchanged
	}
	r.changed = true
	if r.passed {
		h.Delete(field)
		return FieldDeleted
	}
	h.SetDeadline(field, r.deadline)
	return FieldChanged
}

func (r *retiming) notify(h *engine.HashHandle) {
	switch {
	case !r.changed:
	case r.passed:
		h.Notify(event.HDel)
	case r.deadline == 0:
		h.Notify(event.HPersist)
	default:
		h.Notify(event.HExpire)
	}
}

// HExpire is [Commands.Expire] for fields of the hash at key. The key goes with its last field.
func (c Commands) HExpire(key string, ttl time.Duration, fields ...string) ([]FieldResult, error) {
	return c.HExpireWith(key, In(ttl), ExpireAlways, fields...)
}

// HExpireAt is [Commands.ExpireAt] for fields of the hash at key. A time after the year 4199 is [ErrInvalid].
func (c Commands) HExpireAt(key string, t time.Time, fields ...string) ([]FieldResult, error) {
	return c.HExpireWith(key, At(t), ExpireAlways, fields...)
}

// HPersist takes away the deadlines of fields. One that had none is [FieldUnchanged].
func (c Commands) HPersist(key string, fields ...string) ([]FieldResult, error) {
	return c.HExpireWith(key, Persist(), ExpireXX, fields...)
}

// HExpireWith changes the deadline of each field for which the condition holds.
func (c Commands) HExpireWith(key string, x Expiry, when ExpireCondition, fields ...string) (results []FieldResult, err error) {
	if err := checkRetiming(x, when); err != nil {
		return nil, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		h, err := e.OpenHash(key)
		if err != nil {
			return err
		}
		r, err := newRetiming(e, x, when)
		if err != nil {
			return err
		}
		results = make([]FieldResult, len(fields))
		for i, field := range fields {
			results[i] = r.apply(h, field)
		}
		r.notify(h)
		return nil
	})
	return results, err
}

// HTTL returns the time that each field has left, which is [NoExpiry] if it is persistent.
func (c Commands) HTTL(key string, fields ...string) ([]Optional[time.Duration], error) {
	var now int64
	return fieldDeadlines(c, key, fields, func(v engine.View, deadline int64) time.Duration {
		if now == 0 && deadline != 0 {
			now = v.Now()
		}
		return ttlUntil(deadline, now)
	})
}

// HExpireTime returns when each field expires, which is the zero time if it is persistent.
func (c Commands) HExpireTime(key string, fields ...string) ([]Optional[time.Time], error) {
	return fieldDeadlines(c, key, fields, func(_ engine.View, deadline int64) time.Time { return timeOf(deadline) })
}

func fieldDeadlines[T any](c Commands, key string, fields []string, as func(v engine.View, deadline int64) T) (results []Optional[T], err error) {
	err = c.read(key, func(v engine.View) error {
		h, err := v.Hash(key)
		if err != nil {
			return err
		}
		results = make([]Optional[T], len(fields))
		for i, field := range fields {
			if deadline, found := h.Lifetime(field); found {
				results[i] = Optional[T]{as(v, deadline), true}
			}
		}
		return nil
	})
	return results, err
}

// HGetEx is [Commands.HMGet] that also changes the fields' deadlines. The zero Expiry keeps them.
func (c Commands) HGetEx(key string, x Expiry, fields ...string) (values []Optional[string], err error) {
	if err := x.check(); err != nil {
		return nil, err
	}
	when := ExpireAlways
	if x.kind == expiryPersist {
		when = ExpireXX
	}
	err = c.write(key, func(e *engine.Edit) error {
		h, err := e.OpenHash(key)
		if err != nil {
			return err
		}
		r, err := newRetiming(e, x, when)
		if err != nil {
			return err
		}
		if values, err = gatherFields(h.View(), fields); err != nil || !x.timed() && x.kind != expiryPersist {
			return err
		}
		for i, field := range fields {
			h.AllowDeadlines() // unlike HPERSIST, even to take them away
			if r.apply(h, field) == FieldAbsent {
				values[i] = Optional[string]{} // it may be named twice, and a deadline in the past have deleted it
			}
		}
		r.notify(h)
		return nil
	})
	return values, err
}

var errFieldCondition = invalid("the condition on fields must be IfAbsent or IfExists", "ERR syntax error")

// HSetEx sets all the fields, in order and with one expiry, if the condition holds
// for every field, and reports whether it did. The condition is [IfAbsent], [IfExists]
// or none. The zero Expiry makes the fields persistent.
func (c Commands) HSetEx(key string, fields []Field, x Expiry, when Condition) (stored bool, err error) {
	if when.test != testNothing && when.test != testExists {
		return false, errFieldCondition
	}
	if err := x.check(); err != nil {
		return false, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		h, err := e.OpenHash(key)
		if err != nil {
			return err
		}
		r, err := newRetiming(e, x, ExpireAlways)
		if err != nil {
			return err
		}
		if when.test == testExists {
			for _, f := range fields {
				if _, found := h.View().Get(f.Name); found == when.negated {
					return nil
				}
			}
		}
		if err := admitFields(e, h, fields); err != nil {
			return err
		}
		if stored = true; len(fields) == 0 {
			return nil
		}
		for _, f := range fields {
			if x.timed() || x.kind == expiryKeep {
				h.Update(f.Name, f.Value)
			} else {
				h.Set(f.Name, f.Value)
			}
			if x.timed() {
				r.apply(h, f.Name)
			}
		}
		h.NotifyFirst(event.HSet)
		r.notify(h)
		return nil
	})
	return stored, err
}
