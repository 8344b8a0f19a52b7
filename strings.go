package ember

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
)

// Get returns the string at key, or [ErrNotFound].
func (c Commands) Get(key string) (value string, err error) {
	switch value, _, seen := c.scope().Peek(key); seen {
	case engine.Present:
		return value, nil
	case engine.Absent:
		return "", ErrNotFound
	}
	err = c.read(key, func(v engine.View) (err error) {
		value, err = v.Get(key)
		return err
	})
	return value, err
}

// MGet returns the string at each key. One that is absent or of another type is not Found.
// More than 1 GB in all is [ErrTooLarge].
func (c Commands) MGet(keys ...string) (values []Optional[string], err error) {
	err = c.keys(keys...).Read(func(v engine.View) error {
		v.Expect(keys)
		values = make([]Optional[string], len(keys))
		var size int64
		for i, key := range keys {
			value, err := v.Get(key)
			values[i] = Optional[string]{value, err == nil}
			if size += int64(len(value)); size > maxGathered {
				values = nil
				return errGatheredTooMuch
			}
		}
		return nil
	})
	return values, err
}

// StrLen returns the length in bytes of the string at key, or 0 if key is absent.
func (c Commands) StrLen(key string) (length int, err error) {
	err = c.read(key, func(v engine.View) (err error) {
		length, err = v.StrLen(key)
		return err
	})
	return length, err
}

// Digest returns the XXH3 hash of the string at key as 16 hexadecimal digits, or [ErrNotFound].
func (c Commands) Digest(key string) (digest string, err error) {
	err = c.read(key, func(v engine.View) error {
		text, err := engine.SourceOf(v.Entry(key))
		if err == nil {
			digest = digestOf(text.View())
		}
		return err
	})
	return digest, err
}

// GetDel deletes the string at key and returns it, or [ErrNotFound].
func (c Commands) GetDel(key string) (value string, err error) {
	err = c.write(key, func(e *engine.Edit) (err error) {
		if value, err = e.Get(key); !errors.Is(err, ErrWrongType) {
			e.Delete(key) // even an absent one, which a cache may be loading
		}
		return err
	})
	return value, err
}

// GetEx returns the string at key, or [ErrNotFound], and changes its deadline. The zero Expiry keeps it.
func (c Commands) GetEx(key string, x Expiry) (value string, err error) {
	if err := x.check(); err != nil {
		return "", err
	}
	err = c.write(key, func(e *engine.Edit) (err error) {
		if value, err = e.Get(key); err == nil {
			x.apply(e, key)
		}
		return err
	})
	return value, err
}

// Set makes key a persistent string, whatever it held.
func (c Commands) Set(key, value string) error { return c.set(key, value, Expiry{}) }

// SetEx is [Commands.Set] with a ttl, which is positive or [NoExpiry].
func (c Commands) SetEx(key, value string, ttl time.Duration) error {
	x := In(ttl)
	if err := x.check(); err != nil {
		return err
	}
	return c.set(key, value, x)
}

func (c Commands) set(key, value string, x Expiry) error {
	return c.write(key, func(e *engine.Edit) error { return putString(e, key, value, x) })
}

// SetNX is [Commands.SetEx] if key is absent, and reports whether it was.
func (c Commands) SetNX(key, value string, ttl time.Duration) (bool, error) {
	result, err := c.SetWith(key, value, SetOptions{If: IfAbsent(), Expiry: In(ttl)})
	return result.Stored, err
}

// SetOptions are the options of SET.
type SetOptions struct {
	// If is what must hold for the value to be stored.
	If Condition
	// Expiry is the new deadline. The zero value makes the key persistent.
	Expiry Expiry
	// Get asks for the old value, and makes a key of another type [ErrWrongType].
	Get bool
}

// A SetResult is what [Commands.SetWith] did.
type SetResult struct {
	// Stored reports whether the condition held.
	Stored bool
	// Old is what the key held before, if SetOptions.Get asked.
	Old Optional[string]
}

// SetWith is [Commands.Set] with options.
func (c Commands) SetWith(key, value string, o SetOptions) (result SetResult, err error) {
	if err := o.Expiry.check(); err != nil {
		return result, err
	}
	err = c.write(key, func(e *engine.Edit) (err error) {
		if o.Get {
			if result.Old, err = optional(e.Get(key)); err != nil {
				return err
			}
		}
		if result.Stored, err = o.If.holds(e.Quiet().Entry(key)); !result.Stored {
			return err
		}
		return putString(e, key, value, o.Expiry)
	})
	if err != nil {
		return SetResult{}, err
	}
	return result, nil
}

// putString stores a value as SET does.
func putString(e *engine.Edit, key, value string, x Expiry) error {
	if len(value) > engine.MaxString {
		return ErrTooLarge
	}
	if err := e.AdmitOver(key, int64(len(value))); err != nil {
		return err
	}
	deadline := x.replacing(e, key)
	if x.timed() && e.Passed(deadline) {
		e.Delete(key)
		return nil
	}
	e.SetString(key, value, engine.Plain, deadline)
	e.Notify(event.Set, key)
	if x.timed() {
		e.Notify(event.Expire, key)
	}
	return nil
}

// replacing returns the deadline for a value that is about to replace the one at key.
func (x Expiry) replacing(e *engine.Edit, key string) int64 {
	if x.kind == expiryKeep {
		if old := e.Quiet().Entry(key); old != nil {
			return old.Deadline()
		}
	}
	return x.deadline(e.View)
}

// A Pair is a key and its value.
type Pair struct{ Key, Value string }

// MSet is [Commands.Set] for several keys at once.
func (c Commands) MSet(values map[string]string) error {
	_, err := c.msetSorted(values, Condition{})
	return err
}

// MSetNX is [Commands.MSet] if none of the keys exists, and reports whether none did.
func (c Commands) MSetNX(values map[string]string) (bool, error) {
	return c.msetSorted(values, IfAbsent())
}

// msetSorted sorts by key, so that the same call has the same events every time.
func (c Commands) msetSorted(values map[string]string, when Condition) (bool, error) {
	pairs := slices.Grow(make([]Pair, 0, 8), len(values))
	for key, value := range values {
		pairs = append(pairs, Pair{key, value})
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return strings.Compare(a.Key, b.Key) })
	return c.MSetEx(pairs, Expiry{}, when)
}

// MSetEx stores all the pairs, in order and with one expiry, if the condition
// holds for every key, and reports whether it did.
func (c Commands) MSetEx(pairs []Pair, x Expiry, when Condition) (stored bool, err error) {
	if err := x.check(); err != nil {
		return false, err
	}
	claim, size := c.keys(), int64(0)
	for _, p := range pairs {
		if len(p.Value) > engine.MaxString {
			return false, ErrTooLarge
		}
		claim, size = claim.And(p.Key), size+int64(len(p.Key)+len(p.Value))
	}
	err = claim.Write(func(e *engine.Edit) error {
		if when.test != testNothing {
			for _, p := range pairs {
				if ok, err := when.holds(e.Quiet().Entry(p.Key)); !ok {
					return err
				}
			}
		}
		if err := e.AdmitBytes(size); err != nil {
			return err
		}
		// Unlike SET, Redis's MSETEX names the deadline first, and leaves one that has passed to expire.
		for _, p := range pairs {
			e.SetString(p.Key, p.Value, engine.Plain, x.replacing(e, p.Key))
			if x.timed() {
				e.Notify(event.Expire, p.Key)
			}
			e.Notify(event.Set, p.Key)
		}
		stored = true
		return nil
	})
	return stored, err
}

// DelIfEqual deletes key if it is a string equal to value, and reports whether it did. It releases a lock that is still one's own.
func (c Commands) DelIfEqual(key, value string) (bool, error) { return c.DelEx(key, IfEqual(value)) }

var errDelExType = errs.Case(errs.WrongType, "a condition needs a string", "ERR Key should be of string type if conditions are specified")

// DelEx deletes key if it exists and the condition holds, and reports whether it did.
func (c Commands) DelEx(key string, when Condition) (deleted bool, err error) {
	if when.test == testNothing {
		n, err := c.Del(key)
		return n > 0, err
	}
	err = c.write(key, func(e *engine.Edit) error {
		ok, err := when.holds(e.Entry(key))
		if errors.Is(err, ErrWrongType) {
			return errDelExType
		}
		deleted = ok && e.Delete(key)
		return err
	})
	return deleted, err
}
