package ember

import (
	"math"
	"strconv"

	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/errs"
	"github.com/ember/ember/internal/event"
	"github.com/ember/ember/internal/number"
)

// Incr adds 1 to the integer at key, and returns the sum. An absent key counts as 0, and a deadline is kept.
func (c Commands) Incr(key string) (int64, error) { return c.IncrBy(key, 1) }

// Decr is [Commands.Incr] by -1.
func (c Commands) Decr(key string) (int64, error) { return c.IncrBy(key, -1) }

var errDecrOverflow = errs.Case(errs.Overflow, "the decrement has no negative", "ERR decrement would overflow")

// DecrBy is [Commands.Incr] by -delta.
func (c Commands) DecrBy(key string, delta int64) (int64, error) {
	if delta == math.MinInt64 {
		return 0, errDecrOverflow
	}
	return c.IncrBy(key, -delta)
}

// IncrBy is [Commands.Incr] by delta. It may give [ErrNotInteger] or [ErrOverflow].
func (c Commands) IncrBy(key string, delta int64) (sum int64, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		n, err := numberAt(e.Quiet(), key, number.ParseInt, ErrNotInteger)
		if err != nil {
			return err
		}
		if n, err = addInts(n, delta); err != nil {
			return err
		}
		var digits [20]byte
		if err := putNumber(e, key, string(strconv.AppendInt(digits[:0], n, 10)), engine.Plain, event.IncrBy); err != nil {
			return err
		}
		sum = n
		return nil
	})
	return sum, err
}

func addInts(a, b int64) (int64, error) {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum, nil
	}
	return 0, ErrOverflow
}

// numberAt parses the string at key. An absent key is zero.
func numberAt[N any](v engine.View, key string, parse func(string) (N, bool), malformed error) (n N, err error) {
	entry := v.Entry(key)
	if entry == nil {
		return n, nil
	}
	text, err := engine.SourceOf(entry)
	if err != nil {
		return n, err
	}
	if text.Len() > number.MaxLongText { // a sparse bitmap is not worth spelling out
		return n, malformed
	}
	n, ok := parse(text.View())
	if !ok {
		return n, malformed
	}
	return n, nil
}

func putNumber(e *engine.Edit, key, text string, form engine.Form, op event.Op) error {
	if err := e.Admit(key, text); err != nil {
		return err
	}
	e.UpdateString(key, text, form)
	e.Notify(op, key)
	return nil
}

var errNaN = invalid("NaN", "ERR value is not a valid float")

// IncrByFloat adds delta to the number at key, and returns the sum. Like Redis it
// adds in 80 bits and stores up to 17 decimals, so that 0.1 and 0.2 make 0.3.
func (c Commands) IncrByFloat(key string, delta float64) (float64, error) {
	d, ok := number.LongOf(delta)
	if !ok {
		return 0, errNaN
	}
	return floatOf(c.incrByLong(key, d, true))
}

// floatOf reads a sum as a float64. One beyond that range, which only 80 bits can hold, is an infinity.
func floatOf(text string, err error) (float64, error) {
	if err != nil {
		return 0, err
	}
	f, _ := strconv.ParseFloat(text, 64)
	return f, nil
}

func (wire) IncrByFloat(scope engine.Scope, key, delta string) (string, error) {
	d, ok := number.ParseLong(delta)
	return commandsIn(scope).incrByLong(key, d, ok)
}

// incrByLong refuses a delta that is not valid only after it has checked the key, as Redis does.
func (c Commands) incrByLong(key string, delta number.Long, valid bool) (sum string, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		n, err := numberAt(e.Quiet(), key, number.ParseLong, ErrNotFloat)
		switch {
		case err != nil:
			return err
		case !valid:
			return errNaN
		}
		if n = n.Add(delta); n.IsInf() {
			return errs.NotFinite
		}
		sum = n.String()
		return putNumber(e, key, sum, engine.Textual, event.IncrByFloat)
	})
	return sum, err
}
