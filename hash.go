package ember

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/number"
)

// A Field is one field of a hash, with its value.
type Field struct{ Name, Value string }

func (c Commands) readHash(key string, fn func(engine.HashView) error) error {
	return c.read(key, func(v engine.View) error {
		h, err := v.Hash(key)
		if err != nil {
			return err
		}
		return fn(h)
	})
}

// HSet gives a field of the hash at key a value and no deadline, creating the hash
// if needed, and reports whether the field is new.
func (c Commands) HSet(key, field, value string) (added bool, err error) {
	n, err := c.HSetFields(key, Field{field, value})
	return n > 0, err
}

// HMSet is [Commands.HSet] for several fields at once, in the order of their names. It returns how many were new.
func (c Commands) HMSet(key string, fields map[string]string) (added int, err error) {
	sorted := make([]Field, 0, 16)
	for name, value := range fields {
		sorted = append(sorted, Field{name, value})
	}
	slices.SortFunc(sorted, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	return c.HSetFields(key, sorted...)
}

// HSetFields is [Commands.HMSet] in the order given, which a small hash keeps.
func (c Commands) HSetFields(key string, fields ...Field) (added int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		h, err := e.OpenHash(key)
		if err != nil || len(fields) == 0 {
			return err
		}
		if err := admitFields(e, h, fields); err != nil {
			return err
		}
		for _, f := range fields {
			if h.Set(f.Name, f.Value) {
				added++
			}
		}
		h.Notify(event.HSet)
		return nil
	})
	return added, err
}

// admitFields is the last check before fields are set, and makes room for them.
func admitFields(e *engine.Edit, h *engine.HashHandle, fields []Field) error {
	var size int64
	for _, f := range fields {
		if max(len(f.Name), len(f.Value)) > engine.MaxString {
			return ErrTooLarge
		}
		size += int64(len(f.Name) + len(f.Value))
	}
	if err := e.AdmitBytes(size + int64(len(fields))*engine.TableOverhead); err != nil {
		return err
	}
	h.Reserve(len(fields), size)
	return nil
}

// HSetNX is [Commands.HSet] if the field is absent, and reports whether it was.
func (c Commands) HSetNX(key, field, value string) (bool, error) {
	return c.HSetEx(key, []Field{{field, value}}, Expiry{}, IfAbsent())
}

// HGet returns the value of a field of the hash at key, or [ErrNotFound].
func (c Commands) HGet(key, field string) (value string, err error) {
	err = c.readHash(key, func(h engine.HashView) error {
		view, found := h.Get(field)
		if !found {
			return ErrNotFound
		}
		value = h.Keep(view)
		return nil
	})
	return value, err
}

// HMGet returns the value of each field of the hash at key.
// More than 1 GB in all is [ErrTooLarge].
func (c Commands) HMGet(key string, fields ...string) (values []Optional[string], err error) {
	err = c.readHash(key, func(h engine.HashView) (err error) {
		values, err = gatherFields(h, fields)
		return err
	})
	return values, err
}

func gatherFields(h engine.HashView, fields []string) ([]Optional[string], error) {
	values := make([]Optional[string], len(fields))
	var size int64
	h.GetEach(fields, func(i int, value string) {
		values[i] = Optional[string]{value, true}
		size += int64(len(value))
	})
	if size > maxGathered {
		return nil, errGatheredTooMuch
	}
	detachUpTo(h.LongestView(), len(values), func(i int) *string { return &values[i].Value })
	return values, nil
}

// HExists reports whether the hash at key has field.
func (c Commands) HExists(key, field string) (found bool, err error) {
	err = c.readHash(key, func(h engine.HashView) error {
		_, found = h.Get(field)
		return nil
	})
	return found, err
}

// HStrLen returns the length in bytes of a field's value, or 0 if it is absent.
func (c Commands) HStrLen(key, field string) (length int, err error) {
	err = c.readHash(key, func(h engine.HashView) error {
		value, _ := h.Get(field)
		length = len(value)
		return nil
	})
	return length, err
}

// HLen returns the number of fields in the hash at key.
func (c Commands) HLen(key string) (fields int, err error) {
	err = c.readHash(key, func(h engine.HashView) error {
		fields = h.Len()
		return nil
	})
	return fields, err
}

// HDel deletes fields of the hash at key, and returns how many existed. The key goes with its last field.
func (c Commands) HDel(key string, fields ...string) (deleted int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		h, err := e.OpenHash(key)
		if err != nil {
			return err
		}
		for _, field := range fields {
			if h.Delete(field) {
				deleted++
			}
		}
		if deleted > 0 {
			h.Notify(event.HDel)
		}
		return nil
	})
	return deleted, err
}

// HGetDel is [Commands.HMGet] that also deletes the fields.
func (c Commands) HGetDel(key string, fields ...string) (values []Optional[string], err error) {
	err = c.write(key, func(e *engine.Edit) error {
		h, err := e.OpenHash(key)
		if err != nil {
			return err
		}
		values = make([]Optional[string], len(fields))
		deleted := false
		for i, field := range fields {
			if value, found := h.View().Get(field); found {
				values[i] = Optional[string]{h.View().Keep(value), true}
				deleted = h.Delete(field)
			}
		}
		if deleted {
			h.Notify(event.HDel)
		}
		return nil
	})
	return values, err
}

var (
	errFieldNotInteger = errs.Case(errs.NotInteger, "in a hash", "ERR hash value is not an integer")
	errFieldNotFloat   = errs.Case(errs.NotFloat, "in a hash", "ERR hash value is not a float")
	errInfiniteDelta   = errs.Case(errs.Overflow, "the increment is infinite", "ERR value is NaN or Infinity")
)

// HIncrBy adds delta to the integer in a field, and returns the sum. An absent field
// counts as 0, and a deadline is kept. It may give [ErrNotInteger] or [ErrOverflow].
func (c Commands) HIncrBy(key, field string, delta int64) (sum int64, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		h, err := e.OpenHash(key)
		if err != nil {
			return err
		}
		n, err := numberInField(h, field, number.ParseInt, errFieldNotInteger)
		if err != nil {
			return err
		}
		if n, err = addInts(n, delta); err != nil {
			return err
		}
		var digits [20]byte
		if err := putFieldNumber(e, h, field, string(strconv.AppendInt(digits[:0], n, 10)), event.HIncrBy); err != nil {
			return err
		}
		sum = n
		return nil
	})
	return sum, err
}

// HIncrByFloat is [Commands.IncrByFloat] for a field.
func (c Commands) HIncrByFloat(key, field string, delta float64) (float64, error) {
	d, ok := number.LongOf(delta)
	if !ok {
		return 0, errNaN
	}
	return floatOf(c.hIncrByLong(key, field, d))
}

func (wire) HIncrByFloat(scope engine.Scope, key, field, delta string) (string, error) {
	d, ok := number.ParseLong(delta)
	if !ok {
		return "", errNaN
	}
	return commandsIn(scope).hIncrByLong(key, field, d)
}

func (c Commands) hIncrByLong(key, field string, delta number.Long) (sum string, err error) {
	if delta.IsInf() {
		return "", errInfiniteDelta
	}
	err = c.write(key, func(e *engine.Edit) error {
		h, err := e.OpenHash(key)
		if err != nil {
			return err
		}
		n, err := numberInField(h, field, number.ParseLong, errFieldNotFloat)
		if err != nil {
			return err
		}
		if n = n.Add(delta); n.IsInf() {
			return errs.NotFinite
		}
		sum = n.String()
		return putFieldNumber(e, h, field, sum, event.HIncrByFloat)
	})
	return sum, err
}

// numberInField parses a field. An absent field is zero.
func numberInField[N any](h *engine.HashHandle, field string, parse func(string) (N, bool), malformed error) (n N, err error) {
	if text, found := h.View().Get(field); found {
		if n, found = parse(text); !found {
			return n, malformed
		}
	}
	return n, nil
}

func putFieldNumber(e *engine.Edit, h *engine.HashHandle, field, text string, op event.Op) error {
	if err := e.Admit(field, text); err != nil {
		return err
	}
	h.Update(field, text)
	h.Notify(op)
	return nil
}
